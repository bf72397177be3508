#include "inference/mcmc/adaptation/stationarity.h"

#include <cmath>
#include <numeric>

#include "inference/mcmc/tuning.h"

namespace bayesmlp {

using namespace sampling;

namespace {

// The means of a series' last two quarters, and its standard deviation about them.
struct Drift {
  double earlier;
  double later;
  double sd;
};

Drift drift_of(const Vector& series) {
  const auto quarter = static_cast<std::ptrdiff_t>(series.size() / 4);
  double squares = 0;
  const auto mean_from = [&](const Vector::const_iterator first) {
    const double mean = std::accumulate(first, first + quarter, 0.0) / quarter;
    for (auto value = first; value < first + quarter; ++value) {
      squares += std::pow(*value - mean, 2);
    }
    return mean;
  };
  const double earlier = mean_from(series.end() - 2 * quarter);
  const double later = mean_from(series.end() - quarter);
  return {earlier, later, std::sqrt(squares / (2 * quarter))};
}

}  // namespace

void Stationarity::record(const double log_likelihood, const Scales& scales) {
  log_likelihoods_.push_back(log_likelihood);
  for (std::size_t g = 0; g < log_variances_.size(); ++g) {
    log_variances_[g].push_back(-std::log(scales.precisions[g]));
  }
}

bool Stationarity::likelihood_settled() const {
  const Drift drift = drift_of(log_likelihoods_);
  return std::abs(drift.later - drift.earlier) <= kSettledLikelihood * drift.sd;
}

// A block counts by its share of its pool's variance, so a term that is off may wander freely.
bool Stationarity::scales_settled() const {
  const Vector sizes = prior_.block_sizes();
  Vector changes(prior_.pool_shapes.size());
  Vector totals(changes);
  for (std::size_t g = 0; g < sizes.size(); ++g) {
    const Drift drift = drift_of(log_variances_[g]);
    const double earlier = sizes[g] * std::exp(drift.earlier);
    const double later = sizes[g] * std::exp(drift.later);
    totals[prior_.pool[g]] += earlier + later;
    if (std::abs(drift.later - drift.earlier) > kWanderingChange * drift.sd) {
      changes[prior_.pool[g]] += std::abs(later - earlier);
    }
  }
  for (std::size_t p = 0; p < totals.size(); ++p) {
    if (changes[p] > kSettledScales * totals[p]) return false;
  }
  return true;
}

}  // namespace bayesmlp
