#include "predict/normal_mixture.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "model/special_functions.h"
#include "platform/aligned_buffer.h"

namespace bayesmlp {
namespace {

// For probabilities up to a half. Newton's method on the concave log tail cannot overshoot twice.
double normal_quantile(const double probability) {
  double z = -std::sqrt(-2 * std::log(2 * probability));
  for (int step = 0; step < 6; ++step) {
    const double tail = normal_tail(z);
    z -= std::log(tail / probability) * tail / (kNormalPeak * std::exp(-z * z / 2));
  }
  return z;
}

// The order statistic at a fractional `rank`.
double interpolate(Vector& values, const double rank) {
  const auto below = values.begin() + static_cast<int>(rank);
  std::nth_element(values.begin(), below, values.end());
  const double share = rank - std::floor(rank);
  // Far outside the data, a log link's means can overflow.
  if (share == 0 || std::isinf(*below)) return *below;
  return *below + share * (*std::min_element(below + 1, values.end()) - *below);
}

void sample_quantiles(const NormalMixtures& mixtures, const Vector& probabilities,
                      double* const quantiles) {
  const int count = mixtures.components;
  Vector draws(count);
  for (int row = 0; row < mixtures.rows; ++row) {
    for (int s = 0; s < count; ++s) draws[s] = mixtures.means[row + s * mixtures.stride];
    for (std::size_t p = 0; p < probabilities.size(); ++p) {
      quantiles[row + p * mixtures.stride] = interpolate(draws, probabilities[p] * (count - 1));
    }
  }
}

}  // namespace
}  // namespace bayesmlp

#define BAYESMLP_KERNEL "kernels/normal_mixture_kernel.h"
#include "platform/for_each_instruction_set.h"

namespace bayesmlp {

void mixture_quantiles(const NormalMixtures& mixtures, const Vector& probabilities,
                       double* const quantiles) {
  const bool draws = mixtures.variances == nullptr && mixtures.noise == nullptr;
  const auto solve = draws ? sample_quantiles : BAYESMLP_DISPATCH(normal_quantiles);
  solve(mixtures, probabilities, quantiles);
}

}  // namespace bayesmlp
