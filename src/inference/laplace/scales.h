// What a mode and its Gaussian say about the prior's scales.
#pragma once

#include "inference/laplace/laplace.h"

namespace bayesmlp {

// One step towards the scales of highest evidence (MacKay 1992), given the mode's
// determined_shares(). Returns the largest change, on the log scale.
double re_estimate_scales(const Prior& prior, const Covariance& covariance, const Vector& shares,
                          Scales& scales, Mode& mode);

// Widens the Gaussian by how far its mean would move over the posterior of the main scales and the
// noise, and sets the noise's degrees of freedom.
void integrate_scales(const Problem& problem, const Mode& mode, Approximation& approximation);

// `count` draws of the learned precisions of the terms' parameters, and of their regressions, as
// "drawn_precisions" and "drawn_regressions".
NamedVectors draw_term_scales(const Problem& problem, const Mode& mode, const Scales& scales,
                              const Vector& shares, int count, Random& random);

}  // namespace bayesmlp
