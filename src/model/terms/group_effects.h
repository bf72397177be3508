// Intercepts and slopes by group. The parameters run through the groups, then the effects, then the
// outputs.
//
// The last column numbers each row's group, from zero. Each effect multiplies a + b x, for a column
// x and two constants of its own. An intercept has b = 0.
#pragma once

#include <algorithm>

#include "model/terms/term.h"

namespace bayesmlp {

struct GroupEffects final : Term {
  using Term::Term;

  bool fits(const ConstView& x) const override {
    if (effects() < 1 || static_cast<int>(shape.constants.size()) != 2 * effects()) return false;
    const auto is_group = [&](const double number) { return number >= 0 && number < groups(); };
    return std::all_of(column(x, effects()), column(x, effects()) + x.rows, is_group);
  }

  void add(const ConstView& x, const double* const effects, const View& outputs) const override {
    for_each(x, [&](const int row, const int k, const int j, const double value) {
      outputs(row, k) += value * effects[j];
    });
  }

  void add_gradient(const ConstView& x, const View& deltas, double* const gradient) const override {
    for_each(x, [&](const int row, const int k, const int j, const double value) {
      gradient[j] += value * deltas(row, k);
    });
  }

  void for_each_derivative(const ConstView& x, const Derivative& visit) const override {
    for_each(x, visit);
  }

  int levels() const override { return groups(); }

 private:
  int effects() const { return columns() - 1; }
  int groups() const { return shape.size / shape.outputs / effects(); }

  template <class Visit>
  void for_each(const ConstView& x, const Visit& visit) const {
    const double* const numbers = column(x, effects());
    for (int k = 0, first = 0; k < shape.outputs; ++k) {
      const double* constants = shape.constants.data();
      for (int effect = 0; effect < effects(); ++effect, first += groups(), constants += 2) {
        const double* const values = column(x, effect);
        const double a = constants[0];
        const double b = constants[1];
        for (int row = 0; row < x.rows; ++row) {
          visit(row, k, first + static_cast<int>(numbers[row]), a + b * values[row]);
        }
      }
    }
  }
};

}  // namespace bayesmlp
