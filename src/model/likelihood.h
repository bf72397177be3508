// A family and the current values of its own parameters.
#pragma once

#include <cmath>
#include <string>

#include "model/architecture.h"

namespace bayesmlp {

struct Likelihood {
  std::string family;
  Vector noise_precisions;  // one per output; empty if the family has no noise

  // The part of a row's log-likelihood that depends on these parameters but is not in the error.
  double log_normaliser() const {
    double total = 0;
    for (const double precision : noise_precisions) total += std::log(precision) / 2;
    return total;
  }
};

}  // namespace bayesmlp
