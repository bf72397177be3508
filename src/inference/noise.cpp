#include "inference/noise.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bayesmlp {
namespace {

// The log density of the noise precisions' logarithms and of log(df - 1), given the outputs.
double log_conditional(const Problem& problem, Engine& engine, const Vector& outputs,
                       const Likelihood& likelihood) {
  const NoisePrior& prior = problem.noise_prior;
  double total = problem.data.total_weight() * likelihood.log_normaliser() -
                 engine.error_of(outputs.data(), likelihood);
  for (const double precision : likelihood.noise_precisions) {
    total += prior.shape * std::log(precision) - prior.rate * precision;
  }
  if (prior.df_shape == 0) return total;
  return total + prior.df_shape * std::log(likelihood.df - 1) - prior.df_rate * (likelihood.df - 1);
}

// Student noise has no conjugate step, but its likelihood is so cheap beside a gradient that
// Metropolis steps can be repeated.
void draw_student_noise(const Problem& problem, Engine& engine, const Vector& outputs,
                        Random& random, Likelihood& likelihood) {
  const double spread = std::min(1.0, 4 / std::sqrt(problem.data.total_weight()));
  double density = log_conditional(problem, engine, outputs, likelihood);
  const auto propose = [&](double& parameter, const double least, const double step) {
    const double before = parameter;
    parameter = least + (parameter - least) * std::exp(step * random.normal());
    const double proposed = log_conditional(problem, engine, outputs, likelihood);
    if (std::log(random.uniform()) < proposed - density) {
      density = proposed;
    } else {
      parameter = before;
    }
  };
  for (int sweep = 0; sweep < 6; ++sweep) {
    if (problem.noise_prior.shape > 0) {
      for (double& precision : likelihood.noise_precisions) propose(precision, 0, spread);
    }
    // A large df is far less well determined than a small one.
    if (problem.noise_prior.df_shape > 0) {
      propose(likelihood.df, 1, sweep % 2 == 0 ? 2 * spread : 1);
    }
  }
}

// Golden-section search over log(df - 1).
void estimate_df(const Problem& problem, const Vector& outputs, Likelihood& likelihood) {
  const auto engine = problem.engine();
  const auto density = [&](const double log_excess) {
    likelihood.df = 1 + std::exp(log_excess);
    return log_conditional(problem, *engine, outputs, likelihood);
  };
  double low = -4;
  double high = 6;
  while (high - low > 1e-4) {
    const double inset = 0.381966 * (high - low);
    if (density(low + inset) > density(high - inset)) {
      high -= inset;
    } else {
      low += inset;
    }
  }
}

}  // namespace

void draw_noise(const Problem& problem, Engine& engine, const Vector& outputs, Random& random,
                Likelihood& likelihood) {
  if (likelihood.is_student()) {
    return draw_student_noise(problem, engine, outputs, random, likelihood);
  }
  const NoisePrior& prior = problem.noise_prior;
  if (prior.shape == 0) return;
  const double rows = problem.data.total_weight();
  for (std::size_t k = 0; k < likelihood.noise_precisions.size(); ++k) {
    const double squares = problem.data.squared_error(outputs.data(), k);
    likelihood.noise_precisions[k] = random.gamma(prior.shape + rows / 2, prior.rate + squares / 2);
  }
}

// Residuals are widened by the outputs' variances. Otherwise the rows that a network has fitted
// exactly would draw the scale towards zero and the tails towards their heaviest.
void estimate_student_noise(const Problem& problem, const Vector& outputs, const Vector& variances,
                            Likelihood& likelihood) {
  const Data& data = problem.data;
  const NoisePrior& prior = problem.noise_prior;
  Vector widened = outputs;
  for (std::size_t k = 0; k < likelihood.noise_precisions.size(); ++k) {
    double& precision = likelihood.noise_precisions[k];
    double squares = 0;
    for (int row = 0; row < data.rows; ++row) {
      const std::size_t i = k * data.rows + row;
      const double target = data.targets[k * data.stride + row];
      const double square =
          std::pow(outputs[i] - target, 2) + (variances.empty() ? 0 : variances[i]);
      widened[i] = target + std::sqrt(square);
      squares +=
          data.weight(row) * square * (likelihood.df + 1) / (likelihood.df + precision * square);
    }
    if (prior.shape > 0) {
      precision = (data.total_weight() + 2 * prior.shape) / (squares + 2 * prior.rate);
    }
  }
  if (prior.df_shape > 0) estimate_df(problem, widened, likelihood);
}

}  // namespace bayesmlp
