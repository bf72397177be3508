// Slice sampling by stepping out and shrinking (Neal 2003, figures 3 and 5), which suits any width
// of posterior.
#pragma once

#include <cmath>

#include "platform/random.h"

namespace bayesmlp {

// A slice's first interval. Too wide costs a step for each halving, too narrow one for each width.
constexpr double kSliceWidth = 1;
constexpr int kMostSliceWidths = 16;

// Shrinks the interval towards `start` until a point of it lies above `level`, and returns the log
// density there.
template <class Density>
double shrink_slice(const Density& log_density, const double start, const double level, double low,
                    double high, Random& random) {
  while (true) {
    const double proposal = low + (high - low) * random.uniform();
    if (const double found = log_density(proposal); found >= level) return found;
    (proposal < start ? low : high) = proposal;
  }
}

// The last call of log_density(position) is at the draw.
template <class Density>
void slice_sample(const Density& log_density, const double start, Random& random) {
  const double level = log_density(start) + std::log1p(-random.uniform());
  if (!std::isfinite(level)) return;
  double low = start - kSliceWidth * random.uniform();
  double high = low + kSliceWidth;
  int steps_down = static_cast<int>(kMostSliceWidths * random.uniform());
  int steps_up = kMostSliceWidths - 1 - steps_down;
  while (steps_down-- > 0 && log_density(low) > level) low -= kSliceWidth;
  while (steps_up-- > 0 && log_density(high) > level) high += kSliceWidth;
  shrink_slice(log_density, start, level, low, high, random);
}

}  // namespace bayesmlp
