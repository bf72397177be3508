#include "inference/optimisation/line_search.h"

#include <algorithm>
#include <cmath>

#include "platform/linear_algebra.h"

namespace bayesmlp {
namespace {

struct Trial {
  double step;
  double value;
  double slope;
};

// The minimum of the cubic through two trials, as a share of the way from a to b; NaN if none.
double cubic_minimum(const Trial& a, const Trial& b) {
  const double width = b.step - a.step;
  const double d1 = a.slope + b.slope - 3 * (b.value - a.value) / width;
  const double d2 = std::copysign(std::sqrt(d1 * d1 - a.slope * b.slope), width);
  return 1 - (b.slope + d2 - d1) / (b.slope - a.slope + 2 * d2);
}

}  // namespace

double line_search(Objective& objective, const Iterate& start, const Vector& direction, double step,
                   const double flatness, Iterate& end) {
  const auto evaluate = [&](const double distance) {
    end.x = start.x;
    add_scaled(distance, direction, end.x);
    end.value = objective.evaluate(end.x, end.gradient);
    return Trial{distance, end.value, dot(end.gradient, direction)};
  };
  const Trial origin{0, start.value, dot(start.gradient, direction)};
  Trial best = origin;
  Trial other = origin;
  bool bracketed = false;
  for (int attempt = 0; attempt < 30; ++attempt) {
    const Trial trial = evaluate(step);
    const bool lower = trial.value <= origin.value + 1e-4 * step * origin.slope &&
                       trial.value < best.value && std::isfinite(trial.value + trial.slope);
    if (!lower) {
      other = trial;
      bracketed = true;
    } else {
      if (std::abs(trial.slope) <= -flatness * origin.slope) return step;
      const bool passed = trial.slope * (trial.step - best.step) > 0;
      if (passed || !bracketed) other = best;
      bracketed = bracketed || passed;
      best = trial;
    }
    if (bracketed) {
      const double width = other.step - best.step;
      if (std::abs(width * origin.slope) <= 1e-16 * std::abs(origin.value)) break;
      const double share = cubic_minimum(best, other);
      step = best.step + width * (std::isfinite(share) ? std::clamp(share, 0.02, 0.9) : 0.1);
    } else {
      const double share = cubic_minimum(other, best);
      step = other.step + (best.step - other.step) * (share > 1 ? std::clamp(share, 1.5, 8.0) : 4);
    }
  }
  if (best.step > 0) evaluate(best.step);
  return best.step;
}

}  // namespace bayesmlp
