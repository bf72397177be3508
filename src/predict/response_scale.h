// The values that the flexible family's response can take, and the knots of its transformation.
#pragma once

#include "model/architecture.h"

namespace bayesmlp {

struct ResponseScale {
  Vector knots;
  // The bounds may be infinite. They are point masses, unless the continuous response only
  // approaches an asymptote below.
  double lower;
  double upper;
  bool approaches_lower;
  double asymptote;
  // Any neighbouring recorded values that the moments sum one by one, the ends of the intervals
  // that are rounded to them, and the nearest recorded values below and above.
  Vector atoms;
  Vector edges;
  Vector beside;
  // For the moments: a Gauss-Hermite rule if the distribution is `smooth`, and otherwise a
  // Gauss-Legendre rule on (-1, 1).
  bool smooth;
  Vector nodes;
  Vector weights;
};

}  // namespace bayesmlp
