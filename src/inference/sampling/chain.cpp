#include "inference/sampling/chain.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "inference/family_parameters.h"
#include "inference/sampling/intercepts.h"
#include "inference/sampling/scale_draws.h"
#include "inference/sampling/tuning.h"

namespace bayesmlp {

using namespace sampling;

namespace {

double jitter(Random& random) { return std::exp(-kJitter * std::pow(random.uniform(), 3)); }

}  // namespace

void ChainState::keep(Archive& archive) {
  bool single = precision == Precision::kSingle;
  archive(parameters.weights, parameters.scales.precisions, parameters.scales.rates,
          parameters.likelihood.parameters, parameters.likelihood.restraint, metric.log_factor,
          metric.weight_corrections, metric.scale_corrections, metric.parameter_corrections,
          metric.intercept_corrections, metric.held, metric.emphasis.rows, metric.emphasis.outputs,
          steps, single, completions);
  precision = single ? Precision::kSingle : Precision::kDouble;
}

int moves_for(const ChainState& state) {
  return 1 +
         (state.steps - 1) / (state.metric.held > 0 ? kMostStepsPerHeldMove : kMostStepsPerMove);
}

Chain::Chain(const Problem& problem, ChainState& state, Random& random)
    : problem_(problem),
      state_(state),
      random_(random),
      posterior_(problem, state.metric.held),
      completions_(problem, posterior_, state.completions),
      step_sizes_(problem, posterior_),
      dynamics_(posterior_.size()),
      particle_{Vector(posterior_.size()), Vector(posterior_.size())},
      group_sizes_(problem.prior.group_sizes()),
      tightness_(problem.size(), 1),
      momenta_(posterior_.places().back() + 1),
      outputs_(posterior_.evaluate(state.parameters.weights)) {
  if (!std::isfinite(log_likelihood())) {
    throw std::runtime_error(
        "The likelihood overflowed at a chain's start. Use standardize = TRUE, and check any "
        "offset and prior scales.");
  }
  for (double& momentum : momenta_) momentum = random.normal();
  particle_.slice = 2 * random.uniform() - 1;
}

Move Chain::advance(const int steps, const Handling& handling) {
  Parameters& parameters = state_.parameters;
  draw_trades(problem_, random_, parameters);
  if (handling.draws_scales) {
    draw_tightness(problem_, parameters.weights, parameters.scales, random_, tightness_);
    draw_scales(problem_.prior, group_sizes_, parameters.weights, tightness_, random_,
                parameters.scales);
  }
  parameters.likelihood.restraint = handling.restraint;
  if (handling.moves_scales) {
    draw_spreads(problem_, posterior_.exact_engine(), random_, parameters, outputs_);
  }
  completions_.draw(parameters, random_, outputs_);
  draw_parameters(problem_, posterior_.exact_engine(), outputs_, handling.restraint > 0, random_,
                  parameters.likelihood);
  understate_noise(problem_, handling.cooling, parameters.likelihood);

  posterior_.begin_move(parameters, tightness_, state_.metric.emphasis, state_.precision, random_,
                        particle_.position);
  sizes_ = step_sizes_.find(state_.metric, tightness_, parameters.likelihood, steps,
                            jitter(random_), handling.moves_scales ? 1 : 0);
  const std::vector<int>& places = posterior_.places();
  for (std::size_t i = 0; i < places.size(); ++i) particle_.momentum[i] = momenta_[places[i]];
  // A warm-up that tunes to the acceptance rate needs its rejections spread out.
  const double slice_step = handling.most_persistence < 1 ? 2 * random_.uniform() : kSliceStep;
  refresh(std::min(persistence(steps), handling.most_persistence), slice_step, random_, particle_);

  const double energy = posterior_.energy(particle_.position, outputs_);
  const Move move = dynamics_.move(posterior_, energy, sizes_, steps, particle_);
  for (std::size_t i = 0; i < places.size(); ++i) momenta_[places[i]] = particle_.momentum[i];
  if (move.accepted) {
    posterior_.end_move(particle_.position, parameters);
    outputs_ = posterior_.outputs();
  }
  return move;
}

// Momentum should last while the weights cross their prior, which is what the slowest directions
// of a network's posterior do. A model with no hidden layer has no such directions.
double Chain::persistence(const int steps) const {
  if (problem_.architecture.hidden_layers() == 0) return 0;
  // A sample of the free weights is enough for their geometric mean.
  const std::size_t weights = posterior_.first_following() - problem_.data.intercepts;
  const std::size_t count = std::min(weights, kPersistenceSample);
  double log_size = 0;
  for (std::size_t j = 0; j < count; ++j) log_size += std::log(sizes_[j * weights / count]);
  const double travel = steps * std::exp(log_size / count);
  return std::min(kMostPersistence, std::exp(-travel * kFriction));
}

void Chain::learn_metric(const double rate) {
  step_sizes_.learn(posterior_.mean_squared_derivatives(), rate, state_.metric);
}

double Chain::rounding_error() {
  Vector rough(posterior_.size());
  Vector exact(posterior_.size());
  posterior_.use(Precision::kSingle);
  posterior_.gradient(particle_.position, rough);
  posterior_.use(Precision::kDouble);
  posterior_.gradient(particle_.position, exact);
  double error = 0;
  double kick = 0;
  for (std::size_t i = 0; i < sizes_.size(); ++i) {
    error += std::pow(sizes_[i] * (rough[i] - exact[i]), 2);
    kick += std::pow(sizes_[i] * exact[i], 2);
  }
  return std::sqrt(error / kick);
}

double Chain::log_likelihood() {
  const Likelihood& likelihood = state_.parameters.likelihood;
  return likelihood.log_normaliser(problem_.data) +
         likelihood.rules().output_penalty(problem_.data, likelihood.constants, outputs_) -
         posterior_.exact_engine().error_of(outputs_.data(), likelihood);
}

void Chain::keep(Archive& archive) {
  archive(particle_.slice, tightness_, momenta_, outputs_);
  posterior_.keep(archive);
}

}  // namespace bayesmlp
