// A short Hamiltonian move of the weights and their scales, and its tuning in warm-up.
#pragma once

#include "inference/mcmc/hamiltonian/geometry.h"
#include "inference/mcmc/tuning.h"

namespace bayesmlp {

struct MovePlan {
  int steps;                // leapfrog steps for each draw, or zero to choose them
  int descent;              // its steps in each draw of early warm-up, or zero for none
  bool rotated;             // whether moves take their metric from the descent
  double pace;              // a kept draw's steps, over those of a draw in warm-up
  bool open_ended = false;  // whether the chains will run for as long as they need

  // The rows in each step of the descent.
  int batch(const int rows) const {
    using namespace sampling;
    return rotated ? std::min(static_cast<int>(kBatchFactor * std::sqrt(rows)), kMostBatchRows)
                   : kBatchRows;
  }

  // The stage at which Hamiltonian moves take over from the descent.
  double handover() const {
    return descent == 0 ? 0 : rotated ? sampling::kMetricFixedFrom : sampling::kTemperedUntil;
  }
};

class HamiltonianMove final : public Update {
 public:
  HamiltonianMove(ChainState& state, const MovePlan& plan, std::unique_ptr<Geometry> geometry);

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
  void adapt(const Move& move, double stage);
  double persistence(const Vector& sizes) const;
  double rounding_error(const Vector& sizes);

  const MovePlan plan_;
  const std::unique_ptr<Geometry> geometry_;
  Target& target_;
  double log_factor_;  // common to all step sizes
  Dynamics dynamics_;
  Particle particle_;
  int steps_;
  bool single_precision_ = true;
  int moves_ = 1;  // in this draw
  int move_steps_ = 1;
  bool checks_rounding_ = false;
  Statistics statistics_;
  // Of the warm-up so far.
  int tuned_moves_ = 0;
  int late_moves_ = 0;
  double late_factors_ = 0;
};

}  // namespace bayesmlp
