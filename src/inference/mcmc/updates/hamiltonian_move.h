// A short Hamiltonian move of the weights and their scales, and its tuning in warm-up.
#pragma once

#include "inference/mcmc/adaptation/step_sizes.h"

namespace bayesmlp {

struct MovePlan {
  int steps;  // leapfrog steps for each draw, or zero to choose them
  int held;   // units that each move holds
};

class HamiltonianMove final : public Update {
 public:
  HamiltonianMove(ChainState& state, const MovePlan& plan);

  int begin_draw(double stage) override;
  void apply(double stage) override;
  void end_warmup() override;
  void record(NamedVectors& draws) override;
  void keep(Archive& archive) override;

 private:
  // Of the moves in one draw.
  struct Statistics {
    double acceptance = 0;
    double energy_error = 0;  // the largest in size
    double energy = 0;        // at the end of the last
  };

  int choose_steps() const;
  void learn_row_weights();
  void adapt(const Move& move, double stage);
  double persistence(const Vector& sizes) const;
  double rounding_error(const Vector& sizes);

  const MovePlan plan_;
  Posterior posterior_;
  StepSizes step_sizes_;
  Dynamics dynamics_;
  Particle particle_;
  Vector momenta_;  // by place; a held unit's wait for its next turn
  RowWeights row_weights_;
  int steps_;
  bool single_precision_ = true;
  int moves_ = 1;  // in this draw
  bool checks_rounding_ = false;
  Statistics statistics_;
  // Of the warm-up so far.
  int tuned_moves_ = 0;
  int late_moves_ = 0;
  double late_factors_ = 0;
};

}  // namespace bayesmlp
