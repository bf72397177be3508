// A known column for each output.
#pragma once

#include "model/terms/term.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {

struct Offset final : Term {
  using Term::Term;

  bool fits(const ConstView& /*x*/) const override { return columns() == shape.outputs; }

  void add(const ConstView& x, const double* /*parameters*/, const View& outputs) const override {
    for (int k = 0; k < shape.outputs; ++k) add_scaled(1, column(x, k), outputs.column(k), x.rows);
  }
};

}  // namespace bayesmlp
