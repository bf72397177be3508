#include "inference/moving_parameters.h"

#include <cmath>

namespace bayesmlp {

MovingParameters::MovingParameters(const Problem& problem)
    : derive_(problem.likelihood.rules().derive) {
  for (std::size_t j = 0; j < problem.parameter_priors.size(); ++j) {
    const ParameterPrior& prior = problem.parameter_priors[j];
    if (!prior.moves || !prior.learned()) continue;
    indices_.push_back(j);
    reaches_.push_back(prior.reach);
    shape_ = prior.shape + static_cast<double>(size()) / 2;
    rate_ = prior.rate;
  }
}

void MovingParameters::write_position(const Likelihood& likelihood, double* const position) const {
  for (std::size_t m = 0; m < size(); ++m) {
    position[m] = std::log(likelihood.parameters[indices_[m]]);
  }
}

void MovingParameters::read_position(const double* const position, Likelihood& likelihood) const {
  for (std::size_t m = 0; m < size(); ++m) {
    likelihood.parameters[indices_[m]] = std::exp(position[m]);
  }
}

double MovingParameters::squares(const Likelihood& likelihood) const {
  double total = 0;
  for (const std::size_t j : indices_) total += std::pow(std::log(likelihood.parameters[j]), 2);
  return total;
}

double MovingParameters::prior_energy(const Likelihood& likelihood) const {
  return shape_ * std::log(rate_ + squares(likelihood) / 2) + reach_energy(likelihood);
}

double MovingParameters::reach_energy(const Likelihood& likelihood) const {
  double total = 0;
  for (std::size_t m = 0; m < size(); ++m) {
    total += std::pow(std::log(likelihood.parameters[indices_[m]]) / reaches_[m], 4);
  }
  return total;
}

void MovingParameters::add_prior_gradient(const Likelihood& likelihood,
                                          double* const gradient) const {
  const double precision = shape_ / (rate_ + squares(likelihood) / 2);
  for (std::size_t m = 0; m < size(); ++m) {
    const double position = std::log(likelihood.parameters[indices_[m]]);
    gradient[m] += precision * position + 4 * std::pow(position / reaches_[m], 3) / reaches_[m];
  }
}

double MovingParameters::error_gradient(Engine& engine, const double* const weights,
                                        const Likelihood& likelihood, double* const by_weights,
                                        double* const by_logarithms) {
  if (size() == 0) return engine.gradient(weights, likelihood, by_weights);
  const double error = engine.gradient(weights, likelihood, by_weights, &by_derived_);
  carry_back(likelihood, by_logarithms);
  return error;
}

// The derived values are few and smooth, so differences carry the rows' derivatives back through
// them.
void MovingParameters::carry_back(const Likelihood& likelihood, double* const by_logarithms) {
  constexpr double kNudge = 1e-7;
  derive_(likelihood.constants, likelihood.parameters, derived_);
  for (std::size_t m = 0; m < size(); ++m) {
    nudged_ = likelihood.parameters;
    nudged_[indices_[m]] *= 1 + kNudge;
    derive_(likelihood.constants, nudged_, nudged_derived_);
    by_logarithms[m] = 0;
    for (std::size_t i = 0; i < derived_.size(); ++i) {
      by_logarithms[m] += by_derived_[i] * (nudged_derived_[i] - derived_[i]) / kNudge;
    }
  }
}

}  // namespace bayesmlp
