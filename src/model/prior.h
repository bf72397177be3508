// Every prior as a two-level hierarchy.
//
// A weight is normal with its group's precision. That precision is Gamma(shape, rate), with a rate
// that it shares with the other groups of its pool, and the rate is Gamma(pool_shape, pool_rate).
// A shape of zero marks a value that stays as it starts.
//
// The sampler alone knows two additions. The first layer's weights may come in runs, each with a
// Gamma(run_shape, run_shape) factor in its precision, which makes them Student. And the whole
// prior may be multiplied by exp(-(floor / precision)^2) for each group, a soft bound on its scale.
#pragma once

#include <vector>

#include "model/architecture.h"

namespace bayesmlp {

struct Scales {
  Vector precisions;  // by group
  Vector rates;       // by pool
};

struct Prior {
  std::vector<int> group;  // of each weight
  std::vector<int> pool;   // of each group
  Vector shapes;           // by group
  Vector pool_shapes;
  Vector pool_rates;
  Scales start;
  std::vector<int> run_lengths = {};  // along each unit's weights, from its bias on
  double run_shape = 0;
  Vector floors = {};  // by group, if there are any

  double floor_energy(const int g, const double precision) const {
    const double ratio = floors.empty() ? 0 : floors[g] / precision;
    return ratio * ratio;
  }

  // For each group, the sum of term(weight's index).
  template <class Term>
  Vector group_sums(const Term& term) const {
    Vector sums(shapes.size());
    for (std::size_t i = 0; i < group.size(); ++i) sums[group[i]] += term(i);
    return sums;
  }

  Vector group_sizes() const {
    return group_sums([](std::size_t) { return 1.0; });
  }

  Vector group_squares(const Vector& weights) const {
    return group_sums([&](const std::size_t i) { return weights[i] * weights[i]; });
  }

  Vector weight_precisions(const Scales& scales) const {
    Vector precisions(group.size());
    for (std::size_t i = 0; i < group.size(); ++i) precisions[i] = scales.precisions[group[i]];
    return precisions;
  }
};

// Sets each learned precision to choose_precision(group, shape, rate), then each learned rate to
// choose_rate(shape, rate), of its gamma conditional, given that its group has `counts` weights
// whose squares sum to `squares`.
template <class ChoosePrecision, class ChooseRate>
void update_scales(const Prior& prior, const Vector& counts, const Vector& squares, Scales& scales,
                   const ChoosePrecision& choose_precision, const ChooseRate& choose_rate) {
  Vector pool_shapes = prior.pool_shapes;
  Vector pool_rates = prior.pool_rates;
  for (std::size_t g = 0; g < prior.shapes.size(); ++g) {
    if (prior.shapes[g] == 0) continue;
    const int pool = prior.pool[g];
    scales.precisions[g] =
        choose_precision(g, prior.shapes[g] + counts[g] / 2, scales.rates[pool] + squares[g] / 2);
    pool_shapes[pool] += prior.shapes[g];
    pool_rates[pool] += scales.precisions[g];
  }
  for (std::size_t p = 0; p < pool_shapes.size(); ++p) {
    if (prior.pool_shapes[p] > 0) scales.rates[p] = choose_rate(pool_shapes[p], pool_rates[p]);
  }
}

}  // namespace bayesmlp
