#include "inference/sampling/scale_draws.h"

#include <algorithm>
#include <cmath>

namespace bayesmlp {

void draw_tightness(const Problem& problem, const Vector& weights, const Scales& scales,
                    Random& random, Vector& tightness) {
  const Prior& prior = problem.prior;
  for (int unit = 0, i = 0; unit < problem.architecture.layers().front().units; ++unit) {
    for (const int length : prior.run_lengths) {
      double squares = 0;
      for (int j = i; j < i + length; ++j) squares += weights[j] * weights[j];
      const double rate = prior.run_shape + scales.precisions[prior.group[i]] * squares / 2;
      std::fill_n(&tightness[i], length, random.gamma(prior.run_shape + length / 2.0, rate));
      i += length;
    }
  }
}

void draw_scales(const Prior& prior, const Vector& group_sizes, const Vector& weights,
                 const Vector& tightness, Random& random, Scales& scales) {
  const Vector squares =
      prior.group_sums([&](const std::size_t i) { return tightness[i] * weights[i] * weights[i]; });
  const auto draw = [&](const double shape, const double rate) {
    return random.gamma(shape, rate);
  };
  // With a floor, the gamma draw is a Metropolis proposal.
  const auto draw_precision = [&](const int g, const double shape, const double rate) {
    const double proposed = draw(shape, rate);
    const double rise =
        prior.floor_energy(g, proposed) - prior.floor_energy(g, scales.precisions[g]);
    return rise <= 0 || random.uniform() < std::exp(-rise) ? proposed : scales.precisions[g];
  };
  update_scales(prior, group_sizes, squares, scales, draw_precision, draw);
}

}  // namespace bayesmlp
