// Where a chain starts.
#pragma once

#include "inference/mcmc/updates/update.h"

namespace bayesmlp {

Parameters random_start(const Problem& problem, Random& random);

}  // namespace bayesmlp
