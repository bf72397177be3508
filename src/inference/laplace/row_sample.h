// A problem with an even share of another's rows, which it owns.
#pragma once

#include <cmath>

#include "model/problem.h"

namespace bayesmlp {

class RowSample {
 public:
  // Takes one row of each `period`, at places that follow the golden ratio, since a fixed place
  // could fall in step with a cycle in the rows.
  RowSample(const Problem& whole, const int period) : problem(whole) {
    if (period == 1) return;
    Data& data = problem.data;
    const int count = data.rows / period;
    const auto copy = [&](const double*& from, const int columns, Vector& to) {
      if (from == nullptr) return;
      to.resize(static_cast<std::size_t>(count) * columns);
      for (int i = 0; i < count; ++i) {
        const int row = static_cast<int>(period * (i + std::fmod(i * 0.6180339887498949, 1)));
        for (std::ptrdiff_t j = 0; j < columns; ++j) {
          to[j * count + i] = from[j * data.stride + row];
        }
      }
      from = to.data();
    };
    copy(data.x, whole.columns(), x_);
    copy(data.targets, data.responses, targets_);
    copy(data.weights, 1, weights_);
    data.stride = data.rows = count;
    data.factors = find_factors(x_.data(), count, whole.architecture.inputs());
  }
  RowSample(const RowSample&) = delete;
  RowSample& operator=(const RowSample&) = delete;

  Problem problem;

 private:
  Vector x_;
  Vector targets_;
  Vector weights_;
};

}  // namespace bayesmlp
