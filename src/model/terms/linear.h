// A coefficient for each column and output, output after output.
#pragma once

#include "model/terms/term.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {

struct Linear final : Term {
  using Term::Term;

  bool fits(const ConstView& /*x*/) const override {
    return shape.size == columns() * shape.outputs;
  }

  void add(const ConstView& x, const double* const slopes, const View& outputs) const override {
    for (int j = 0; j < shape.size; ++j) {
      add_scaled(slopes[j], column(x, j % columns()), outputs.column(j / columns()), x.rows);
    }
  }

  void add_gradient(const ConstView& x, const View& deltas, double* const gradient) const override {
    for (int j = 0; j < shape.size; ++j) {
      gradient[j] += dot(column(x, j % columns()), deltas.column(j / columns()), x.rows);
    }
  }

  void for_each_derivative(const ConstView& x, const Derivative& visit) const override {
    for (int j = 0; j < shape.size; ++j) {
      const double* const values = column(x, j % columns());
      for (int row = 0; row < x.rows; ++row) visit(row, j / columns(), j, values[row]);
    }
  }
};

}  // namespace bayesmlp
