#include "inference/warmup.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/penalised_error.h"

namespace bayesmlp {
namespace {

constexpr double kTargetAcceptance = 0.85;
constexpr double kTolerableRounding = 0.01;
constexpr double kStartingRoughness = 3;
constexpr int kLinearStartIterations = 100;
constexpr double kPrecise = 200;  // a noise precision

// A chain that starts far away has much energy to lose.
constexpr double kMostPersistence = 0.9;

// Stages, as shares of the warm-up. The scales wait until the weights have met the data, or they
// would shrink around a network that fits nothing.
constexpr double kScalesDrawnFrom = 0.1;
constexpr double kScalesMoveFrom = 0.3;
constexpr double kCooledUntil = 0.5;
constexpr double kMetricFixedFrom = 0.7;

// The least precise output's noise precision; 1 for families without noise.
double noise_precision(const Likelihood& likelihood) {
  const Vector& precisions = likelihood.noise_precisions;
  return precisions.empty() ? 1 : *std::min_element(precisions.begin(), precisions.end());
}

// The mean curvature of a row's error in its first output; for Gaussian noise, its precision.
double typical_information(const Problem& problem, const Parameters& parameters) {
  Problem sample = problem;
  sample.data = problem.data.slice(0, std::min(problem.data.rows, 2000));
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
  const double usual = architecture.hidden_layers() == 0 ? 48 : std::clamp(7200 / units, 48, 144);
  const double gradient_cost = static_cast<double>(problem.data.rows) * architecture.size();
  const double most = std::clamp(6e6 / gradient_cost, 1.0, 6.0);
  const double wanted = most > 1 ? std::sqrt(typical_information(problem, parameters) / 100) : 1;
  return static_cast<int>(usual * (wanted > 1 ? std::min(wanted, most) : 1));
}

// Precise data often have fine structure that a smooth fit takes for noise, and chains cross to it
// only rarely. Understating the noise for a while drives them over; coming back is easy.
double cooling(const Problem& problem, const Likelihood& likelihood, const double stage) {
  const bool precise = problem.noise_prior.shape > 0 && !likelihood.is_student() &&
                       noise_precision(likelihood) > kPrecise;
  return precise ? 1 + 2 * std::max(0.0, 1 - stage / kCooledUntil) : 1;
}

// Learned scales start large. A chain that starts smooth can settle on a linear fit and stay there.
Parameters random_start(const Problem& problem, Random& random) {
  Scales scales = problem.prior.start;
  for (std::size_t g = 0; g < scales.precisions.size(); ++g) {
    if (problem.prior.shapes[g] > 0) {
      scales.precisions[g] /= kStartingRoughness * kStartingRoughness;
    }
  }
  Parameters start{problem.prior.weight_precisions(scales), scales, problem.likelihood};
  // Small output weights keep the first predictions, and so the first energy, moderate.
  const std::size_t first_output = problem.architecture.layers().back().first;
  for (std::size_t i = 0; i < start.weights.size(); ++i) {
    start.weights[i] = (i < first_output ? 1 : 0.1) * random.normal() / std::sqrt(start.weights[i]);
  }
  // A linear model has one mode, which a chain from a vague prior can take all of warm-up to reach.
  if (problem.architecture.hidden_layers() == 0) {
    PenalisedError error(problem, Precision::kDouble);
    error.set(start.likelihood, problem.prior.weight_precisions(scales));
    minimise(error, {Optimiser::kLbfgs, kLinearStartIterations}, start.weights);
  }
  return start;
}

}  // namespace

ChainState warm_up(const Problem& problem, const int draws, const int steps, const double share,
                   Random& random) {
  ChainState state{random_start(problem, random), StepSizes(problem, {}).first_guess()};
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
      const Handling handling{stage > kScalesDrawnFrom, stage > kScalesMoveFrom,
                              cooling(problem, state.parameters.likelihood, stage),
                              kMostPersistence};
      const Move move = chain.advance(state.steps / moves, handling);
      const bool early = ++moves_made <= 20;
      if (move.accepted && stage < kMetricFixedFrom) chain.learn_metric(early ? 0.3 : 0.08);
      const double gain = early ? 0.6 : 0.15;
      log_factor += gain * (move.probability - kTargetAcceptance);
      // Until a first move succeeds, the guess may be out by orders of magnitude.
      if (move.probability == 0 && early) log_factor -= 1;
      if (stage >= kMetricFixedFrom) {
        late_factors += log_factor;
        ++late_moves;
      }
    }
    if (draw % 10 == 9 && !(chain.rounding_error() < kTolerableRounding)) {
      state.precision = Precision::kDouble;
    }
    report_progress(share * stage);
  }
  log_factor = late_factors / late_moves;
  return state;
}

}  // namespace bayesmlp
