// A family and the current values of its own parameters.
#pragma once

#include <cmath>
#include <memory>
#include <string>

#include "model/residual_loss.h"

namespace bayesmlp {

struct Likelihood {
  std::string family;
  Vector noise_precisions;  // one per output; empty if the family has no noise
  std::shared_ptr<const ResidualLoss> loss = nullptr;  // for the family "loss" only

  double df = 0;  // for the family "student" only

  bool is_student() const { return family == "student"; }

  // The part of a row's log-likelihood that depends on these parameters but is not in the error.
  double log_normaliser() const {
    double total = 0;
    for (const double precision : noise_precisions) {
      total += std::log(precision) / 2 + log_peak_ratio();
    }
    return total;
  }

  // Of the Student density to the normal one. std::lgamma() writes to a global, so threads avoid
  // it.
  double log_peak_ratio() const {
    if (!is_student()) return 0;
    if (df > 200) return -1 / (4 * df) + 1 / (24 * df * df * df);
    return std::log(std::tgamma((df + 1) / 2) / std::tgamma(df / 2) / std::sqrt(df / 2));
  }
};

}  // namespace bayesmlp
