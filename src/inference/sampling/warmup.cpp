#include "inference/sampling/warmup.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/optimising/penalised_error.h"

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
  const int units = architecture.layers().back().inputs;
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
      scales.precisions[g] /= kStartingRoughness * kStartingRoughness;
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

}  // namespace

ChainState warm_up(const Problem& problem, const int draws, const int steps, const double share,
                   Random& random) {
  ChainState state{random_start(problem, random), StepSizes(problem, {}).first_guess()};
  if (problem.gaps.count > 0) state.completions.resize(problem.data.rows);
  Chain chain(problem, state, random);
  double& log_factor = state.metric.log_factor;
  double late_factors = 0;
  int late_moves = 0;
  int moves_made = 0;
  for (int draw = 0; draw < draws; ++draw) {
    const double stage = (draw + 1.0) / draws;
    state.steps = steps > 0 ? steps : steps_for(problem, state.parameters);
    const int moves = Chain::moves_for(state.steps);
    for (int m = 0; m < moves; ++m) {
      const Handling handling{
          stage > kScalesDrawnFrom, stage > kScalesMoveFrom,
          cooling(problem, state.parameters.likelihood, stage), kWarmupPersistence,
          kFirstRestraint * std::pow(std::max(0.0, 1 - stage / kRestrainedUntil), 2)};
      const Move move = chain.advance(state.steps / moves, handling);
      const bool early = ++moves_made <= kEarlyMoves;
      if (move.accepted && stage < kMetricFixedFrom) {
        chain.learn_metric(early ? kEarlyMetricRate : kLateMetricRate);
      }
      const double gain = early ? kEarlyGain : kLateGain;
      log_factor += gain * (move.probability - kTargetAcceptance);
      // Until a first move succeeds, the guess may be out by orders of magnitude.
      if (move.probability == 0 && early) log_factor -= 1;
      if (stage >= kMetricFixedFrom) {
        late_factors += log_factor;
        ++late_moves;
      }
    }
    if ((draw + 1) % kDrawsPerRoundingCheck == 0 &&
        !(chain.rounding_error() < kTolerableRounding)) {
      state.precision = Precision::kDouble;
    }
    report_progress(share * stage);
  }
  log_factor = late_factors / late_moves;
  return state;
}

}  // namespace bayesmlp
