// Brings a chain from a random start to the posterior, and tunes it.
#pragma once

#include "inference/sampling/chain.h"

namespace bayesmlp {

struct WarmupPlan {
  // In draws' worth of work. It goes beyond the least only while the chain has not arrived.
  int least;
  int most;
  int steps;  // leapfrog steps for each draw, or zero to choose them
  int held;   // units that each move holds
};

// Reports its progress as the `share` of the chain's work, and writes how many `draws` it took.
ChainState warm_up(const Problem& problem, const WarmupPlan& plan, double share, Random& random,
                   int& draws);

}  // namespace bayesmlp
