// Integrates a mode's fields out by Laplace's method, and estimates their scales.
#pragma once

#include "inference/covariance.h"
#include "inference/optimisation/mode.h"

namespace bayesmlp {

// Takes them to their own mode, given the rest. A mode that has none yet is given them.
void settle_fields(const Problem& problem, Mode& mode);

// A Newton step for their scales. Returns the largest change.
double re_estimate_fields(const Problem& problem, const Covariance& covariance, Mode& mode);

// What they add to the log evidence, besides their energy.
double fields_log_weight(const Mode& mode);

// The fields that go with each column of `shifts` in the weights, as Field::record() writes them.
Vector draw_fields(const Problem& problem, const Mode& mode, const ConstView& shifts,
                   Random& random);

}  // namespace bayesmlp
