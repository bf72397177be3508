#include "inference/mcmc/tempering.h"

#include <algorithm>
#include <cmath>

#include "inference/moving_parameters.h"
#include "platform/tasks.h"

namespace bayesmlp {

using namespace sampling;

namespace {

Scales draw_scales(const Prior& prior, Random& random) {
  Scales scales = prior.start;
  for (std::size_t p = 0; p < scales.rates.size(); ++p) {
    if (prior.pool_shapes[p] == 0) continue;
    scales.rates[p] = random.gamma(prior.pool_shapes[p], prior.pool_rates[p]);
  }
  for (std::size_t g = 0; g < scales.precisions.size(); ++g) {
    if (prior.shapes[g] == 0) continue;
    scales.precisions[g] = random.gamma(prior.shapes[g], scales.rates[prior.pool[g]]);
  }
  for (std::size_t r = 0; r < scales.regressions.size(); ++r) {
    scales.regressions[r] =
        random.normal() / std::sqrt(prior.regression_weight(scales, r) *
                                    scales.precisions[prior.regressions[r].block]);
  }
  return scales;
}

Vector draw_weights(const Problem& problem, const Scales& scales, Random& random) {
  const Prior& prior = problem.prior;
  Vector weights = prior.weight_precisions(scales);
  for (int unit = 0, i = 0; unit < problem.architecture.layers().front().units; ++unit) {
    for (const int length : prior.run_lengths) {
      const double local = random.gamma(prior.run_shape, prior.run_shape);
      for (const int end = i + length; i < end; ++i) weights[i] *= local;
    }
  }
  for (double& weight : weights) weight = random.normal() / std::sqrt(weight);
  problem.signs.fold(weights);
  prior.from_innovations(scales, weights);
  return weights;
}

Likelihood draw_likelihood(const Problem& problem, const std::vector<ParameterPrior>& priors,
                           Random& random) {
  Likelihood likelihood = problem.likelihood;
  double moving_precision = 0;
  for (std::size_t j = 0; j < likelihood.parameters.size(); ++j) {
    const ParameterPrior& prior = priors[j];
    if (!prior.learned()) continue;
    if (prior.moves && moving_precision == 0) {
      moving_precision = random.gamma(prior.shape, prior.rate);
    }
    likelihood.parameters[j] = prior.moves ? std::exp(random.normal() / std::sqrt(moving_precision))
                                           : prior.least + random.gamma(prior.shape, prior.rate);
  }
  return likelihood;
}

// Without the gamma densities' constants.
double log_prior_ratio(const Problem& problem, const std::vector<ParameterPrior>& references,
                       const Likelihood& likelihood) {
  double total = 0;
  for (std::size_t j = 0; j < references.size(); ++j) {
    const ParameterPrior& own = problem.parameter_priors[j];
    if (!own.learned() || own.moves) continue;
    const double excess = likelihood.parameters[j] - own.least;
    total += (own.shape - references[j].shape) * std::log(excess) -
             (own.rate - references[j].rate) * excess;
  }
  return total;
}

}  // namespace

Vector sample_rung(const Problem& problem, const std::vector<ParameterPrior>& references,
                   const MovePlan& moves, const Rung& rung, Random& random, NamedVectors& state) {
  Vector weights(problem.data.rows);
  for (int row = 0; row < problem.data.rows; ++row) {
    weights[row] = rung.power * problem.data.weight(row);
  }
  Problem tempered = problem;
  tempered.data.weights = weights.data();
  for (std::size_t j = 0; j < references.size(); ++j) {
    ParameterPrior& own = tempered.parameter_priors[j];
    own.shape += (1 - rung.power) * (references[j].shape - own.shape);
    own.rate += (1 - rung.power) * (references[j].rate - own.rate);
  }
  Chain chain(tempered, moves, random);
  state.erase("steps");
  state["tuned_moves"] = {kRungTunedMoves};
  Archive saved(std::move(state));
  chain.keep(saved);

  Vector values;
  for (int draw = 0; draw < rung.warmup + rung.draws; ++draw) {
    report_progress(static_cast<double>(draw) / (rung.warmup + rung.draws));
    if (draw < rung.warmup) {
      chain.draw(2 * draw + 1 < rung.warmup ? kTemperedUntil : kMetricFixedFrom);
      if (draw + 1 == rung.warmup) chain.end_warmup();
      continue;
    }
    chain.draw(kSampling);
    values.push_back(chain.log_likelihood() / rung.power +
                     log_prior_ratio(problem, references, chain.parameters().likelihood));
  }
  Archive reached;
  chain.keep(reached);
  state = reached.release();
  return values;
}

Matrix sample_prior(const Problem& problem, const std::vector<ParameterPrior>& references,
                    const int count, Random& random) {
  const Data& data = problem.data;
  const auto engine = problem.engine();
  Vector outputs(static_cast<std::size_t>(data.rows) * problem.architecture.outputs());
  const MovingParameters moving(problem);
  Matrix draws(count, 2);
  for (int draw = 0; draw < count; ++draw) {
    check_cancelled();
    const Scales scales = draw_scales(problem.prior, random);
    for (int g = 0; g < static_cast<int>(scales.precisions.size()); ++g) {
      draws(draw, 1) -= problem.prior.floor_energy(g, scales.precisions[g]);
    }
    const Vector weights = draw_weights(problem, scales, random);
    const Likelihood likelihood = draw_likelihood(problem, references, random);
    engine->values(weights.data(), problem.architecture.hidden_layers(), outputs.data());
    const double penalty = likelihood.rules().output_penalty(data, likelihood.constants, outputs);
    draws(draw, 1) -= penalty + moving.reach_energy(likelihood);
    draws(draw, 0) = likelihood.log_normaliser(data) + penalty -
                     engine->error_of(outputs.data(), likelihood) +
                     log_prior_ratio(problem, references, likelihood);
  }
  return draws;
}

}  // namespace bayesmlp
