// Brings a chain from a random start to the posterior, and tunes it.
#pragma once

#include <optional>

#include "inference/sampling/arrival.h"
#include "inference/sampling/tuner.h"
#include "model/row_sample.h"

namespace bayesmlp {

struct WarmupPlan {
  // In draws' worth of work. It goes beyond the least only while the chain has not arrived.
  int least;
  int most;
  int steps;  // leapfrog steps for each draw, or zero to choose them
  int held;   // units that each move holds
};

// A warm-up has stages: the first bring the chain near, it may then wait until the chain has
// arrived, and the last tunes it. On many rows it also has rounds, on ever larger samples of them,
// where steps are both cheaper and longer. Each later round joins at the wait, and the last has all
// rows.
class Warmup {
 public:
  // Sets the state to a random start.
  Warmup(const Problem& problem, const WarmupPlan& plan, ChainState& state, Random& random);

  void draw();
  bool finished() const { return finished_; }

  // Those of the first round, which are what the plan limits.
  int draws() const { return first_round_draws_; }
  double progress() const;

  // With the state, but not the random stream.
  void keep(Archive& archive);

 private:
  void begin_round();
  double next_stage();

  const Problem& problem_;
  const WarmupPlan plan_;
  ChainState& state_;
  Random& random_;
  const int first_period_;
  int period_;        // this round has one row in so many
  const int staged_;  // draws before the wait
  int first_round_draws_ = 0;
  int stage_ = 0;    // in draws, without those spent waiting
  int waiting_ = 0;  // draws until the wait is next reviewed
  bool arrived_ = false;
  bool finished_ = false;
  Arrival arrival_;
  std::optional<RowSample> sample_;
  std::optional<Tuner> tuner_;
};

}  // namespace bayesmlp
