// Scalar functions that the kernels build on.
#pragma once

#include <array>
#include <cmath>

namespace bayesmlp {

constexpr double kHalfLogTwoPi = 0.918938533204672741780;
constexpr double kPi = 3.14159265358979323846;
constexpr double kNormalPeak = 0.39894228040143267794;

inline double normal_tail(const double z) { return std::erfc(-z / std::sqrt(2.0)) / 2; }

// The Mills ratio, tail / density, is t times a very smooth function of t = 4 / (4 + |z|). Its
// Chebyshev series over |z| < 36 gives the tail without a call to erfc(), which has no vector form.
constexpr int kMillsTerms = 16;
constexpr double kMillsScale = 4;
constexpr double kMillsStart = 0.1;
using MillsSeries = std::array<double, kMillsTerms>;

inline const MillsSeries& mills_series() {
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

// log Gamma(x), less Stirling's (x - 1/2) log x - x + log(2 pi) / 2.
inline double stirling_error(const double x) {
  if (x < 30) return std::log(std::tgamma(x)) - (x - 0.5) * std::log(x) + x - kHalfLogTwoPi;
  const double u = 1 / (x * x);
  return (1.0 / 12 - (1.0 / 360 - (1.0 / 1260 - u / 1680) * u) * u) / x;
}

}  // namespace bayesmlp
