// One Markov chain: Gibbs steps for the scales and the family's parameters, between Hamiltonian
// moves.
#pragma once

#include "inference/sampling/completions.h"
#include "inference/sampling/posterior.h"
#include "inference/sampling/step_sizes.h"

namespace bayesmlp {

// All that is needed to carry a chain on.
struct ChainState {
  Parameters parameters;
  Metric metric;
  int steps = 0;  // leapfrog steps for each draw
  Precision precision = Precision::kSingle;
  std::vector<int> completions = {};  // by row and then by unit, if any input is missing

  // The likelihood's family and constants are the problem's, and are not kept.
  void keep(Archive& archive);
};

// A draw's steps are split into short moves, so that Gibbs steps come often.
int moves_for(const ChainState& state);

// Ways in which warm-up departs from the exact sampler. The defaults depart in nothing.
struct Handling {
  bool draws_scales = true;
  bool moves_scales = true;
  double cooling = 1;  // divides the noise's variance
  double most_persistence = 1;
  double restraint = 0;  // as in Likelihood; while there is any, some parameters wait
};

class Chain {
 public:
  Chain(const Problem& problem, ChainState& state, Random& random);

  // Gibbs steps, then one move.
  Move advance(int steps, const Handling& handling = {});

  void learn_metric(double rate);

  // Single precision's error in a step from here, as a share of the step's kick. The energy error
  // would not do, since warm-up hides it by shortening the steps.
  double rounding_error();

  // Less the terms that no parameter affects.
  double log_likelihood();

  // All that lasts from move to move, but for the state and the random stream.
  void keep(Archive& archive);

 private:
  double persistence(int steps) const;

  const Problem& problem_;
  ChainState& state_;
  Random& random_;
  Posterior posterior_;
  Completions completions_;
  StepSizes step_sizes_;
  Dynamics dynamics_;
  Particle particle_;
  const Vector group_sizes_;
  Vector tightness_;
  Vector momenta_;  // by place; a held unit's wait for its next turn
  Vector outputs_;
  Vector sizes_;
};

}  // namespace bayesmlp
