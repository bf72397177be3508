// Modes of the posterior, and the Gaussian approximation around one.
#pragma once

#include <limits>

#include "inference/covariance.h"
#include "inference/optimisation/mode.h"
#include "inference/optimisation/penalised_error.h"

namespace bayesmlp {

struct Approximation {
  Covariance covariance;
  Vector shares = {};
  double effective_parameters = 0;
  double log_occam_factor = 0;  // the log evidence, less the log-likelihood
  // What the Gaussian adds to the error, on average. If that is quadratic, it is half the effective
  // parameters.
  double spread_error = 0;
  double noise_df = std::numeric_limits<double>::infinity();
};

Covariance outer_product_covariance(const Problem& problem, const Mode& mode);

// For each weight, the share of its prior variance that the data have removed.
Vector determined_shares(const Mode& mode, const Covariance& covariance);

// rows x outputs. Where only their differences matter, each is taken from that of the row's class.
Vector output_sds(const Problem& problem, const Mode& mode, const Covariance& covariance);

// What turns the Laplace formula for the evidence, at the mode's own averaged error, into the
// variational bound for outputs with those `sds`, and so many `determined` parameters. Without
// any, it is zero.
double averaging_gain(const Problem& problem, const Mode& mode, double determined,
                      const Vector& sds);

std::function<void(Vector&)> preconditioner_from(std::shared_ptr<const Covariance> covariance);

// Moves the mode's weights downhill, with any fields, and adds to its count of iterations. Any
// `covariance` preconditions that.
void descend(const Problem& problem, const Search& search, Precision precision,
             const std::shared_ptr<const Covariance>& covariance, Mode& mode);

// Descends the rest of the way, with the prior and the noise as they are. Unless it is to be
// `exact`, a network stops once its gains would change no prediction.
void settle(const Problem& problem, Mode& mode, bool exact);

Approximation approximate(const Problem& problem, const Mode& mode, HessianType type);

}  // namespace bayesmlp
