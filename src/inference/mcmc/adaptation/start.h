// Where a chain starts.
#pragma once

#include "inference/mcmc/updates/update.h"

namespace bayesmlp {

// Larger than the prior expects, for a chain that has learned nothing yet.
Scales rough_scales(const Problem& problem);

Parameters random_start(const Problem& problem, const Scales& scales, Random& random);

}  // namespace bayesmlp
