#include "inference/mcmc/adaptation/warmup.h"

#include <algorithm>
#include <cmath>

#include "inference/mcmc/tuning.h"

namespace bayesmlp {

using namespace sampling;

Warmup::Warmup(const Problem& problem, const WarmupPlan& plan)
    : plan_(plan),
      first_period_(plan.most > 0 ? first_period(problem, kSmallestSample) : 1),
      period_(first_period_),
      stationarity_(problem.prior) {
  while (staged_ + 1 < kMetricFixedFrom * plan.least) ++staged_;
}

double Warmup::next_stage() {
  if (stage_ == staged_ && waiting_ == 0 && !stationary_) {
    const int left = staged_ + plan_.most - plan_.least - draws();
    stationary_ = left <= 0 || stationarity_.settled();
    waiting_ = stationary_
                   ? 0
                   : std::min(left, static_cast<int>(std::ceil(kWarmupGrowth * draws())) - draws());
  }
  waiting_ > 0 ? --waiting_ : ++stage_;
  return static_cast<double>(stage_) / plan_.least;
}

bool Warmup::ends_round(const double log_likelihood, const Scales& scales) {
  if (period_ == first_period_) ++first_round_draws_;
  if (!stationary_ && plan_.most > plan_.least) stationarity_.record(log_likelihood, scales);
  if (stage_ < plan_.least) return false;
  if (period_ > 1) {
    period_ /= kSampleGrowth;
    stage_ = staged_;
    waiting_ = staged_;
  }
  return true;
}

// A round's work goes with its rows.
double Warmup::progress() const {
  if (first_period_ == 1) return static_cast<double>(draws()) / plan_.most;
  if (period_ == first_period_) return static_cast<double>(draws()) / plan_.most / period_;
  const double done = static_cast<double>(stage_ - waiting_) / plan_.least;
  return (1 + (kSampleGrowth - 1) * done) / kSampleGrowth / period_;
}

void Warmup::keep(Archive& archive) {
  archive("period", period_);
  archive("first_round_draws", first_round_draws_);
  archive("stage", stage_);
  archive("waiting", waiting_);
  archive("stationary", stationary_);
  stationarity_.keep(archive);
}

}  // namespace bayesmlp
