// Brings a chain from a random start to the posterior, and tunes it.
#pragma once

#include "inference/sampling/chain.h"

namespace bayesmlp {

// Takes as much work as `draws` draws, which is the `share` of the chain's work that it reports.
// `steps` is the leapfrog steps for each draw, or zero to choose them.
ChainState warm_up(const Problem& problem, int draws, int steps, double share, Random& random);

}  // namespace bayesmlp
