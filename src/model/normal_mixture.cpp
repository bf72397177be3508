#include "model/normal_mixture.h"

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

void sample_quantiles(const NormalMixtures& mixtures, const Vector& probabilities,
                      double* const quantiles) {
  Vector draws(mixtures.components);
  for (int row = 0; row < mixtures.rows; ++row) {
    for (int s = 0; s < mixtures.components; ++s) {
      draws[s] = mixtures.means[row + s * mixtures.stride];
    }
    double* out = quantiles + row;
    for (const double probability : probabilities) {
      const double rank = probability * (mixtures.components - 1);
      const auto below = draws.begin() + static_cast<int>(rank);
      std::nth_element(draws.begin(), below, draws.end());
      const double above =
          below + 1 == draws.end() ? *below : *std::min_element(below + 1, draws.end());
      *out = *below + (rank - std::floor(rank)) * (above - *below);
      out += mixtures.stride;
    }
  }
}

}  // namespace
}  // namespace bayesmlp

#define BAYESMLP_KERNEL "model/normal_mixture_kernel.h"
#include "platform/for_each_instruction_set.h"

namespace bayesmlp {

void mixture_quantiles(const NormalMixtures& mixtures, const Vector& probabilities,
                       double* const quantiles) {
  const bool draws = mixtures.variances == nullptr && mixtures.noise == nullptr;
  const auto solve = draws ? sample_quantiles : BAYESMLP_DISPATCH(normal_quantiles);
  solve(mixtures, probabilities, quantiles);
}

}  // namespace bayesmlp
