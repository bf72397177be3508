// A problem with an even share of another's rows.
#pragma once

#include <cmath>

#include "model/problem.h"

namespace bayesmlp {

// Each sample of a search that works up to all rows is so many times the last.
constexpr int kSampleGrowth = 4;

// The methods that seek a mode start on at least so many rows, enough to show the same structure.
constexpr int kSmallestModeSample = 5000;

// The sparsest such sample that has the `fewest` rows takes one in so many. A sample would leave
// out rows that imputations refer to, and a linear model needs none.
inline int first_period(const Problem& problem, const int fewest) {
  const Data& data = problem.data;
  if (!problem.allows_samples() || problem.missing_inputs.count > 0 ||
      problem.architecture.hidden_layers() == 0) {
    return 1;
  }
  int counted = 0;
  for (int row = 0; row < data.rows; ++row) counted += data.weight(row) > 0 ? 1 : 0;
  int period = 1;
  while (counted / period / kSampleGrowth >= fewest) period *= kSampleGrowth;
  return period;
}

// Owns the rows to which its problem points.
class RowSample {
 public:
  // Takes one row of each `period`, at places that follow the golden ratio, since a fixed place
  // could fall in step with a cycle in the rows.
  RowSample(const Problem& whole, const int period) : problem_(whole) {
    if (period == 1) return;
    const Data& data = whole.data;
    const int count = data.rows / period;
    const auto copy = [&](const double* const from, const int columns, Vector& to) {
      to.resize(from == nullptr ? 0 : static_cast<std::size_t>(count) * columns);
      for (int i = 0; i < count && from != nullptr; ++i) {
        const int row =
            i * period + static_cast<int>(period * std::fmod(i * 0.6180339887498949, 1));
        for (std::ptrdiff_t j = 0; j < columns; ++j) {
          to[j * count + i] = from[j * data.stride + row];
        }
      }
      return from == nullptr ? nullptr : to.data();
    };
    const int inputs = whole.architecture.inputs();
    problem_.data = {count,
                     data.responses,
                     count,
                     copy(data.x, whole.columns(), x_),
                     copy(data.targets, data.responses, targets_),
                     copy(data.weights, 1, weights_),
                     data.terms};
    problem_.data.factors = find_factors(x_.data(), count, inputs);
  }
  RowSample(const RowSample&) = delete;
  RowSample& operator=(const RowSample&) = delete;

  const Problem& problem() const { return problem_; }

 private:
  Problem problem_;
  Vector x_;
  Vector targets_;
  Vector weights_;
};

}  // namespace bayesmlp
