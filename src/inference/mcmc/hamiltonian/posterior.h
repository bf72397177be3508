// The posterior of the weights and their scales, in the coordinates in which the sampler moves.
#pragma once

#include <optional>

#include "inference/mcmc/hamiltonian/geometry.h"
#include "inference/mcmc/hamiltonian/held_units.h"
#include "inference/moving_parameters.h"
#include "platform/tasks.h"

namespace bayesmlp {

// A position holds each free weight's innovation over its prior standard deviation, then the u of
// any held units, then the log precisions of the moving blocks, then the logarithms of the family's
// moving parameters. A Gibbs step can hardly shift the precision of a large block, which its
// weights pin down; here the precision carries its weights along.
//
// Step sizes must follow the scales, yet stay fixed during a move. So they follow an anchor, an
// auxiliary variable that is drawn around each moving log precision and then conditioned on.
class Posterior final : public Target {
 public:
  // `held` is the number of units that each move holds.
  Posterior(ChainState& state, int held);

  const std::vector<int>& moving_blocks() const { return moving_; }
  std::size_t size() const { return first_parameter() + parameters_.size(); }

  // Each coordinate's place among all weights, moving blocks and moving parameters, in that order.
  const std::vector<int>& places() const override { return places_; }
  std::size_t network_size() const override {
    return weights_.size() - problem_.data.terms->size();
  }
  // The coordinates from the first up to the second are the held units' u.
  std::size_t first_following() const { return weights_.size(); }
  std::size_t first_scale() const { return weights_.size() + coefficients_.size(); }

  // Fixes whatever does not move, draws the anchors and writes the position of the state.
  void begin_move(const RowWeights& row_weights, Precision precision, Vector& position);
  void end_move(const Vector& position) override;

  // By block: the anchor as a precision, or the precision itself if the block does not move.
  const Vector& anchored_precisions() const { return anchored_; }

  double energy(const Vector& position) override;
  void gradient(const Vector& position, Vector& gradient) override;
  double known_energy(const Vector& position, const Vector& outputs) override;
  void use(Precision precision) override;

  // The mean squares of the error's derivatives, by each weight and each other coordinate,
  // since the move began.
  Vector mean_squared_derivatives() const;

  // What lasts from move to move.
  void keep(Archive& archive) {
    if (held_) held_->keep(archive);
  }

 private:
  // Adjacent free weights. Many of one block, such as a factor's or a term's intercepts, take
  // vector steps; the others are in runs of kMixed.
  static constexpr int kMixed = -1;
  struct Run {
    int block;
    std::size_t first;
    std::size_t end;
  };

  std::size_t first_parameter() const { return first_scale() + moving_.size(); }
  void hold_units(const RowWeights& row_weights, Precision precision);
  void find_runs();
  void find_weights(const Vector& position);
  void find_coefficients(const Vector& position);
  void error_gradient();

  ChainState& state_;
  const Problem& problem_;
  std::unique_ptr<Engine> fast_;
  Engine* engine_ = nullptr;  // for gradients, unless units are held
  std::optional<HeldUnits> held_;
  std::vector<int> moving_;
  std::vector<int> places_;
  std::vector<Run> runs_;
  MovingParameters parameters_;
  Likelihood likelihood_;
  Scales scales_;  // as the move began
  Vector anchors_;
  Vector anchored_;
  // By block.
  Vector deviations_;
  Vector pulls_;
  Vector held_counts_;
  Vector fixed_squares_;  // of regressions and held incoming weights, times their local precision
  Vector held_squares_;   // with their outgoing weights too
  // By coordinate, up to the first scale.
  std::vector<int> blocks_;
  Vector widths_;   // the prior's standard deviation, over the block's
  Vector weights_;  // the free ones
  Vector coefficients_;
  Vector coefficient_pulls_;
  Vector all_weights_;
  Vector outputs_;
  Vector derivatives_;
  Vector squares_;
  int gradients_ = 0;
};

}  // namespace bayesmlp
