// Simulated annealing over local minima (basin hopping), for energies that have many.
#pragma once

#include <functional>

#include "inference/optimisation/optimiser.h"
#include "platform/random.h"

namespace bayesmlp {

// Moves x towards another basin. `heat` falls from one to nearly zero.
using Jump = std::function<void(double heat, Random& random, Vector& x)>;

// Moves x down its basin.
using Descent = std::function<Minimum(Vector& x)>;

// Leaves x at the lowest minimum met in `jumps` jumps.
Minimum anneal(const Jump& jump, const Descent& descend, int jumps, Random& random, Vector& x);

}  // namespace bayesmlp
