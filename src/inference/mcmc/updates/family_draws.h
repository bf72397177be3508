// Draws the family's own parameters, and in early warm-up tempers the likelihood.
#pragma once

#include <algorithm>

#include "inference/family_parameters.h"
#include "inference/mcmc/tuning.h"
#include "inference/mcmc/updates/update.h"

namespace bayesmlp {

class FamilyDraws final : public Update {
 public:
  // Once warm-up is over, it draws in only this `share` of its turns.
  FamilyDraws(ChainState& state, const double share) : Update(state), share_(share) {}

  void apply(const double stage) override {
    if (stage == kSampling && share_ < 1 && state_.random.uniform() > share_) return;
    Likelihood& likelihood = state_.parameters.likelihood;
    const double left = std::max(0.0, 1 - stage / sampling::kTemperedUntil);
    likelihood.tempering = sampling::kFirstTempering * left * left;
    draw_parameters(state_.problem, *state_.engine, state_.outputs, left > 0, state_.random,
                    likelihood);
  }

 private:
  const double share_;
};

}  // namespace bayesmlp
