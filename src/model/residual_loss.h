// A loss that is a function of the residual's norm, tabulated so that threads never call R.
#pragma once

#include <algorithm>
#include <cmath>

#include "model/architecture.h"

namespace bayesmlp {

// A cubic Hermite spline from zero, which carries on in a straight line past its last knot.
struct ResidualLoss {
  Vector knots;
  Vector values;
  Vector slopes;
  double norm = 2;  // p, from 1 to infinity

  struct Value {
    double loss;
    double slope;
  };

  Value at(const double size) const {
    if (!(size < knots.back())) {
      return {values.back() + slopes.back() * (size - knots.back()), slopes.back()};
    }
    const std::size_t k = std::upper_bound(knots.begin(), knots.end(), size) - knots.begin() - 1;
    const double width = knots[k + 1] - knots[k];
    const double t = (size - knots[k]) / width;
    const double secant = (values[k + 1] - values[k]) / width;
    const double square = 3 * secant - 2 * slopes[k] - slopes[k + 1];
    const double cube = slopes[k] + slopes[k + 1] - 2 * secant;
    return {values[k] + width * t * (slopes[k] + t * (square + t * cube)),
            slopes[k] + t * (2 * square + 3 * t * cube)};
  }

  // The norm of residuals that lie `step` apart.
  template <class T>
  double size_of(const int outputs, const T* const residuals, const std::ptrdiff_t step) const {
    double largest = 0;
    for (int k = 0; k < outputs; ++k) {
      largest = std::max<double>(std::abs(residuals[k * step]), largest);
    }
    if (outputs == 1 || largest == 0 || std::isinf(norm)) return largest;
    double sum = 0;
    for (int k = 0; k < outputs; ++k) {
      sum += std::pow(std::abs(residuals[k * step]) / largest, norm);
    }
    return largest * std::pow(sum, 1 / norm);
  }

  // The norm's derivative by one residual.
  double size_slope(const double residual, const double size) const {
    if (residual == 0) return 0;
    const double share = std::abs(residual) / size;
    return std::copysign(share == 1 ? 1 : std::pow(share, norm - 1), residual);
  }
};

}  // namespace bayesmlp
