// Draws the family's own parameters, and in early warm-up bends the likelihood.
#pragma once

#include <algorithm>
#include <cmath>

#include "inference/family_parameters.h"
#include "inference/mcmc/tuning.h"
#include "inference/mcmc/updates/update.h"

namespace bayesmlp {

class FamilyDraws final : public Update {
 public:
  using Update::Update;

  void apply(const double stage) override {
    Likelihood& likelihood = state_.parameters.likelihood;
    const double left = std::max(0.0, 1 - stage / sampling::kTemperedUntil);
    const bool cools = left > 0 && is_precise(likelihood) && !sampling::off("cooling");
    likelihood.tempering = sampling::kFirstTempering * left * left;
    draw_parameters(state_.problem, *state_.engine, state_.outputs, left > 0, state_.random,
                    likelihood);
    // Chains cross to a fit of the fine structure only rarely, but coming back is easy.
    if (cools)
      understate_noise(state_.problem, 1 + (sampling::kFirstCooling - 1) * left, likelihood);
  }

 private:
  bool is_precise(const Likelihood& likelihood) const {
    const auto own = likelihood.rules().noise_precision;
    for (int k = 0; k < state_.problem.architecture.outputs(); ++k) {
      const double precision = own != nullptr ? own(likelihood.parameters)
                                              : likelihood.information(state_.problem.data, k);
      if (precision <= sampling::kPreciseInformation) return false;
    }
    return true;
  }
};

}  // namespace bayesmlp
