// A chain's whole run, a draw at a time, so that it can be saved between any two and carried on.
#pragma once

#include "inference/mcmc/adaptation/warmup.h"
#include "inference/mcmc/chain.h"

namespace bayesmlp {

struct RunPlan {
  WarmupPlan warmup;
  MovePlan moves;
  int draws;
};

class ChainRun {
 public:
  // From what save() gave. If that has no weights, they are random, and the prior
  // starts at no more than any `most_precisions` in it.
  ChainRun(const Problem& problem, const RunPlan& plan, const Random& random, NamedVectors saved);

  void draw();
  bool finished() const { return kept_ == plan_.draws; }
  double progress() const;
  int warmup_draws() const { return warmup_.draws(); }

  // Once it has finished, that is the chain alone, from which a run with no warm-up can go on.
  NamedVectors save();
  // Those since it was made.
  NamedVectors release_draws() { return std::move(draws_); }

 private:
  void keep(Archive& archive);

  const Problem& problem_;
  const RunPlan plan_;
  Random random_;
  Warmup warmup_;
  int kept_ = 0;
  Chain chain_;
  NamedVectors draws_;
};

// A quick and rough fit: the later draws of a descent of so many `steps` for each. The noise stays
// tempered, and no move is exact.
NamedVectors trial_draws(const Problem& problem, int steps, Random& random);

}  // namespace bayesmlp
