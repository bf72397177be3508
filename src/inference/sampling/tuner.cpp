#include "inference/sampling/tuner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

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
// are short, if they are not large as well. Very many rows get fewer.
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
  const double many_rows = std::pow(std::min(kFullStepsRows / problem.data.rows, 1.0), 1.5);
  const double extra = wanted > 1 ? std::min(wanted, most) : 1;
  return std::max(kFewestSteps, static_cast<int>(shaped * usual * many_rows * extra));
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

}  // namespace

double Tuner::draw(const double stage) {
  state_.steps = steps_ > 0 ? steps_ : steps_for(problem_, state_.parameters);
  if (draws_ == 0 || (draws_ % kDrawsPerEmphasis == 0 && stage < kMetricFixedFrom)) {
    learn_emphasis();
  }
  const int moves = moves_for(state_);
  for (int m = 0; m < moves; ++m) move(state_.steps / moves, stage);
  if (++draws_ % kDrawsPerRoundingCheck == 0 && !(chain_.rounding_error() < kTolerableRounding)) {
    state_.precision = Precision::kDouble;
  }
  return chain_.log_likelihood();
}

void Tuner::move(const int steps, const double stage) {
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

void Tuner::learn_emphasis() {
  if (state_.metric.held == 0) return;
  Emphasis found =
      measure_emphasis(problem_, state_.parameters.weights, state_.parameters.likelihood);
  const Vector& before = state_.metric.emphasis.rows;
  for (std::size_t i = 0; i < before.size(); ++i) {
    found.rows[i] = before[i] + kEmphasisRate * (found.rows[i] - before[i]);
  }
  state_.metric.emphasis = std::move(found);
}

}  // namespace bayesmlp
