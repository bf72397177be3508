// The path from the prior to the posterior, along which the likelihood's power rises from zero to
// one. All log-likelihoods here leave out the terms that no parameter affects.
//
// Noise that shrinks as the fit improves would make the path turn abruptly. So the family's
// parameters start from `references`, which are priors like their posterior, and the ratio of their
// own prior to those counts as part of the likelihood (Fan et al. 2011).
#pragma once

#include "inference/mcmc/chain.h"

namespace bayesmlp {

struct Rung {
  double power;
  int warmup;  // in draws
  int draws;
};

// Carries a chain on from its saved `state`, at another power. Returns its log-likelihoods.
Vector sample_rung(const Problem& problem, const std::vector<ParameterPrior>& references,
                   const MovePlan& moves, const Rung& rung, Random& random, NamedVectors& state);

// The prior that the sampler knows is a proper one, times a factor from the bounds on its scales
// and any penalty that the family puts on the outputs.
// This gives independent draws from the proper prior, as rows of their log-likelihood and the
// logarithm of that factor.
Matrix sample_prior(const Problem& problem, const std::vector<ParameterPrior>& references,
                    int count, Random& random);

}  // namespace bayesmlp
