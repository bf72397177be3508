#include "inference/map/annealing.h"

#include <cmath>

#include "inference/optimisation/tuning.h"

namespace bayesmlp {

using namespace optimising;

Minimum anneal(const Jump& jump, const Descent& descend, const int jumps, Random& random,
               Vector& x) {
  Minimum best = descend(x);
  Vector current = x;
  double current_value = best.value;
  int iterations = best.iterations;
  for (int made = 0; made < jumps && best.status != Status::kFailed; ++made) {
    const double heat = 1 - static_cast<double>(made) / jumps;
    Vector proposal = current;
    jump(heat, random, proposal);
    const Minimum found = descend(proposal);
    iterations += found.iterations;
    const double temperature = kFirstTemperature * heat * heat * std::abs(best.value);
    if (found.status == Status::kFailed ||
        found.value - current_value > -temperature * std::log(random.uniform())) {
      continue;
    }
    current = proposal;
    current_value = found.value;
    if (found.value < best.value) {
      best = found;
      x = proposal;
    }
  }
  best.iterations = iterations;
  return best;
}

}  // namespace bayesmlp
