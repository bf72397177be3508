// Finds a step that meets the strong Wolfe conditions (Nocedal and Wright 2006, section 3.5).
#pragma once

#include "inference/optimisation/optimiser.h"

namespace bayesmlp {

struct Iterate {
  Vector x;
  Vector gradient;
  double value = 0;
};

// Tries `step` first, and aims for a slope of at most `flatness` times the first. Returns the step
// that leads to `end`, or zero if no step lowered the value.
double line_search(Objective& objective, const Iterate& start, const Vector& direction, double step,
                   double flatness, Iterate& end);

}  // namespace bayesmlp
