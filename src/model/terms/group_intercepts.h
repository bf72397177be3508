// An intercept for each group and output, output after output. The one column numbers each row's
// group, from zero.
#pragma once

#include <algorithm>

#include "model/terms/term.h"

namespace bayesmlp {

struct GroupIntercepts final : Term {
  using Term::Term;

  bool fits(const ConstView& x) const override {
    const auto is_group = [&](const double number) { return number >= 0 && number < groups(); };
    return x.columns == 1 && std::all_of(x.data, x.data + x.rows, is_group);
  }

  void add(const ConstView& x, const double* const intercepts, const View& outputs) const override {
    for_each(x, [&](const int row, const int k, const int j) { outputs(row, k) += intercepts[j]; });
  }

  void add_gradient(const ConstView& x, const View& deltas, double* const gradient) const override {
    for_each(x, [&](const int row, const int k, const int j) { gradient[j] += deltas(row, k); });
  }

  void for_each_derivative(const ConstView& x, const Derivative& visit) const override {
    for_each(x, [&](const int row, const int k, const int j) { visit(row, k, j, 1); });
  }

  bool allows_samples() const override { return false; }

 private:
  int groups() const { return shape.size / shape.outputs; }

  template <class Visit>
  void for_each(const ConstView& x, const Visit& visit) const {
    for (int k = 0, first = 0; k < shape.outputs; ++k, first += groups()) {
      for (int row = 0; row < x.rows; ++row) visit(row, k, first + static_cast<int>(x.data[row]));
    }
  }
};

}  // namespace bayesmlp
