// The geometry for few rows, where the prior shapes much of the posterior: each weight is in units
// of its scale, which moves with it. Warm-up learns each coordinate's step size.
#pragma once

#include "inference/mcmc/hamiltonian/posterior.h"

namespace bayesmlp {

// After Neal (1996, appendix A.4), the error's curvature is predicted from the scales and the noise
// but never from the weights, so that step sizes may change between moves without biasing the
// chain.
class ScaledGeometry final : public Geometry {
 public:
  explicit ScaledGeometry(ChainState& state);

  Target& target() override { return posterior_; }
  double first_log_factor() const override;
  const Vector& begin_move(double stage, Precision precision, double factor,
                           Vector& position) override;

  // At equilibrium a derivative's mean square is the mean second derivative. This compares those of
  // the last move with their prediction; `rate` is their weight in the running mean.
  void learn(double rate) override;
  void keep(Archive& archive) override;

 private:
  void predict_curvatures(const ChainState& state);

  const Problem& problem_;
  const ChainState& state_;
  Posterior posterior_;
  const Vector block_sizes_;
  const double rows_;
  const std::size_t weights_;  // how many the network has
  double parameter_curvature_ = 0;
  Vector input_squares_;  // each input's mean square
  // By the terms' parameter: its derivative's mean square, and the output that it adds to.
  Vector term_squares_;
  std::vector<int> term_outputs_;
  Vector variances_;         // the prior's, by weight
  Vector curvatures_;        // by weight
  Vector scale_curvatures_;  // by block
  // Curvature measured, over curvature predicted: by block for the network's weights and for the
  // log precisions, and one by one for the family's moving parameters and the terms'.
  Vector weight_corrections_;
  Vector scale_corrections_;
  Vector parameter_corrections_;
  Vector term_corrections_;
  Vector sizes_;
};

}  // namespace bayesmlp
