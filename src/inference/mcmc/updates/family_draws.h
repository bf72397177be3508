// Draws the family's own parameters, and in early warm-up tempers the likelihood.
#pragma once

#include <algorithm>

#include "inference/family_parameters.h"
#include "inference/mcmc/tuning.h"
#include "inference/mcmc/updates/update.h"

namespace bayesmlp {

class FamilyDraws final : public Update {
 public:
  // Once warm-up is over, it draws in only this `share` of its turns. In each of those, it draws
  // the parameters that wait so many times, which may be a fraction.
  FamilyDraws(ChainState& state, const double share, const double waiter_draws)
      : Update(state), share_(share), waiter_draws_(waiter_draws) {}

  void apply(const double stage) override {
    if (stage == kSampling && share_ < 1 && state_.random.uniform() > share_) return;
    Likelihood& likelihood = state_.parameters.likelihood;
    const double left = std::max(0.0, 1 - stage / sampling::kTemperedUntil);
    likelihood.tempering = sampling::kFirstTempering * left * left;
    const auto& priors = state_.problem.parameter_priors;
    const bool waiters = std::any_of(priors.begin(), priors.end(),
                                     [](const ParameterPrior& prior) { return prior.waits; });
    const double draws = waiters && left == 0 ? waiter_draws_ : 0;
    for (int sweep = 0; sweep < std::max(draws, 1.0); ++sweep) {
      draw_parameters(state_.problem, *state_.engine, state_.outputs, draws - sweep, state_.random,
                      likelihood);
    }
  }

 private:
  const double share_;
  const double waiter_draws_;
};

}  // namespace bayesmlp
