#include "inference/sampling/warmup.h"

#include <algorithm>
#include <cmath>

#include "inference/sampling/start.h"
#include "inference/sampling/tuning.h"

namespace bayesmlp {

using namespace sampling;

namespace {

int draws_before(const double stage, const WarmupPlan& plan) {
  int draws = 0;
  while (static_cast<double>(draws + 1) / plan.least < stage) ++draws;
  return draws;
}

}  // namespace

Warmup::Warmup(const Problem& problem, const WarmupPlan& plan, ChainState& state, Random& random)
    : problem_(problem),
      plan_(plan),
      state_(state),
      random_(random),
      first_period_(first_period(problem, kSmallestSample)),
      period_(first_period_),
      staged_(draws_before(kMetricFixedFrom, plan)),
      arrival_(problem.prior) {
  state = {random_start(problem, random), first_metric(problem, plan.held)};
  if (problem.gaps.count > 0) state.completions.resize(problem.data.rows + problem.gaps.units);
}

void Warmup::begin_round() {
  tuner_.reset();
  tuner_.emplace(sample_.emplace(problem_, period_).problem(), plan_.steps, state_, random_);
}

double Warmup::next_stage() {
  if (stage_ == staged_ && waiting_ == 0 && !arrived_) {
    const int left = staged_ + plan_.most - plan_.least - draws();
    arrived_ = left <= 0 || arrival_.settled();
    waiting_ = arrived_
                   ? 0
                   : std::min(left, static_cast<int>(std::ceil(kWarmupGrowth * draws())) - draws());
  }
  waiting_ > 0 ? --waiting_ : ++stage_;
  return static_cast<double>(stage_) / plan_.least;
}

void Warmup::draw() {
  if (!tuner_) begin_round();
  const double log_likelihood = tuner_->draw(next_stage());
  if (period_ == first_period_) ++first_round_draws_;
  if (!arrived_ && plan_.most > plan_.least) {
    arrival_.record(log_likelihood, state_.parameters.scales);
  }
  if (stage_ < plan_.least) return;
  tuner_->finish();
  tuner_.reset();
  finished_ = period_ == 1;
  if (finished_) return;
  period_ /= kSampleGrowth;
  stage_ = staged_;
  waiting_ = static_cast<int>(std::ceil(kLaterRoundWait * plan_.least));
  state_.metric.emphasis = {};
}

// A round's work goes with its rows.
double Warmup::progress() const {
  if (first_period_ == 1) return static_cast<double>(draws()) / plan_.most;
  if (period_ == first_period_) return static_cast<double>(draws()) / plan_.most / period_;
  const double wait = std::ceil(kLaterRoundWait * plan_.least);
  const double done = (wait - waiting_ + stage_ - staged_) / (wait + plan_.least - staged_);
  return (1 + (kSampleGrowth - 1) * done) / kSampleGrowth / period_;
}

void Warmup::keep(Archive& archive) {
  bool begun = tuner_.has_value();
  archive(period_, first_round_draws_, stage_, waiting_, arrived_, begun);
  state_.keep(archive);
  arrival_.keep(archive);
  if (begun && archive.restores()) begin_round();
  if (begun) tuner_->keep(archive);
}

}  // namespace bayesmlp
