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

// The order statistic at a fractional `rank`, from the first `count` of the values.
double interpolate(Vector& values, const std::size_t count, const double rank) {
  const auto end = values.begin() + count;
  const auto below = values.begin() + static_cast<int>(rank);
  std::nth_element(values.begin(), below, end);
  const double above = below + 1 == end ? *below : *std::min_element(below + 1, end);
  const double share = rank - std::floor(rank);
  // Far outside the data, a log link's means can overflow.
  if (share == 0 || std::isinf(*below)) return *below;
  return *below + share * (above - *below);
}

// Selection is slow for its branches. So it is first tried among only the draws that lie beyond a
// cut, a little inside where a normal's quantile would be.
void sample_quantiles(const NormalMixtures& mixtures, const Vector& probabilities,
                      double* const quantiles) {
  constexpr double kMargin = 0.35;
  const int count = mixtures.components;
  Vector cuts;
  for (const double p : probabilities) {
    cuts.push_back(normal_quantile(std::min(p, 1 - p)) + kMargin);
  }
  Vector draws(count);
  Vector tail(count);
  for (int row = 0; row < mixtures.rows; ++row) {
    double sum = 0;
    double squares = 0;
    for (int s = 0; s < count; ++s) {
      draws[s] = mixtures.means[row + s * mixtures.stride];
      sum += draws[s] - draws[0];
      squares += (draws[s] - draws[0]) * (draws[s] - draws[0]);
    }
    const double mean = draws[0] + sum / count;
    const double sd = std::sqrt((squares - sum * sum / count) / count);
    for (std::size_t p = 0; p < probabilities.size(); ++p) {
      const double sign = probabilities[p] > 0.5 ? -1 : 1;
      const double cut = sign * mean + cuts[p] * sd;
      std::size_t kept = 0;
      for (const double draw : draws) {
        tail[kept] = draw;
        kept += sign * draw <= cut ? 1 : 0;
      }
      const double rank = probabilities[p] * (count - 1);
      const double within = sign > 0 ? rank : rank - static_cast<double>(count - kept);
      quantiles[row + p * mixtures.stride] = within >= 0 && within + 1 < static_cast<double>(kept)
                                                 ? interpolate(tail, kept, within)
                                                 : interpolate(draws, count, rank);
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
