// The evidence framework: sets the scales and the noise from the data (MacKay 1992).
#pragma once

#include "inference/laplace/laplace.h"

namespace bayesmlp {

// From a random start, alternates descent with re-estimation, and ends at a mode of the final
// prior. No block's precision is estimated below its `least_precisions`.
Mode find_mode(const Problem& problem, const Vector& least_precisions, Random& random,
               Scales& scales);

// Estimates the family's parameters again under the mode's own prior, and ends at a mode.
void refresh_parameters(const Problem& problem, bool outputs_known, Mode& mode);

}  // namespace bayesmlp
