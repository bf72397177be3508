// Every prior as a two-level hierarchy.
//
// A weight is normal with its block's precision. That precision is Gamma(shape, rate), with a rate
// that it shares with the other blocks of its pool, and the rate is Gamma(pool_shape, pool_rate).
// A shape of zero marks a value that stays as it starts.
//
// The sampler alone knows two additions. The first layer's weights may come in runs, each with a
// Gamma(run_shape, run_shape) factor in its precision, which makes them Student. And the whole
// prior may be multiplied by exp(-(floor / precision)^2) for each block, a soft bound on its scale.
#pragma once

#include <vector>

#include "model/architecture.h"

namespace bayesmlp {

struct Scales {
  Vector precisions;  // by block
  Vector rates;       // by pool
};

struct Prior {
  std::vector<int> block;  // of each weight
  std::vector<int> pool;   // of each block
  Vector shapes;           // by block
  Vector pool_shapes;
  Vector pool_rates;
  Scales start;
  std::vector<int> run_lengths = {};  // along each unit's weights, from its bias on
  double run_shape = 0;
  Vector floors = {};  // by block, if there are any

  double floor_energy(const int g, const double precision) const {
    const double ratio = floors.empty() ? 0 : floors[g] / precision;
    return ratio * ratio;
  }

  // For each block, the sum of term(weight's index).
  template <class Term>
  Vector block_sums(const Term& term) const {
    Vector sums(shapes.size());
    for (std::size_t i = 0; i < block.size(); ++i) sums[block[i]] += term(i);
    return sums;
  }

  Vector block_sizes() const {
    return block_sums([](std::size_t) { return 1.0; });
  }

  Vector block_squares(const Vector& weights) const {
    return block_sums([&](const std::size_t i) { return weights[i] * weights[i]; });
  }

  Vector weight_precisions(const Scales& scales) const {
    Vector precisions(block.size());
    for (std::size_t i = 0; i < block.size(); ++i) precisions[i] = scales.precisions[block[i]];
    return precisions;
  }
};

// Sets each learned precision to choose_precision(block, shape, rate), then each learned rate to
// choose_rate(shape, rate), of its gamma conditional, given that its block has `counts` weights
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
