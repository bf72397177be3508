// A view of rows that someone else owns.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "model/factors.h"
#include "model/terms/term.h"

namespace bayesmlp {

// Column-major matrices whose columns start `stride` apart. All but x may be null.
struct Data {
  int rows = 0;
  int responses = 0;
  std::ptrdiff_t stride = 0;
  const double* x = nullptr;        // rows x the network's inputs, and then the terms' columns
  const double* targets = nullptr;  // rows x responses
  const double* weights = nullptr;  // how many times each row counts; null is once
  std::shared_ptr<const Terms> terms = std::make_shared<Terms>();

  // Those of x, if they have been sought, and the place of these rows among theirs.
  std::shared_ptr<const std::vector<Factor>> factors = nullptr;
  int first_row = 0;

  double weight(const int row) const { return weights == nullptr ? 1 : weights[row]; }

  ConstView term_view() const { return {x, rows, terms->columns(), 1, stride}; }

  double total_weight() const {
    double total = 0;
    for (int row = 0; row < rows; ++row) total += weight(row);
    return total;
  }

  Data slice(const int first, const int count) const {
    const auto advance = [first](auto& column) {
      if (column != nullptr) column += first;
    };
    Data part = *this;
    part.rows = count;
    part.first_row += first;
    advance(part.x);
    advance(part.targets);
    advance(part.weights);
    return part;
  }
};

}  // namespace bayesmlp
