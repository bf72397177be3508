#include "inference/mcmc/updates/hamiltonian_move.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/mcmc/tuning.h"
#include "model/hessian.h"

namespace bayesmlp {

using namespace sampling;

namespace {

// The mean curvature of a row's error in its first output; for Gaussian noise, its precision.
double typical_information(const Problem& problem, const Parameters& parameters) {
  if (const auto own = parameters.likelihood.rules().noise_precision) {
    return own(parameters.likelihood.parameters);
  }
  const Matrix each = output_information({problem, parameters.weights, parameters.likelihood});
  return std::accumulate(each.column(0), each.column(1), 0.0) / problem.data.total_weight();
}

}  // namespace

HamiltonianMove::HamiltonianMove(ChainState& state, const MovePlan& plan,
                                 std::unique_ptr<Geometry> geometry)
    : Update(state),
      plan_(plan),
      geometry_(std::move(geometry)),
      target_(geometry_->target()),
      log_factor_(geometry_->first_log_factor()),
      dynamics_(target_.size()),
      particle_{Vector(target_.size()), Vector(target_.size())},
      steps_(plan.steps) {
  for (double& momentum : particle_.momentum) momentum = state.random.normal();
  particle_.slice = 2 * state.random.uniform() - 1;
}

// Narrow networks mix worse and cost less, so in a run of fixed length they get more steps. So do
// precise data, whose steps are short, if they are not large as well. Very many rows get fewer.
int HamiltonianMove::choose_steps() const {
  const Problem& problem = state_.problem;
  const Architecture& architecture = problem.architecture;
  const double gradient_cost = static_cast<double>(problem.data.rows) * architecture.size();
  if (plan_.rotated) {
    return static_cast<int>(
        std::clamp<double>(kRotatedBudget / gradient_cost, kFewestRotatedSteps, kUsualSteps));
  }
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
  const int most_usual = plan_.open_ended ? kUsualSteps : kNarrowSteps;
  const double usual =
      units == 0 ? linear : std::clamp(kUnitSteps / units, kUsualSteps, most_usual);
  const double most = std::clamp(kExtraStepsBudget / gradient_cost, 1.0, kMostExtraSteps);
  const double wanted =
      most > 1 ? std::sqrt(typical_information(problem, state_.parameters) / kUsualInformation) : 1;
  const double many_rows = std::pow(std::min(kFullStepsRows / problem.data.rows, 1.0), 1.5);
  const double extra = wanted > 1 ? std::min(wanted, most) : 1;
  return std::max(kFewestSteps, static_cast<int>(usual * many_rows * extra));
}

// A draw's steps are split into short moves, so that Gibbs steps come often.
int HamiltonianMove::begin_draw(const double stage) {
  if (stage < plan_.handover()) return 1;
  if (plan_.steps == 0 && (stage < kSampling || steps_ == 0)) steps_ = choose_steps();
  const int steps = static_cast<int>(std::ceil(steps_ * (stage < kSampling ? 1 : plan_.pace)));
  moves_ = 1 + (steps - 1) / kMostStepsPerMove;
  move_steps_ = steps / moves_;
  // After a long descent the weights hardly move, and a check costs as much as a draw.
  checks_rounding_ = single_precision_ && stage >= kMetricFixedFrom && stage < kSampling &&
                     (!plan_.rotated || late_moves_ == 0);
  statistics_ = {};
  return moves_;
}

void HamiltonianMove::apply(const double stage) {
  if (stage < plan_.handover()) return;
  Random& random = state_.random;
  const bool warming = stage < kSampling;
  const double factor = std::exp(log_factor_ - kJitter * std::pow(random.uniform(), 3));
  const Vector& sizes =
      geometry_->begin_move(stage, single_precision_ ? Precision::kSingle : Precision::kDouble,
                            factor, particle_.position);
  // A warm-up that tunes to the acceptance rate needs its rejections to come evenly.
  refresh(std::min(persistence(sizes), warming ? kWarmupPersistence : kMostPersistence),
          warming ? 2 * random.uniform() : kSliceStep, random, particle_);

  const double energy = target_.known_energy(particle_.position, state_.outputs);
  const Move move = dynamics_.move(target_, energy, sizes, move_steps_, particle_);
  if (move.accepted) {
    target_.end_move(particle_.position);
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
  if (move.accepted && stage < kMetricFixedFrom) geometry_->learn(gain / 2);
  log_factor_ += gain * (probability - kTargetAcceptance);
  // The first guess may be out by orders of magnitude.
  if (probability == 0 && gain == 1) log_factor_ -= 1;
  if (stage >= kMetricFixedFrom) {
    late_factors_ += log_factor_;
    ++late_moves_;
  }
}

void HamiltonianMove::end_warmup() {
  log_factor_ = late_factors_ / late_moves_;
  tuned_moves_ = late_moves_ = 0;
  late_factors_ = 0;
}

// Momentum should last while the weights cross their prior, which is what the slowest directions
// of a network's posterior do. A model with no hidden layer has no such directions.
double HamiltonianMove::persistence(const Vector& sizes) const {
  if (state_.problem.architecture.hidden_layers() == 0) return 0;
  double log_size = 0;
  int weights = 0;
  for (std::size_t i = 0; i < target_.network_size(); ++i) {
    if (sizes[i] == 0) continue;
    log_size += std::log(sizes[i]);
    ++weights;
  }
  return std::exp(-kFriction * move_steps_ * std::exp(log_size / weights));
}

// Single precision's error in a step from here, as a share of the step's kick. The energy error
// would not do, since warm-up hides it by shortening the steps.
double HamiltonianMove::rounding_error(const Vector& sizes) {
  Vector rough(sizes.size());
  Vector exact(sizes.size());
  target_.gradient(particle_.position, rough);
  target_.use(Precision::kDouble);
  target_.gradient(particle_.position, exact);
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
  draws["step_size"].push_back(std::exp(log_factor_));
  draws["steps"].push_back(move_steps_ * moves_);
}

void HamiltonianMove::keep(Archive& archive) {
  archive("steps", steps_);
  archive("single_precision", single_precision_);
  archive("momenta", particle_.momentum);
  archive("slice", particle_.slice);
  archive("tuned_moves", tuned_moves_);
  archive("late_moves", late_moves_);
  archive("late_factors", late_factors_);
  archive("log_factor", log_factor_);
  geometry_->keep(archive);
}

}  // namespace bayesmlp
