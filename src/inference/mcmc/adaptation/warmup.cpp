#include "inference/mcmc/adaptation/warmup.h"

#include <algorithm>
#include <cmath>

#include "inference/mcmc/tuning.h"

namespace bayesmlp {

using namespace sampling;

Warmup::Warmup(const Prior& prior, const WarmupPlan& plan) : plan_(plan), stationarity_(prior) {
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

void Warmup::record(const double log_likelihood, const Scales& scales) {
  ++draws_;
  if (!stationary_ && plan_.most > plan_.least) stationarity_.record(log_likelihood, scales);
}

void Warmup::keep(Archive& archive) {
  archive("warmup_draws", draws_);
  archive("stage", stage_);
  archive("waiting", waiting_);
  archive("stationary", stationary_);
  stationarity_.keep(archive);
}

}  // namespace bayesmlp
