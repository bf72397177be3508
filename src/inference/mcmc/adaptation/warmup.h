// The schedule that brings a chain from a random start to the posterior, and tunes it.
#pragma once

#include "model/architecture.h"
#include "platform/archive.h"

namespace bayesmlp {

// In draws. It goes beyond the least only while the chain has not reached stationarity.
struct WarmupPlan {
  int least;
  int most;
};

// A warm-up has stages: the first bring the chain near, it may then wait for stationarity, and the
// last tunes it.
class Warmup {
 public:
  explicit Warmup(const WarmupPlan& plan);

  double next_stage();
  // Follows each draw. The log-likelihood is needed only while it watches for stationarity.
  bool watches() const { return !stationary_ && plan_.most > plan_.least; }
  void record(double log_likelihood);
  bool finished() const { return stage_ == plan_.least; }

  int draws() const { return draws_; }
  void keep(Archive& archive);

 private:
  const WarmupPlan plan_;
  int staged_ = 0;  // draws before the wait
  int draws_ = 0;
  int stage_ = 0;    // in draws, without those spent waiting
  int waiting_ = 0;  // draws until the wait is next reviewed
  bool stationary_ = false;
  Vector log_likelihoods_;  // until it is
};

}  // namespace bayesmlp
