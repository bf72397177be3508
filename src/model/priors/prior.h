// Every prior as a two-level hierarchy.
//
// A weight is normal with its block's precision. That precision is Gamma(shape, rate), with a rate
// that it shares with the other blocks of its pool, and the rate is Gamma(pool_shape, pool_rate).
// A shape of zero marks a value that stays as it starts.
//
// The sampler alone knows three additions. The first layer's weights may come in runs, each with a
// Gamma(run_shape, run_shape) factor in its precision, which makes them Student. The whole
// prior may be multiplied by exp(-(floor / precision)^2) for each block, a soft bound on its scale.
// And a term's blocks may be correlated; see Regression.
#pragma once

#include <stdexcept>
#include <vector>

#include "model/priors/triangular_map.h"

namespace bayesmlp {

struct Scales {
  Vector precisions;  // by block
  Vector rates;       // by pool
  Vector regressions = {};
};

// Each weight of `block` has in its mean a coefficient times the weight of the block `source` that
// lies so far before it. What is left is its innovation, which has the block's precision. The
// coefficient is normal, with that precision times twice the source's rate. This is Bartlett's
// decomposition of an inverse Wishart covariance, whose scale matrix has twice the rates on its
// diagonal.
struct Regression {
  int block;
  int source;
  int distance;
  std::vector<int> members;  // of `block`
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
  Vector floors = {};                        // by block, if there are any
  std::vector<Regression> regressions = {};  // in the order of their blocks
  TriangularMap map = {};  // the same, whose coefficients are the scales' regressions

  // By the first weights of the two blocks.
  void add_regression(const int first, const int source) {
    Regression regression{block[first], block[source], first - source, {}};
    for (int i = 0; i < static_cast<int>(block.size()); ++i) {
      if (block[i] != regression.block) continue;
      if (source >= first || i < first || block[i - regression.distance] != regression.source) {
        throw std::invalid_argument("A regression does not fit its blocks.");
      }
      regression.members.push_back(i);
      const int place = i - static_cast<int>(block.size());
      map.links.push_back(
          {place, place - regression.distance, static_cast<int>(regressions.size())});
    }
    regressions.push_back(regression);
    start.regressions.push_back(0);
  }

  // These work in place on a vector that ends as the weights do, but may lack some of the
  // network's.
  void to_innovations(const Scales& scales, Vector& weights) const {
    map.to_innovations(scales.regressions, weights.data() + weights.size());
  }
  void from_innovations(const Scales& scales, Vector& weights) const {
    map.from_innovations(scales.regressions, weights.data() + weights.size());
  }
  // Here the weights' `derivatives` may be followed by others, from `size` on.
  void carry_back(const Scales& scales, const std::size_t size, Vector& derivatives) const {
    map.carry_back(scales.regressions, derivatives.data() + size);
  }
  void carry_forward(const Scales& scales, Vector& derivatives) const {
    map.carry_forward(scales.regressions, derivatives.data() + block.size());
  }

  // From curvatures by all the weights to those by their innovations, without the cross terms.
  void carry_curvatures_back(const Scales& scales, Vector& curvatures) const {
    Vector squares = scales.regressions;
    for (double& square : squares) square *= square;
    map.carry_back(squares, curvatures.data() + curvatures.size());
  }

  // The derivative of the prior's energy by a weight that is in no run. `weights` is a function.
  template <class Weights>
  double pull(const Scales& scales, const Weights& weights, const int index) const {
    const auto weighted_innovation = [&](const int i) {
      double innovation = weights(i);
      for (std::size_t r = 0; r < regressions.size(); ++r) {
        if (regressions[r].block != block[i]) continue;
        innovation -= scales.regressions[r] * weights(i - regressions[r].distance);
      }
      return scales.precisions[block[i]] * innovation;
    };
    double total = weighted_innovation(index);
    for (std::size_t r = 0; r < regressions.size(); ++r) {
      if (regressions[r].source != block[index]) continue;
      total -= scales.regressions[r] * weighted_innovation(index + regressions[r].distance);
    }
    return total;
  }

  // A coefficient's precision, over that of its block.
  double regression_weight(const Scales& scales, const std::size_t r) const {
    return 2 * scales.rates[pool[regressions[r].source]];
  }

  // To a block's precision, its coefficients are like further weights.
  void count_regressions(const Scales& scales, Vector& counts, Vector& squares) const {
    for (std::size_t r = 0; r < regressions.size(); ++r) {
      ++counts[regressions[r].block];
      squares[regressions[r].block] +=
          regression_weight(scales, r) * scales.regressions[r] * scales.regressions[r];
    }
  }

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
void update_scales(const Prior& prior, Vector counts, Vector squares, Scales& scales,
                   const ChoosePrecision& choose_precision, const ChooseRate& choose_rate) {
  prior.count_regressions(scales, counts, squares);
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
  for (std::size_t r = 0; r < prior.regressions.size(); ++r) {
    const int pool = prior.pool[prior.regressions[r].source];
    pool_shapes[pool] += 0.5;
    pool_rates[pool] += scales.precisions[prior.regressions[r].block] * scales.regressions[r] *
                        scales.regressions[r];
  }
  for (std::size_t p = 0; p < pool_shapes.size(); ++p) {
    if (prior.pool_shapes[p] > 0) scales.rates[p] = choose_rate(pool_shapes[p], pool_rates[p]);
  }
}

}  // namespace bayesmlp
