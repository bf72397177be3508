// A view of rows that someone else owns.
#pragma once

#include <cstddef>

namespace bayesmlp {

// Column-major matrices whose columns start `stride` apart. All but x may be null.
struct Data {
  int rows = 0;
  int responses = 0;
  std::ptrdiff_t stride = 0;
  const double* x = nullptr;        // rows x inputs
  const double* targets = nullptr;  // rows x responses
  const double* offsets = nullptr;  // rows x outputs, added before the output function
  const double* weights = nullptr;  // how many times each row counts; null is once

  double weight(const int row) const { return weights == nullptr ? 1 : weights[row]; }

  double total_weight() const {
    double total = 0;
    for (int row = 0; row < rows; ++row) total += weight(row);
    return total;
  }

  Data slice(const int first, const int count) const {
    const auto advance = [first](const double* const column) {
      return column == nullptr ? nullptr : column + first;
    };
    return {count,           responses, stride, advance(x), advance(targets), advance(offsets),
            advance(weights)};
  }
};

}  // namespace bayesmlp
