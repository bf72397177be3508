#include "inference/laplace/scales.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "inference/laplace/tuning.h"
#include "inference/slice.h"
#include "platform/factorisation.h"

namespace bayesmlp {

using namespace laplace;

namespace {

// Calls visit() with vectors whose outer products add up to the second moments of the weights, for
// any two of one level.
template <class Visit>
void for_each_moment_root(const Mode& mode, const Covariance& covariance, const Visit& visit) {
  const std::size_t size = mode.weights.size();
  visit(1, mode.weights);
  for (int j = 0; j < covariance.root.columns(); ++j) {
    const double* const column = covariance.root.column(j);
    visit(covariance.from_rows() ? -1 : 1, Vector(column, column + size));
  }
  const LevelBlocks& blocks = covariance.blocks;
  for (int j = 0; j < blocks.width; ++j) {
    Vector column(size);
    for (int i = 0; i < blocks.size(); ++i) {
      const int c = i % blocks.width;
      column[blocks.indices[i]] = covariance.level_roots(c, i - c + j);
    }
    visit(1, column);
  }
  for (std::size_t i = 0; i < covariance.deviations.size(); ++i) {
    Vector column(size);
    column[i] = covariance.deviations[i];
    visit(1, column);
  }
}

// The EM step would take the innovations as seen. As in MacKay's rule, they count only by their
// determined shares, which makes the step about Newton's. Returns the largest change.
double re_estimate_regressions(const Prior& prior, const Covariance& covariance,
                               const Vector& shares, Scales& scales, Mode& mode) {
  const std::size_t count = prior.regressions.size();
  Vector products(count);
  Vector squares(count);
  for_each_moment_root(mode, covariance, [&](const double sign, const Vector& innovations) {
    Vector effects = innovations;
    prior.from_innovations(scales, effects);
    for (std::size_t r = 0; r < count; ++r) {
      for (const int i : prior.regressions[r].members) {
        const double source = effects[i - prior.regressions[r].distance];
        products[r] += sign * source * innovations[i];
        squares[r] += sign * source * source * shares[i];
      }
    }
  });
  prior.from_innovations(scales, mode.weights);
  double largest = 0;
  for (std::size_t r = 0; r < count; ++r) {
    // A block's coefficients all move at once, so they share the step.
    const auto rivals = std::count_if(
        prior.regressions.begin(), prior.regressions.end(),
        [&](const Regression& other) { return other.block == prior.regressions[r].block; });
    const double weight = prior.regression_weight(scales, r);
    const double change = (products[r] - weight * scales.regressions[r]) / (squares[r] + weight) /
                          static_cast<double>(rivals);
    scales.regressions[r] += change;
    largest = std::max(largest, std::abs(change));
  }
  prior.to_innovations(scales, mode.weights);
  mode.regressions = scales.regressions;
  return largest;
}

// The learned blocks that have the most determined weights.
std::vector<int> main_blocks(const Prior& prior, const Vector& shares) {
  const Vector counts = prior.block_sums([&](const std::size_t i) { return shares[i]; });
  std::vector<int> blocks;
  for (int g = 0; g < static_cast<int>(counts.size()); ++g) {
    if (prior.shapes[g] > 0) blocks.push_back(g);
  }
  std::stable_sort(blocks.begin(), blocks.end(),
                   [&](const int a, const int b) { return counts[a] > counts[b]; });
  blocks.resize(std::min(blocks.size(), kMainScales));
  return blocks;
}

// What the data say of one weight, with its prior divided out: a value, with noise of a variance.
struct Observation {
  double value;
  double variance;
};

Observation observation_of(const Mode& mode, const Vector& shares, const int i) {
  const double share = std::max(shares[i], 1e-10);
  return {mode.weights[i] / share, std::max(1 - share, 0.0) / share / mode.precisions[i]};
}

// Of a block's log precision, with its pool's rate integrated out, if its weights were observed
// independently. That is exact in a balanced design, and has the true slope at the mode.
double log_posterior(const Prior& prior, const int block, const std::vector<Observation>& observed,
                     const double log_precision) {
  const double precision = std::exp(log_precision);
  const int pool = prior.pool[block];
  double total =
      prior.shapes[block] * log_precision - (prior.shapes[block] + prior.pool_shapes[pool]) *
                                                std::log(precision + prior.pool_rates[pool]);
  for (const auto& [value, noise] : observed) {
    const double variance = noise + 1 / precision;
    total -=
        (std::log(variance / (noise + 1)) + value * value * (1 / variance - 1 / (noise + 1))) / 2;
  }
  return total;
}

}  // namespace

// MacKay's rules are the Gibbs steps' means, with well-determined parameters counted in place of
// weights.
double re_estimate_scales(const Prior& prior, const Covariance& covariance, const Vector& shares,
                          Scales& scales, Mode& mode) {
  const Vector before = scales.precisions;
  const Vector counts = prior.block_sums([&](const std::size_t i) { return shares[i]; });
  const Vector squares = prior.block_squares(mode.weights);
  double largest = prior.regressions.empty()
                       ? 0
                       : re_estimate_regressions(prior, covariance, shares, scales, mode);
  update_scales(
      prior, counts, squares, scales,
      [](std::size_t /*block*/, const double shape, const double rate) { return shape / rate; },
      std::divides<>());
  mode.precisions = prior.weight_precisions(scales);
  for (std::size_t g = 0; g < before.size(); ++g) {
    largest = std::max(largest, std::abs(std::log(scales.precisions[g] / before[g])));
  }
  return largest;
}

// The mean moves by A^-1 p for each unit of a block's log variance, where p is the prior's pull on
// that block (Kass and Steffey 1989). Those logarithms have the average information of Gilmour,
// Thompson and Cullis (1995), and that of their priors. The noise acts against all blocks at once.
void integrate_scales(const Problem& problem, const Mode& mode, Approximation& approximation) {
  const Prior& prior = problem.prior;
  Covariance& covariance = approximation.covariance;
  const auto noise =
      std::find_if(problem.parameter_priors.begin(), problem.parameter_priors.end(),
                   [](const ParameterPrior& own) { return own.learned() && own.sharpening != 0; });
  const bool learns_noise = noise != problem.parameter_priors.end();
  if (learns_noise) {
    const double used = approximation.effective_parameters / problem.architecture.outputs();
    approximation.noise_df = 2 * noise->shape + std::max(problem.data.total_weight() - used, 1.0);
  }
  const std::vector<int> blocks = main_blocks(prior, approximation.shares);
  const int count = static_cast<int>(blocks.size());
  const int size = problem.size();
  Matrix pulls(size, count + (learns_noise ? 1 : 0));
  Matrix moves = pulls;
  for (int j = 0; j < pulls.columns(); ++j) {
    Vector own(size);
    for (int i = 0; i < size; ++i) {
      const bool pulled = mode.weights[i] != 0 && (j == count || prior.block[i] == blocks[j]);
      if (pulled) own[i] = pulls(i, j) = mode.precisions[i] * mode.weights[i];
    }
    covariance.multiply(own);
    std::copy(own.begin(), own.end(), moves.column(j));
  }
  Matrix information(pulls.columns(), pulls.columns());
  for (int j = 0; j < count; ++j) {
    information(j, j) =
        prior.shapes[blocks[j]] + dot(pulls.column(j), mode.weights.data(), size) / 2;
    for (int k = j; k < count; ++k) {
      information(k, j) -= dot(pulls.column(k), moves.column(j), size) / 2;
    }
  }
  if (learns_noise) information(count, count) = approximation.noise_df / 2;
  if (!cholesky(information.view())) {
    throw std::runtime_error("The scales' curvature could not be factorised.");
  }
  divide_by_transposed(moves.view(), information);
  covariance.widening = std::move(moves);
}

NamedVectors draw_term_scales(const Problem& problem, const Mode& mode, const Scales& scales,
                              const Vector& shares, const int count, Random& random) {
  const Prior& prior = problem.prior;
  std::map<int, std::vector<Observation>> observed;
  for (int i = problem.architecture.size(); i < problem.size(); ++i) {
    if (prior.shapes[prior.block[i]] == 0) continue;
    observed[prior.block[i]].push_back(observation_of(mode, shares, i));
  }
  Vector effects = mode.weights;
  prior.from_innovations(scales, effects);
  NamedVectors draws;
  Vector precisions = scales.precisions;
  for (int draw = 0; draw < count; ++draw) {
    for (const auto& own : observed) {
      const auto density = [&](const double at) {
        return log_posterior(prior, own.first, own.second, at);
      };
      const double start = std::log(precisions[own.first]);
      const double low = start - kScaleSlice * random.uniform();
      double reached = start;
      shrink_slice([&](const double at) { return density(reached = at); }, start,
                   density(start) + std::log1p(-random.uniform()), low, low + kScaleSlice, random);
      draws["drawn_precisions"].push_back(precisions[own.first] = std::exp(reached));
    }
    for (std::size_t r = 0; r < prior.regressions.size(); ++r) {
      const Regression& regression = prior.regressions[r];
      const double variance = 1 / precisions[regression.block];
      double information = prior.regression_weight(scales, r) / variance;
      for (const int i : regression.members) {
        information += std::pow(effects[i - regression.distance], 2) /
                       (variance + observation_of(mode, shares, i).variance);
      }
      draws["drawn_regressions"].push_back(scales.regressions[r] +
                                           random.normal() / std::sqrt(information));
    }
  }
  return draws;
}

}  // namespace bayesmlp
