// The values that the flexible family's response can take, and the knots of its transformation.
#pragma once

#include "model/architecture.h"

namespace bayesmlp {

struct ResponseScale {
  Vector knots;
  // The bounds may be infinite. Values pile up at them, unless the lower one is only approached.
  double lower;
  double upper;
  bool approaches_lower;
  bool whole;
  // A Gauss-Legendre rule on (-1, 1), for the moments.
  Vector nodes;
  Vector weights;
};

}  // namespace bayesmlp
