// Modes of the posterior, and the Gaussian approximation around one.
#pragma once

#include "inference/covariance.h"
#include "inference/optimisation/mode.h"
#include "inference/optimisation/penalised_error.h"

namespace bayesmlp {

struct Approximation {
  Covariance covariance;
  double effective_parameters = 0;
  double log_occam_factor = 0;  // the log evidence, less the log-likelihood
};

Covariance outer_product_covariance(const Problem& problem, const Mode& mode);

// For each weight, the share of its prior variance that the data have removed.
Vector determined_shares(const Mode& mode, const Vector& variances);

std::function<void(Vector&)> preconditioner_from(Covariance covariance);

// Moves the mode's weights downhill, and adds to its count of iterations.
void descend(PenalisedError& objective, const Search& search, Mode& mode);

// Descends the rest of the way, with the prior and the noise as they are.
void settle(const Problem& problem, Mode& mode);

Approximation approximate(const Problem& problem, const Mode& mode, HessianType type);

}  // namespace bayesmlp
