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

  // The part of a row's log-likelihood that depends on these parameters but is not in the error.
  double log_normaliser() const {
    double total = 0;
    for (const double precision : noise_precisions) total += std::log(precision) / 2;
    return total;
  }
};

}  // namespace bayesmlp
