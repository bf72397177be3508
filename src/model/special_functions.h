// Scalar functions that the kernels build on.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace bayesmlp {

constexpr double kHalfLogTwoPi = 0.918938533204672741780;
constexpr double kPi = 3.14159265358979323846;
constexpr double kNormalPeak = 0.39894228040143267794;

inline double normal_tail(const double z) { return std::erfc(-z / std::sqrt(2.0)) / 2; }

// The Mills ratio, tail / density, is t times a very smooth function of t = 4 / (4 + |z|). The
// polynomial through its Chebyshev nodes over |z| < 36 gives the tail without a call to erfc(),
// which has no vector form.
constexpr double kMillsScale = 4;
constexpr double kMillsStart = 0.1;

// The coefficients of the powers of t, once that is mapped to (-1, 1).
template <class T>
using MillsSeries = std::array<T, 2 * sizeof(T)>;

template <class T>
MillsSeries<T> fit_mills_series() {
  constexpr int kTerms = MillsSeries<T>().size();
  std::array<double, kTerms> powers{};
  // The last two Chebyshev polynomials, starting from T(-1) = T(1) and T(0).
  std::array<double, kTerms + 1> before{0, 1};
  std::array<double, kTerms + 1> current{1};
  for (int k = 0; k < kTerms; ++k) {
    double share = 0;
    for (int node = 0; node < kTerms; ++node) {
      const double angle = kPi * (node + 0.5) / kTerms;
      const double t = kMillsStart + (1 - kMillsStart) * (std::cos(angle) + 1) / 2;
      const double z = kMillsScale / t - kMillsScale;
      const double value = normal_tail(-z) / (kNormalPeak * std::exp(-z * z / 2)) / t;
      share += (k == 0 ? 1 : 2) * value * std::cos(k * angle) / kTerms;
    }
    for (int j = 0; j < kTerms; ++j) powers[j] += share * current[j];
    for (int j = 0; j <= kTerms; ++j) before[j] = (j > 0 ? 2 * current[j - 1] : 0) - before[j];
    before.swap(current);
  }
  MillsSeries<T> series;
  std::copy(powers.begin(), powers.end(), series.begin());
  return series;
}

template <class T>
const MillsSeries<T>& mills_series() {
  static const MillsSeries<T> series = fit_mills_series<T>();
  return series;
}

// log Gamma(x), less Stirling's (x - 1/2) log x - x + log(2 pi) / 2.
inline double stirling_error(const double x) {
  if (x < 30) return std::log(std::tgamma(x)) - (x - 0.5) * std::log(x) + x - kHalfLogTwoPi;
  const double u = 1 / (x * x);
  return (1.0 / 12 - (1.0 / 360 - (1.0 / 1260 - u / 1680) * u) * u) / x;
}

}  // namespace bayesmlp
