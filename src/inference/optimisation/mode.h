// A minimum of the penalised error, and how it was reached.
#pragma once

#include "inference/optimisation/optimiser.h"
#include "model/field/field.h"

namespace bayesmlp {

struct Mode {
  Vector weights;
  Vector precisions;  // by weight; infinite for a weight that has been pruned
  Likelihood likelihood;
  Minimum search{0, 0, Status::kFailed};
  // The prior's. With any, the group effects among the weights are innovations.
  Vector regressions = {};
  // rows x outputs. With any, the error is averaged over outputs that are so unsure.
  Vector output_sds = {};
  std::vector<Field> fields = {};
};

}  // namespace bayesmlp
