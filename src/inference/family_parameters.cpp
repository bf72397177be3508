#include "inference/family_parameters.h"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <limits>
#include <optional>

#include "inference/moving_parameters.h"
#include "inference/slice.h"

// Each parameter is handled as the logarithm of its excess over its least value.

namespace bayesmlp {
namespace {

// About the width of the parameters' priors.
constexpr double kParameterSlice = 3;

// How far one estimate may move. The outputs change between estimates, so further is wasted.
constexpr double kEstimateReach = 3;
constexpr double kLeastReach = kEstimateReach / 64;
constexpr int kEstimateBits = 22;  // just finer than the changes at which re-estimation stops

constexpr int kMarginalRounds = 3;

// The log density of one parameter given the rest, with the error averaged over sets of outputs.
class Conditional {
 public:
  Conditional(const Problem& problem, Engine& engine, const std::vector<const Vector*>& outputs,
              const std::size_t index, Likelihood& likelihood)
      : data_(problem.data),
        engine_(engine),
        outputs_(outputs),
        prior_(problem.parameter_priors[index]),
        moving_(problem),
        likelihood_(likelihood),
        parameter_(likelihood.parameters[index]) {}

  double position() const { return std::log(parameter_ - prior_.least); }

  double log_prior(const double position) const {
    return prior_.moves ? -moving_.prior_energy(likelihood_)
                        : prior_.shape * position - prior_.rate * std::exp(position);
  }

  // Also moves the parameter there. Minus infinity where the density cannot be worked out.
  double at(const double position) {
    parameter_ = prior_.least + std::exp(position);
    double total = likelihood_.log_normaliser(data_) + log_prior(position);
    for (const Vector* const values : outputs_) {
      total -= engine_.error_of(values->data(), likelihood_) / outputs_.size();
    }
    const bool usable = std::isfinite(total) && parameter_ > prior_.least;
    return usable ? total : -std::numeric_limits<double>::infinity();
  }

 private:
  const Data& data_;
  Engine& engine_;
  const std::vector<const Vector*> outputs_;
  const ParameterPrior& prior_;
  const MovingParameters moving_;
  Likelihood& likelihood_;
  double& parameter_;
};

// The search keeps to the nearest peak, since far from it the density has lower ones.
void maximise(Conditional density) {
  const double start = density.position();
  const auto loss = [&](const double position) { return std::min(-density.at(position), 1e300); };
  const double before = loss(start);
  double reach = kLeastReach;
  while (reach < kEstimateReach && std::min(loss(start - reach), loss(start + reach)) <= before) {
    reach *= 4;
  }
  const auto best =
      boost::math::tools::brent_find_minima(loss, start - reach, start + reach, kEstimateBits);
  density.at(best.second < before ? best.first : start);
}

// An EM step, with the outputs a standard deviation above and below their values. Taken as known,
// the rows that a network has fitted exactly would draw the noise towards zero.
void maximise_expected(const Problem& problem, const Vector& outputs, const Vector& variances,
                       Likelihood& likelihood) {
  Vector above = outputs;
  Vector below = outputs;
  for (std::size_t i = 0; i < variances.size(); ++i) {
    const double deviation = std::sqrt(std::max(variances[i], 0.0));
    above[i] += deviation;
    below[i] -= deviation;
  }
  std::vector<const Vector*> points{&above};
  if (!variances.empty()) points.push_back(&below);
  const auto engine = problem.engine();
  for (std::size_t j = 0; j < likelihood.parameters.size(); ++j) {
    if (problem.parameter_priors[j].learned()) maximise({problem, *engine, points, j, likelihood});
  }
}

}  // namespace

bool learns_parameters(const Problem& problem) {
  return std::any_of(problem.parameter_priors.begin(), problem.parameter_priors.end(),
                     [](const ParameterPrior& prior) { return prior.learned(); });
}

void draw_parameters(const Problem& problem, Engine& engine, const Vector& outputs,
                     const double waiters_share, Random& random, Likelihood& likelihood) {
  if (const FamilyRules::Draw own = likelihood.rules().draw) {
    return own({problem.data, outputs, problem.parameter_priors}, random, likelihood.parameters);
  }
  // Each density is a pass over the rows, so a slice is not stepped out, and starts from the
  // last's.
  std::optional<double> reached;
  for (std::size_t j = 0; j < likelihood.parameters.size(); ++j) {
    const ParameterPrior& prior = problem.parameter_priors[j];
    if (!prior.learned() || prior.moves) continue;
    if (prior.waits && random.uniform() >= waiters_share) continue;
    Conditional density(problem, engine, {&outputs}, j, likelihood);
    const double start = density.position();
    const double level = (reached ? *reached + density.log_prior(start) : density.at(start)) +
                         std::log1p(-random.uniform());
    if (!std::isfinite(level)) continue;
    const double low = start - kParameterSlice * random.uniform();
    reached = shrink_slice([&](const double at) { return density.at(at); }, start, level, low,
                           low + kParameterSlice, random);
    *reached -= density.log_prior(density.position());
  }
}

double estimate_parameters(const Problem& problem, const Vector& outputs,
                           const Uncertainty& uncertainty, Likelihood& likelihood) {
  const Vector before = likelihood.parameters;
  if (const FamilyRules::Estimate own = likelihood.rules().estimate) {
    own({problem.data, outputs, problem.parameter_priors}, uncertainty, likelihood.parameters);
  } else {
    maximise_expected(problem, outputs, uncertainty.variances(), likelihood);
  }
  double largest = 0;
  for (std::size_t j = 0; j < before.size(); ++j) {
    largest = std::max(largest, std::abs(std::log(likelihood.parameters[j] / before[j])));
  }
  return largest;
}

void fit_marginal(const Problem& problem, Likelihood& likelihood) {
  const auto moves = [](const ParameterPrior& prior) { return prior.moves && prior.learned(); };
  const auto& priors = problem.parameter_priors;
  if (std::none_of(priors.begin(), priors.end(), moves)) return;
  const Vector outputs = problem.outputs(Vector(problem.size()));
  Likelihood marginal = likelihood;
  for (int round = 0; round < kMarginalRounds; ++round) {
    estimate_parameters(problem, outputs, {}, marginal);
  }
  for (std::size_t j = 0; j < priors.size(); ++j) {
    if (moves(priors[j])) likelihood.parameters[j] = marginal.parameters[j];
  }
}

void understate_noise(const Problem& problem, const double factor, Likelihood& likelihood) {
  for (std::size_t j = 0; j < likelihood.parameters.size(); ++j) {
    const ParameterPrior& prior = problem.parameter_priors[j];
    if (prior.learned()) likelihood.parameters[j] *= std::pow(factor, prior.sharpening);
  }
}

}  // namespace bayesmlp
