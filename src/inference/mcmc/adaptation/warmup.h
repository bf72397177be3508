// The schedule that brings a chain from a random start to the posterior, and tunes it.
#pragma once

#include "inference/mcmc/adaptation/stationarity.h"
#include "model/row_sample.h"

namespace bayesmlp {

// In draws. It goes beyond the least only while the chain has not reached stationarity.
struct WarmupPlan {
  int least;
  int most;
};

// A warm-up has stages: the first bring the chain near, it may then wait for stationarity, and the
// last tunes it. On many rows it also has rounds, on ever larger samples of them, where steps are
// both cheaper and longer. Each later round joins at the wait, and the last has all rows.
class Warmup {
 public:
  Warmup(const Problem& problem, const WarmupPlan& plan);

  // This round has one row in so many.
  int period() const { return period_; }
  double next_stage();
  // Follows each draw.
  bool ends_round(double log_likelihood, const Scales& scales);
  bool finished() const { return period_ == 1 && stage_ == plan_.least; }

  // Those of the first round, which are what the plan limits.
  int draws() const { return first_round_draws_; }
  double progress() const;
  void keep(Archive& archive);

 private:
  const WarmupPlan plan_;
  const int first_period_;
  int period_;
  int staged_ = 0;  // draws before the wait
  int first_round_draws_ = 0;
  int stage_ = 0;    // in draws, without those spent waiting
  int waiting_ = 0;  // draws until the wait is next reviewed
  bool stationary_ = false;
  Stationarity stationarity_;
};

}  // namespace bayesmlp
