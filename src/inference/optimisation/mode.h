// A minimum of the penalised error, and how it was reached.
#pragma once

#include "inference/optimisation/optimiser.h"
#include "model/likelihood.h"

namespace bayesmlp {

struct Mode {
  Vector weights;
  Vector precisions;  // by weight; infinite for a weight that has been pruned
  Likelihood likelihood;
  Minimum search{0, 0, Status::kFailed};
};

}  // namespace bayesmlp
