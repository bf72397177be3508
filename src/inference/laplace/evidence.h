// The evidence framework: sets the scales and the noise from the data (MacKay 1992).
#pragma once

#include "inference/laplace/laplace.h"

namespace bayesmlp {

// From a random start, alternates descent with re-estimation, and ends at a mode of the final
// prior. Unless it is the `textbook` method, the error is averaged over the Gaussian, which makes
// that the variational one of the linearised network (Opper and Archambeau 2009). `exact` is as for
// settle().
Mode find_mode(const Problem& problem, bool textbook, bool exact, Random& random, Scales& scales);

// Estimates the family's parameters and the outputs' uncertainty again, under the mode's own prior,
// and ends at a mode.
void refresh_parameters(const Problem& problem, bool outputs_known, Mode& mode);

}  // namespace bayesmlp
