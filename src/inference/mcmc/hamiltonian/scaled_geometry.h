// The geometry for few rows, where the prior shapes much of the posterior: each weight is in units
// of its scale, which moves with it.
#pragma once

#include <cmath>

#include "inference/mcmc/adaptation/step_sizes.h"
#include "inference/mcmc/tuning.h"

namespace bayesmlp {

class ScaledGeometry final : public Geometry {
 public:
  explicit ScaledGeometry(ChainState& state)
      : state_(state), posterior_(state), step_sizes_(state.problem, posterior_) {}

  Target& target() override { return posterior_; }
  double first_log_factor() const override { return std::log(sampling::kFirstStepFactor); }

  const Vector& begin_move(const double stage, const Precision precision, const double factor,
                           Vector& position) override {
    posterior_.begin_move(precision, position);
    return step_sizes_.find(state_, factor, stage > sampling::kScalesMoveFrom);
  }

  void learn(const double rate) override { step_sizes_.learn(rate); }
  void keep(Archive& archive) override { step_sizes_.keep(archive); }

 private:
  ChainState& state_;
  Posterior posterior_;
  StepSizes step_sizes_;
};

}  // namespace bayesmlp
