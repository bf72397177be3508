// The geometry for few rows, where the prior shapes much of the posterior: each weight is in units
// of its scale, which moves with it, and some units may be held.
#pragma once

#include <cmath>

#include "inference/mcmc/adaptation/step_sizes.h"
#include "inference/mcmc/tuning.h"

namespace bayesmlp {

class ScaledGeometry final : public Geometry {
 public:
  // `held` is the number of units that each move holds.
  ScaledGeometry(ChainState& state, const int held)
      : state_(state),
        holds_(held > 0),
        posterior_(state, held),
        step_sizes_(state.problem, posterior_, holds_) {}

  Target& target() override { return posterior_; }
  double first_log_factor() const override { return std::log(sampling::kFirstStepFactor); }

  void begin_draw(const double stage, const int moves) override {
    const bool known = !row_weights_.rows.empty();
    if (!holds_ || (known && stage >= sampling::kMetricFixedFrom)) return;
    RowWeights found = measure_row_weights(state_.problem, state_.parameters.weights,
                                           state_.parameters.likelihood);
    for (std::size_t i = 0; i < row_weights_.rows.size(); ++i) {
      found.rows[i] += (1 - 1 / std::sqrt(1 + moves)) * (row_weights_.rows[i] - found.rows[i]);
    }
    row_weights_ = std::move(found);
  }

  const Vector& begin_move(const double stage, const Precision precision, const double factor,
                           const int steps, Vector& position) override {
    posterior_.begin_move(row_weights_, precision, position);
    return step_sizes_.find(state_, steps, factor, stage > sampling::kScalesMoveFrom);
  }

  void learn(const double rate) override { step_sizes_.learn(rate); }

  void keep(Archive& archive) override {
    archive.any_length("row_weights", row_weights_.rows);
    if (static_cast<int>(row_weights_.rows.size()) != state_.problem.data.rows) {
      row_weights_.rows.clear();
    }
    row_weights_.outputs.resize(state_.problem.architecture.outputs(), 1);
    archive("output_weights", row_weights_.outputs);
    step_sizes_.keep(archive);
    posterior_.keep(archive);
  }

 private:
  ChainState& state_;
  const bool holds_;
  Posterior posterior_;
  StepSizes step_sizes_;
  RowWeights row_weights_;
};

}  // namespace bayesmlp
