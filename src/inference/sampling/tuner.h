// The moves of a warm-up, and the tuning between them.
#pragma once

#include "inference/sampling/chain.h"

namespace bayesmlp {

class Tuner {
 public:
  // `steps` are the leapfrog steps for each draw, or zero to choose them.
  Tuner(const Problem& problem, const int steps, ChainState& state, Random& random)
      : problem_(problem), steps_(steps), state_(state), chain_(problem, state, random) {}

  // One draw's work, at a `stage` from zero to one. Returns the log-likelihood.
  double draw(double stage);

  void finish() { state_.metric.log_factor = late_factors_ / late_moves_; }

  void keep(Archive& archive) {
    archive(draws_, moves_, late_moves_, late_factors_);
    chain_.keep(archive);
  }

 private:
  void move(int steps, double stage);
  void learn_emphasis();

  const Problem& problem_;
  const int steps_;
  ChainState& state_;
  Chain chain_;
  int draws_ = 0;
  int moves_ = 0;
  int late_moves_ = 0;
  double late_factors_ = 0;
};

}  // namespace bayesmlp
