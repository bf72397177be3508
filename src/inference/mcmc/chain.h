// One Markov chain: a state, and the updates that move it.
#pragma once

#include "inference/mcmc/updates/hamiltonian_move.h"

namespace bayesmlp {

class Chain {
 public:
  // It starts from the prior's scales and weights of zero, until start() or keep() sets others.
  Chain(const Problem& problem, const MovePlan& plan, Random& random);
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;

  void start(Parameters parameters);
  void draw(double stage);
  void end_warmup();

  const Parameters& parameters() const { return state_.parameters; }
  // Less the terms that no parameter affects.
  double log_likelihood() const;

  void record(NamedVectors& draws);
  // All that is needed to carry the chain on, but for its random stream.
  void keep(Archive& archive);

 private:
  void evaluate();

  ChainState state_;
  std::vector<std::unique_ptr<Update>> updates_;
};

}  // namespace bayesmlp
