// Brings a chain on many rows to the posterior, and learns its metric on the way.
//
// Hamiltonian moves would spend a pass over all rows on each step of a long descent. These steps
// see a small batch of the rows, and are those of Adam in the metric's basis (Vyas et al. 2024).
// They carry the noise of Langevin dynamics, without which they would overfit the rows and starve
// the scales. They are not exact, and end before the last stage of warm-up.
#pragma once

#include "inference/mcmc/hamiltonian/rotated_posterior.h"
#include "model/row_batch.h"

namespace bayesmlp {

class Descent final : public Update {
 public:
  // It takes so many `steps` in each draw, on a `batch` of rows each, until the stage `end`.
  Descent(ChainState& state, std::shared_ptr<Metric> metric, int steps, int batch, double end);

  void apply(double stage) override;
  void keep(Archive& archive) override;

 private:
  void follow_scales();
  void turn_basis(Vector& position);

  const std::shared_ptr<Metric> metric_;
  const int steps_;
  const int batch_;
  const double end_;
  RotatedPosterior posterior_;
  int taken_ = 0;
  Vector momentum_;
  Vector squares_;  // the gradient's running mean square, by coordinate
  // Where it ended, having seen none of the withheld rows.
  Vector last_weights_;
  Vector last_parameters_;
};

}  // namespace bayesmlp
