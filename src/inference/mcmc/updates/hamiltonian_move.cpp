#include "inference/mcmc/updates/hamiltonian_move.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/mcmc/tuning.h"

namespace bayesmlp {

using namespace sampling;

namespace {

// The mean curvature of a row's error in its first output; for Gaussian noise, its precision.
double typical_information(const Problem& problem, const Parameters& parameters) {
  if (const auto own = parameters.likelihood.rules().noise_precision) {
    return own(parameters.likelihood.parameters);
  }
  return measure_row_weights(problem, parameters.weights, parameters.likelihood).outputs[0] *
         parameters.likelihood.information(problem.data, 0);
}

}  // namespace

HamiltonianMove::HamiltonianMove(ChainState& state, const MovePlan& plan)
    : Update(state),
      plan_(plan),
      posterior_(state, plan.held),
      step_sizes_(state.problem, posterior_, plan.held > 0),
      dynamics_(posterior_.size()),
      particle_{Vector(posterior_.size()), Vector(posterior_.size())},
      momenta_(posterior_.places().back() + 1),
      steps_(plan.steps) {
  for (double& momentum : momenta_) momentum = state.random.normal();
  particle_.slice = 2 * state.random.uniform() - 1;
}

// Narrow networks mix worse and cost less, so they get more steps. So do precise data, whose steps
// are short, if they are not large as well. Very many rows get fewer.
int HamiltonianMove::choose_steps() const {
  const Problem& problem = state_.problem;
  const Architecture& architecture = problem.architecture;
  int units = 0;
  for (int l = 0; l < architecture.hidden_layers(); ++l) units += architecture.layers()[l].units;
  // So do linear models whose terms have several scales, which compete.
  const Prior& prior = problem.prior;
  const auto first = problem.data.terms->size() > 0
                         ? prior.shapes.begin() + prior.block[architecture.size()]
                         : prior.shapes.end();
  const auto learned = [](const double shape) { return shape > 0; };
  const int linear =
      std::count_if(first, prior.shapes.end(), learned) > 1 ? kNarrowSteps : kUsualSteps;
  const double usual =
      units == 0 ? linear : std::clamp(kUnitSteps / units, kUsualSteps, kNarrowSteps);
  const double gradient_cost = static_cast<double>(problem.data.rows) * architecture.size();
  const double most = std::clamp(kExtraStepsBudget / gradient_cost, 1.0, kMostExtraSteps);
  const double wanted =
      most > 1 ? std::sqrt(typical_information(problem, state_.parameters) / kUsualInformation) : 1;
  const double many_rows = std::pow(std::min(kFullStepsRows / problem.data.rows, 1.0), 1.5);
  const double extra = wanted > 1 ? std::min(wanted, most) : 1;
  return std::max(kFewestSteps, static_cast<int>(usual * many_rows * extra));
}

// A draw's steps are split into short moves, so that Gibbs steps come often.
int HamiltonianMove::begin_draw(const double stage) {
  if (plan_.steps == 0 && (stage < kSampling || steps_ == 0)) steps_ = choose_steps();
  const bool has_weights = static_cast<int>(row_weights_.rows.size()) == state_.problem.data.rows;
  if (plan_.held > 0 && (stage < kMetricFixedFrom || !has_weights)) learn_row_weights();
  moves_ = 1 + (steps_ - 1) / (plan_.held > 0 ? kMostStepsPerHeldMove : kMostStepsPerMove);
  checks_rounding_ = single_precision_ && stage >= kMetricFixedFrom && stage < kSampling;
  statistics_ = {};
  return moves_;
}

void HamiltonianMove::learn_row_weights() {
  RowWeights found =
      measure_row_weights(state_.problem, state_.parameters.weights, state_.parameters.likelihood);
  for (std::size_t i = 0; i < found.rows.size() && found.rows.size() == row_weights_.rows.size();
       ++i) {
    found.rows[i] += (1 - 1 / std::sqrt(1 + tuned_moves_)) * (row_weights_.rows[i] - found.rows[i]);
  }
  row_weights_ = std::move(found);
}

void HamiltonianMove::apply(const double stage) {
  Random& random = state_.random;
  const bool warming = stage < kSampling;
  posterior_.begin_move(row_weights_, single_precision_ ? Precision::kSingle : Precision::kDouble,
                        particle_.position);
  const double jitter = std::exp(-kJitter * std::pow(random.uniform(), 3));
  const Vector& sizes = step_sizes_.find(state_, steps_ / moves_, jitter, stage > kScalesMoveFrom);
  const std::vector<int>& places = posterior_.places();
  for (std::size_t i = 0; i < places.size(); ++i) particle_.momentum[i] = momenta_[places[i]];
  // A warm-up that tunes to the acceptance rate needs its rejections to come evenly.
  refresh(std::min(persistence(sizes), warming ? kWarmupPersistence : kMostPersistence),
          warming ? 2 * random.uniform() : kSliceStep, random, particle_);

  const double energy = posterior_.energy(particle_.position, state_.outputs);
  const Move move = dynamics_.move(posterior_, energy, sizes, steps_ / moves_, particle_);
  for (std::size_t i = 0; i < places.size(); ++i) momenta_[places[i]] = particle_.momentum[i];
  if (move.accepted) {
    posterior_.end_move(particle_.position);
  } else {
    // Other updates' sums round differently, and a restored chain would not repeat that.
    state_.evaluate(state_.parameters.weights, state_.outputs);
  }

  statistics_.acceptance += move.accepted ? 1.0 / moves_ : 0;
  statistics_.energy = move.energy;
  if (std::abs(move.error) > std::abs(statistics_.energy_error)) {
    statistics_.energy_error = move.error;
  }
  if (warming) adapt(move, stage);
  if (std::exchange(checks_rounding_, false)) {
    single_precision_ = rounding_error(sizes) < kTolerableRounding;
  }
}

// Stochastic approximation, with a gain that falls as the root of the moves (Robbins and Monro
// 1951).
void HamiltonianMove::adapt(const Move& move, const double stage) {
  const double probability = std::min(1.0, std::exp(-move.error));
  const double gain = std::min(1.0, kFirstGain / std::sqrt(++tuned_moves_));
  if (move.accepted && stage < kMetricFixedFrom) step_sizes_.learn(gain / 2);
  step_sizes_.log_factor += gain * (probability - kTargetAcceptance);
  // The first guess may be out by orders of magnitude.
  if (probability == 0 && gain == 1) step_sizes_.log_factor -= 1;
  if (stage >= kMetricFixedFrom) {
    late_factors_ += step_sizes_.log_factor;
    ++late_moves_;
  }
}

void HamiltonianMove::end_warmup() {
  step_sizes_.log_factor = late_factors_ / late_moves_;
  tuned_moves_ = late_moves_ = 0;
  late_factors_ = 0;
}

// Momentum should last while the weights cross their prior, which is what the slowest directions
// of a network's posterior do. A model with no hidden layer has no such directions.
double HamiltonianMove::persistence(const Vector& sizes) const {
  if (state_.problem.architecture.hidden_layers() == 0) return 0;
  double log_size = 0;
  int weights = 0;
  for (std::size_t i = 0; i < posterior_.first_following() - state_.problem.data.terms->size();
       ++i) {
    if (sizes[i] == 0) continue;
    log_size += std::log(sizes[i]);
    ++weights;
  }
  const int steps = steps_ / moves_;
  return std::exp(-kFriction * steps * std::exp(log_size / weights));
}

// Single precision's error in a step from here, as a share of the step's kick. The energy error
// would not do, since warm-up hides it by shortening the steps.
double HamiltonianMove::rounding_error(const Vector& sizes) {
  Vector rough(posterior_.size());
  Vector exact(posterior_.size());
  posterior_.gradient(particle_.position, rough);
  posterior_.use(Precision::kDouble);
  posterior_.gradient(particle_.position, exact);
  double error = 0;
  double kick = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    error += std::pow(sizes[i] * (rough[i] - exact[i]), 2);
    kick += std::pow(sizes[i] * exact[i], 2);
  }
  return std::sqrt(error / kick);
}

void HamiltonianMove::record(NamedVectors& draws) {
  draws["acceptance"].push_back(statistics_.acceptance);
  draws["energy_error"].push_back(statistics_.energy_error);
  draws["energy"].push_back(statistics_.energy);
  draws["step_size"].push_back(std::exp(step_sizes_.log_factor));
  draws["steps"].push_back(steps_ - steps_ % moves_);
}

void HamiltonianMove::keep(Archive& archive) {
  archive("steps", steps_);
  archive("single_precision", single_precision_);
  archive("momenta", momenta_);
  archive("slice", particle_.slice);
  archive("tuned_moves", tuned_moves_);
  archive("late_moves", late_moves_);
  archive("late_factors", late_factors_);
  archive.any_length("row_weights", row_weights_.rows);
  row_weights_.outputs.resize(state_.problem.architecture.outputs(), 1);
  archive("output_weights", row_weights_.outputs);
  step_sizes_.keep(archive);
  posterior_.keep(archive);
}

}  // namespace bayesmlp
