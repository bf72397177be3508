#include "model/normal_mixture.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "platform/aligned_buffer.h"

namespace bayesmlp {
namespace {

constexpr double kPi = 3.14159265358979323846;
constexpr double kNormalPeak = 0.39894228040143267794;

double normal_tail(const double z) { return std::erfc(-z / std::sqrt(2.0)) / 2; }

// For probabilities up to a half. Newton's method on the concave log tail cannot overshoot twice.
double normal_quantile(const double probability) {
  double z = -std::sqrt(-2 * std::log(2 * probability));
  for (int step = 0; step < 6; ++step) {
    const double tail = normal_tail(z);
    z -= std::log(tail / probability) * tail / (kNormalPeak * std::exp(-z * z / 2));
  }
  return z;
}

// The Mills ratio, tail / density, is t times a very smooth function of t = 4 / (4 + |z|). Its
// Chebyshev series over |z| < 36 gives the tail without a call to erfc(), which has no vector form.
constexpr int kMillsTerms = 16;
constexpr double kMillsScale = 4;
constexpr double kMillsStart = 0.1;
using MillsSeries = std::array<double, kMillsTerms>;

const MillsSeries& mills_series() {
  static const MillsSeries series = [] {
    MillsSeries terms{};
    for (int node = 0; node < kMillsTerms; ++node) {
      const double angle = kPi * (node + 0.5) / kMillsTerms;
      const double t = kMillsStart + (1 - kMillsStart) * (std::cos(angle) + 1) / 2;
      const double z = kMillsScale / t - kMillsScale;
      const double value = normal_tail(-z) / (kNormalPeak * std::exp(-z * z / 2)) / t;
      for (int k = 0; k < kMillsTerms; ++k) {
        terms[k] += 2 * value * std::cos(k * angle) / kMillsTerms;
      }
    }
    terms[0] /= 2;
    return terms;
  }();
  return series;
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
