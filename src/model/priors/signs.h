// Constraints on the network's weights, which make it monotone in some inputs.
#pragma once

#include <cmath>
#include <utility>

#include "model/architecture.h"

namespace bayesmlp {

// By weight: 1 if it may not be negative, -1 if it may not be positive, 0 if it is zero, and NaN if
// it is free. So are all that lie past the end.
class Signs {
 public:
  explicit Signs(Vector signs = {}) : signs_(std::move(signs)) {}

  bool any() const { return !signs_.empty(); }
  bool is_free(const std::size_t i) const { return i >= signs_.size() || std::isnan(signs_[i]); }
  bool is_absent(const std::size_t i) const { return !is_free(i) && signs_[i] == 0; }
  bool is_signed(const std::size_t i) const { return !is_free(i) && signs_[i] != 0; }
  double operator[](const std::size_t i) const { return signs_[i]; }

  // The allowed value of the same size, or else zero.
  double folded(const std::size_t i, const double weight) const {
    return is_free(i) ? weight : signs_[i] * std::abs(weight);
  }

  void fold(Vector& weights) const {
    for (std::size_t i = 0; i < signs_.size(); ++i) weights[i] = folded(i, weights[i]);
  }

 private:
  Vector signs_;
};

}  // namespace bayesmlp
