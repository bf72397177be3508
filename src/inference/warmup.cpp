#include "inference/warmup.h"

#include <algorithm>
#include <cmath>

#include "inference/knob.h"

namespace bayesmlp {
namespace {

#define kTargetAcceptance knob("acc", 0.88)
constexpr double kTolerableRounding = 0.1;

// Stages, as shares of the warm-up. The scales wait until the weights have met the data, or they
// would shrink around a network that fits nothing.
#define kScalesDrawnFrom knob("hold", 0.15)
#define kScalesMoveFrom knob("holdk", 0.3)
#define kCooledUntil knob("coolto", 0.5)
constexpr double kMetricFixedFrom = 0.7;

// The least precise output's noise precision; 1 for families without noise.
double noise_precision(const Likelihood& likelihood) {
  const Vector& precisions = likelihood.noise_precisions;
  return precisions.empty() ? 1 : *std::min_element(precisions.begin(), precisions.end());
}

// Steps shrink with the noise, so precise data get more of them, if they are not large as well.
int steps_for(const Problem& problem, const Likelihood& likelihood) {
  const double kUsualSteps = knob("usual", 72);
  const double gradient_cost = static_cast<double>(problem.data.rows) * problem.architecture.size();
  const double most = std::clamp(4e6 / gradient_cost, 1.0, knob("most", 5.0));
  const double wanted = std::sqrt(noise_precision(likelihood) / 100);
  return static_cast<int>(kUsualSteps * std::clamp(wanted, 1.0, most));
}

// Precise data often have fine structure that a smooth fit takes for noise, and chains cross to it
// only rarely. Understating the noise for a while drives them over; coming back is easy.
double cooling(const Problem& problem, const Likelihood& likelihood, const double stage) {
  const bool precise = problem.noise_prior.shape > 0 && noise_precision(likelihood) > knob("gate", 200);
  return precise ? 1 + knob("over", 2) * std::max(0.0, 1 - stage / kCooledUntil) : 1;
}

// Learned scales start large. A chain that starts smooth can settle on a linear fit and stay there.
Parameters random_start(const Problem& problem, Random& random) {
  Scales scales = problem.prior.start;
  for (std::size_t g = 0; g < scales.precisions.size(); ++g) {
    if (problem.prior.shapes[g] > 0) scales.precisions[g] /= std::pow(knob("big", 1), 2);
  }
  Parameters start{problem.prior.weight_precisions(scales), scales, problem.likelihood};
  for (double& weight : start.weights) weight = knob("init", 1) * random.normal() / std::sqrt(weight);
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
    state.steps = steps > 0 ? steps : steps_for(problem, state.parameters.likelihood);
    const int moves = Chain::moves_for(state.steps);
    for (int m = 0; m < moves; ++m) {
      const Handling handling{stage > kScalesDrawnFrom, stage > kScalesMoveFrom,
                              cooling(problem, state.parameters.likelihood, stage), knob("wpers", 0.9)};
      const Move move = chain.advance(state.steps / moves, handling);
      const bool early = ++moves_made <= 20;
      if (move.accepted && stage < kMetricFixedFrom) chain.learn_metric(early ? 0.3 : 0.08);
      const double gain = early ? 0.6 : knob("gain", 0.15);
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
