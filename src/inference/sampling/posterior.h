// The posterior of the weights and their scales, in the coordinates in which the sampler moves.
#pragma once

#include "inference/moving_parameters.h"
#include "inference/sampling/hamiltonian.h"
#include "model/problem.h"
#include "platform/tasks.h"

namespace bayesmlp {

struct Parameters {
  Vector weights;  // the network's, then any intercepts of groups
  Scales scales;
  Likelihood likelihood;
};

// A position holds each weight over its prior standard deviation, then the log precisions of the
// moving groups, then the logarithms of the family's moving parameters. A Gibbs step can hardly
// shift the precision of a large group, which its weights pin down; here the precision carries its
// weights along.
//
// Step sizes must follow the scales, yet stay fixed during a move. So they follow an anchor, an
// auxiliary variable that is drawn around each moving log precision and then conditioned on.
//
// Energies are always in double precision, so single-precision gradients leave the sampler exact.
class Posterior final : public Potential {
 public:
  explicit Posterior(const Problem& problem);

  const std::vector<int>& moving_groups() const { return moving_; }
  std::size_t size() const { return first_parameter() + parameters_.size(); }

  // Fixes whatever does not move, draws the anchors and writes the position of `parameters`.
  void begin_move(const Parameters& parameters, Random& random, Vector& position);
  void end_move(const Vector& position, Parameters& parameters);

  // By group: the anchor as a precision, or the precision itself if the group does not move.
  const Vector& anchored_precisions() const { return anchored_; }

  double energy(const Vector& position) override;
  void gradient(const Vector& position, Vector& gradient) override;

  // The energy of a position whose outputs are known.
  double energy(const Vector& position, const Vector& outputs);

  // rows x outputs, from the last call of energy(position) or evaluate().
  const Vector& outputs() const { return outputs_; }
  const Vector& evaluate(const Vector& weights);
  Engine& exact_engine() { return *exact_; }
  Engine& fast_engine() { return *fast_; }

  // The mean squares of the error's derivatives, by each weight and each other coordinate,
  // since the move began.
  Vector mean_squared_derivatives() const;

  Precision precision = Precision::kSingle;

 private:
  // The intercepts that share a spread lie together, and may be many, so they take vector steps.
  struct Run {
    int group;
    int first;
    std::size_t count;
  };

  std::size_t first_parameter() const { return weights_.size() + moving_.size(); }
  void find_weights(const Vector& position);

  const Problem& problem_;
  const std::unique_ptr<Engine> exact_;
  const std::unique_ptr<Engine> fast_;
  std::vector<int> moving_;
  std::vector<Run> runs_;
  MovingParameters parameters_;
  Likelihood likelihood_;
  Vector rates_;
  Vector anchors_;
  Vector anchored_;
  Vector deviations_;  // by group
  Vector pulls_;       // by group
  Vector weights_;
  Vector outputs_;
  Vector derivatives_;
  Vector squares_;
  int gradients_ = 0;
};

}  // namespace bayesmlp
