#include "inference/mcmc/adaptation/warmup.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/mcmc/tuning.h"

namespace bayesmlp {

using namespace sampling;

namespace {

// Compares the means of a series' last two quarters, by its standard deviation about them.
bool has_settled(const Vector& series) {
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
  return std::abs(later - earlier) <= kSettledLikelihood * std::sqrt(squares / (2 * quarter));
}

}  // namespace

Warmup::Warmup(const WarmupPlan& plan) : plan_(plan) {
  while (staged_ + 1 < kMetricFixedFrom * plan.least) ++staged_;
}

double Warmup::next_stage() {
  if (stage_ == staged_ && waiting_ == 0 && !stationary_) {
    const int left = staged_ + plan_.most - plan_.least - draws();
    stationary_ = left <= 0 || has_settled(log_likelihoods_);
    waiting_ = stationary_
                   ? 0
                   : std::min(left, static_cast<int>(std::ceil(kWarmupGrowth * draws())) - draws());
  }
  waiting_ > 0 ? --waiting_ : ++stage_;
  return static_cast<double>(stage_) / plan_.least;
}

void Warmup::record(const double log_likelihood) {
  ++draws_;
  if (watches()) log_likelihoods_.push_back(log_likelihood);
}

void Warmup::keep(Archive& archive) {
  archive("warmup_draws", draws_);
  archive("stage", stage_);
  archive("waiting", waiting_);
  archive("stationary", stationary_);
  archive.any_length("warmup_log_likelihoods", log_likelihoods_);
}

}  // namespace bayesmlp
