// The posterior of the weights and their scales, in the coordinates in which the sampler moves.
#pragma once

#include "inference/mcmc/hamiltonian/geometry.h"
#include "inference/moving_parameters.h"
#include "platform/tasks.h"

namespace bayesmlp {

// A position holds each weight's innovation over its prior standard deviation, then the log
// precisions of the moving blocks, then the logarithms of the family's moving parameters. A Gibbs
// step can hardly shift the precision of a large block, which its weights pin down; here the
// precision carries its weights along.
//
// Step sizes must follow the scales, yet stay fixed during a move. So they follow an anchor, an
// auxiliary variable that is drawn around each moving log precision and then conditioned on.
class Posterior final : public Target {
 public:
  explicit Posterior(ChainState& state);

  const std::vector<int>& moving_blocks() const { return moving_; }
  std::size_t size() const override { return first_parameter() + parameters_.size(); }
  std::size_t network_size() const override { return problem_.architecture.size(); }
  std::size_t first_scale() const { return weights_.size(); }

  // Draws the anchors, and writes the position of the state.
  void begin_move(Precision precision, Vector& position);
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

 private:
  std::size_t first_parameter() const { return first_scale() + moving_.size(); }
  void find_weights(const Vector& position);

  ChainState& state_;
  const Problem& problem_;
  std::unique_ptr<Engine> fast_;
  Engine* engine_ = nullptr;  // for gradients
  std::vector<int> moving_;
  MovingParameters parameters_;
  Likelihood likelihood_;
  Scales scales_;  // as the move began
  Vector anchors_;
  Vector anchored_;
  // By block.
  Vector deviations_;
  Vector pulls_;
  Vector regression_counts_;
  Vector regression_squares_;
  // By weight.
  Vector widths_;  // the prior's standard deviation, over the block's
  Vector weights_;
  Vector outputs_;
  Vector derivatives_;
  Vector squares_;
  int gradients_ = 0;
};

}  // namespace bayesmlp
