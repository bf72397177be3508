#include "inference/sampling/warmup.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/optimising/penalised_error.h"
#include "inference/sampling/arrival.h"
#include "inference/sampling/tuning.h"

namespace bayesmlp {

using namespace sampling;

namespace {

// The mean curvature of a row's error in its first output; for Gaussian noise, its precision.
double typical_information(const Problem& problem, const Parameters& parameters) {
  if (const auto own = parameters.likelihood.rules().noise_precision) {
    return own(parameters.likelihood.parameters);
  }
  Problem sample = problem;
  sample.data = problem.data.slice(0, std::min(problem.data.rows, kInformationRows));
  const int outputs = problem.architecture.outputs();
  Matrix curvatures(sample.data.rows, outputs * outputs);
  sample.curvature_engine()->output_curvatures(parameters.weights.data(), parameters.likelihood,
                                               Curvature::kExpected, curvatures.view());
  return std::accumulate(curvatures.column(0), curvatures.column(1), 0.0) /
         std::max(sample.data.total_weight(), 1.0);
}

// Narrow networks mix worse and cost less, so they get more steps. So do precise data, whose steps
// are short, if they are not large as well.
int steps_for(const Problem& problem, const Parameters& parameters) {
  const Architecture& architecture = problem.architecture;
  int units = 0;
  for (int l = 0; l < architecture.hidden_layers(); ++l) units += architecture.layers()[l].units;
  const double usual = architecture.hidden_layers() == 0
                           ? kUsualSteps
                           : std::clamp(kUnitSteps / units, kUsualSteps, kNarrowSteps);
  const double gradient_cost = static_cast<double>(problem.data.rows) * architecture.size();
  const double most = std::clamp(kExtraStepsBudget / gradient_cost, 1.0, kMostExtraSteps);
  const double wanted =
      most > 1 ? std::sqrt(typical_information(problem, parameters) / kUsualInformation) : 1;
  const double shaped =
      parameters.likelihood.rules().noise_precision != nullptr ? kShapedNoiseSteps : 1;
  return static_cast<int>(shaped * usual * (wanted > 1 ? std::min(wanted, most) : 1));
}

// Chains cross to a fit of the fine structure only rarely, but coming back is easy.
double cooling(const Problem& problem, const Likelihood& likelihood, const double stage) {
  const auto own = likelihood.rules().noise_precision;
  for (int k = 0; k < problem.architecture.outputs(); ++k) {
    const double precision =
        own != nullptr ? own(likelihood.parameters) : likelihood.information(problem.data, k);
    if (precision <= kPreciseInformation) return 1;
  }
  return 1 + (kFirstCooling - 1) * std::max(0.0, 1 - stage / kCooledUntil);
}

// Sets the intercepts to their mode without the network. Otherwise it would take up the groups'
// differences first, through any input that is constant within them, and be slow to give them back.
void start_intercepts(const Problem& problem, Parameters& start) {
  Problem alone = problem;
  alone.architecture =
      Architecture(0, {}, problem.architecture.outputs(), problem.architecture.activation(), false);
  const int biases = alone.architecture.size();
  const int first = problem.architecture.size();
  const Vector precisions = problem.prior.weight_precisions(start.scales);
  Vector penalties(biases, 1);
  penalties.insert(penalties.end(), precisions.begin() + first, precisions.end());
  PenalisedError error(alone, Precision::kDouble);
  error.set(start.likelihood, penalties);
  Vector weights(alone.size());
  minimise(error, {Optimiser::kLbfgs, kLinearStartIterations}, weights);
  std::copy(weights.begin() + biases, weights.end(), start.weights.begin() + first);
}

Parameters random_start(const Problem& problem, Random& random) {
  Scales scales = problem.prior.start;
  for (std::size_t g = 0; g < scales.precisions.size(); ++g) {
    if (problem.prior.shapes[g] > 0) {
      scales.precisions[g] /= std::pow(kStartingRoughness, 2);
    }
  }
  Parameters start{problem.prior.weight_precisions(scales), scales, problem.likelihood};
  const std::size_t first_output = problem.architecture.layers().back().first;
  for (std::size_t i = 0; i < start.weights.size(); ++i) {
    start.weights[i] = (i < first_output ? 1 : kStartingOutputShare) * random.normal() /
                       std::sqrt(start.weights[i]);
  }
  if (problem.architecture.hidden_layers() == 0) {
    PenalisedError error(problem, Precision::kDouble);
    error.set(start.likelihood, problem.prior.weight_precisions(scales));
    minimise(error, {Optimiser::kLbfgs, kLinearStartIterations}, start.weights);
  } else if (problem.data.intercepts > 0) {
    start_intercepts(problem, start);
  }
  return start;
}

// The moves of a warm-up, and the tuning between them.
class Tuner {
 public:
  Tuner(const Problem& problem, const int steps, ChainState& state, Random& random)
      : problem_(problem), steps_(steps), state_(state), chain_(problem, state, random) {}

  // One draw's work, at a `stage` from zero to one. Returns the log-likelihood.
  double draw(const double stage) {
    state_.steps = steps_ > 0 ? steps_ : steps_for(problem_, state_.parameters);
    if (draws_ == 0 || (draws_ % kDrawsPerEmphasis == 0 && stage < kMetricFixedFrom))
      learn_emphasis();
    const int moves = moves_for(state_);
    for (int m = 0; m < moves; ++m) move(state_.steps / moves, stage);
    if (++draws_ % kDrawsPerRoundingCheck == 0 && !(chain_.rounding_error() < kTolerableRounding)) {
      state_.precision = Precision::kDouble;
    }
    return chain_.log_likelihood();
  }

  void finish() { state_.metric.log_factor = late_factors_ / late_moves_; }

 private:
  void move(const int steps, const double stage) {
    const Handling handling{
        stage > kScalesDrawnFrom, stage > kScalesMoveFrom,
        cooling(problem_, state_.parameters.likelihood, stage), kWarmupPersistence,
        kFirstRestraint * std::pow(std::max(0.0, 1 - stage / kRestrainedUntil), 2)};
    const Move move = chain_.advance(steps, handling);
    const bool early = ++moves_ <= kEarlyMoves;
    if (move.accepted && stage < kMetricFixedFrom) {
      chain_.learn_metric(early ? kEarlyMetricRate : kLateMetricRate);
    }
    double& log_factor = state_.metric.log_factor;
    log_factor += (early ? kEarlyGain : kLateGain) * (move.probability - kTargetAcceptance);
    // Until a first move succeeds, the guess may be out by orders of magnitude.
    if (move.probability == 0 && early) log_factor -= 1;
    if (stage >= kMetricFixedFrom) {
      late_factors_ += log_factor;
      ++late_moves_;
    }
  }

  void learn_emphasis() {
    if (state_.metric.held == 0) return;
    Emphasis found =
        measure_emphasis(problem_, state_.parameters.weights, state_.parameters.likelihood);
    const Vector& before = state_.metric.emphasis.rows;
    for (std::size_t i = 0; i < before.size(); ++i) {
      found.rows[i] = before[i] + kEmphasisRate * (found.rows[i] - before[i]);
    }
    state_.metric.emphasis = std::move(found);
  }

  const Problem& problem_;
  const int steps_;
  ChainState& state_;
  Chain chain_;
  int draws_ = 0;
  int moves_ = 0;
  int late_moves_ = 0;
  double late_factors_ = 0;
};

}  // namespace

ChainState warm_up(const Problem& problem, const WarmupPlan& plan, const double share,
                   Random& random, int& draws) {
  ChainState state{random_start(problem, random), first_metric(problem, plan.held)};
  if (problem.gaps.count > 0) state.completions.resize(problem.data.rows);
  Tuner tuner(problem, plan.steps, state, random);
  Arrival arrival(problem.prior);
  draws = 0;
  const auto advance = [&](const double stage) {
    const double log_likelihood = tuner.draw(stage);
    if (plan.most > plan.least) arrival.record(log_likelihood, state.parameters.scales);
    report_progress(share * ++draws / plan.most);
  };
  const auto stage_of = [&](const int draw) { return static_cast<double>(draw) / plan.least; };

  while (stage_of(draws + 1) < kMetricFixedFrom) advance(stage_of(draws + 1));
  const int staged = draws;
  const int limit = staged + plan.most - plan.least;
  while (draws < limit && !arrival.settled()) {
    const int until = std::min(limit, static_cast<int>(std::ceil(kWarmupGrowth * draws)));
    while (draws < until) advance(stage_of(staged));
  }
  for (int draw = staged + 1; draw <= plan.least; ++draw) advance(stage_of(draw));
  tuner.finish();
  return state;
}

}  // namespace bayesmlp
