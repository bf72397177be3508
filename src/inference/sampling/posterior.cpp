#include "inference/sampling/posterior.h"

#include <algorithm>
#include <cmath>

#include "inference/sampling/tuning.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {

using namespace sampling;

Posterior::Posterior(const Problem& problem)
    : problem_(problem),
      exact_(problem.engine(Precision::kDouble)),
      fast_(problem.engine(Precision::kSingle)),
      parameters_(problem),
      deviations_(problem.prior.shapes.size()),
      pulls_(deviations_),
      weights_(problem.size()),
      outputs_(static_cast<std::size_t>(problem.data.rows) * problem.architecture.outputs()) {
  const Vector sizes = problem.prior.group_sizes();
  for (std::size_t g = 0; g < sizes.size(); ++g) {
    if (problem.prior.shapes[g] > 0 && sizes[g] >= kSmallestMovingGroup) moving_.push_back(g);
  }
  for (int i = problem.architecture.size(); i < problem.size(); ++i) {
    const int g = problem.prior.group[i];
    if (runs_.empty() || runs_.back().group != g) runs_.push_back({g, i, 0});
    ++runs_.back().count;
  }
  anchors_.resize(moving_.size());
  derivatives_.resize(size());
}

void Posterior::begin_move(const Parameters& parameters, Random& random, Vector& position) {
  likelihood_ = parameters.likelihood;
  rates_ = parameters.scales.rates;
  anchored_ = parameters.scales.precisions;
  for (std::size_t g = 0; g < anchored_.size(); ++g) deviations_[g] = 1 / std::sqrt(anchored_[g]);
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    position[i] = parameters.weights[i] / deviations_[problem_.prior.group[i]];
  }
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    position[weights_.size() + m] = std::log(anchored_[moving_[m]]);
    anchors_[m] = position[weights_.size() + m] + kAnchorSpread * random.normal();
    anchored_[moving_[m]] = std::exp(anchors_[m]);
  }
  parameters_.write_position(likelihood_, position.data() + first_parameter());
  squares_.assign(size(), 0);
  gradients_ = 0;
}

void Posterior::end_move(const Vector& position, Parameters& parameters) {
  find_weights(position);
  parameters.weights = weights_;
  parameters.likelihood.parameters = likelihood_.parameters;
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    parameters.scales.precisions[moving_[m]] = std::exp(position[weights_.size() + m]);
  }
}

void Posterior::find_weights(const Vector& position) {
  parameters_.read_position(position.data() + first_parameter(), likelihood_);
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    deviations_[moving_[m]] = std::exp(-position[weights_.size() + m] / 2);
  }
  for (int i = 0; i < problem_.architecture.size(); ++i) {
    weights_[i] = position[i] * deviations_[problem_.prior.group[i]];
  }
  for (const Run& run : runs_) {
    std::fill_n(&weights_[run.first], run.count, 0);
    add_scaled(deviations_[run.group], &position[run.first], &weights_[run.first], run.count);
  }
}

const Vector& Posterior::evaluate(const Vector& weights) {
  exact_->values(weights.data(), problem_.architecture.hidden_layers(), outputs_.data());
  return outputs_;
}

double Posterior::energy(const Vector& position) {
  find_weights(position);
  return energy(position, evaluate(weights_));
}

double Posterior::energy(const Vector& position, const Vector& outputs) {
  const Prior& prior = problem_.prior;
  double total = exact_->error_of(outputs.data(), likelihood_) +
                 dot(position.data(), position.data(), weights_.size()) / 2 +
                 parameters_.prior_energy(likelihood_);
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    const int g = moving_[m];
    const double log_precision = position[weights_.size() + m];
    const double stretch = (log_precision - anchors_[m]) / kAnchorSpread;
    total += rates_[prior.pool[g]] * std::exp(log_precision) - prior.shapes[g] * log_precision +
             stretch * stretch / 2;
  }
  return total;
}

void Posterior::gradient(const Vector& position, Vector& gradient) {
  check_cancelled();
  const Prior& prior = problem_.prior;
  find_weights(position);
  Engine& engine = precision == Precision::kSingle ? *fast_ : *exact_;
  parameters_.error_gradient(engine, weights_.data(), likelihood_, derivatives_.data(),
                             derivatives_.data() + first_parameter());
  for (std::size_t i = first_parameter(); i < size(); ++i) gradient[i] = derivatives_[i];
  parameters_.add_prior_gradient(likelihood_, gradient.data() + first_parameter());

  std::fill(pulls_.begin(), pulls_.end(), 0);
  for (int i = 0; i < problem_.architecture.size(); ++i) {
    const int g = prior.group[i];
    pulls_[g] += derivatives_[i] * weights_[i];
    gradient[i] = position[i] + derivatives_[i] * deviations_[g];
  }
  for (const Run& run : runs_) {
    pulls_[run.group] = dot(&derivatives_[run.first], &weights_[run.first], run.count);
    std::copy_n(&position[run.first], run.count, &gradient[run.first]);
    add_scaled(deviations_[run.group], &derivatives_[run.first], &gradient[run.first], run.count);
  }
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    const int g = moving_[m];
    const std::size_t i = weights_.size() + m;
    derivatives_[i] = -pulls_[g] / 2;
    gradient[i] = derivatives_[i] + rates_[prior.pool[g]] / (deviations_[g] * deviations_[g]) -
                  prior.shapes[g] + (position[i] - anchors_[m]) / (kAnchorSpread * kAnchorSpread);
  }
  add_products(1, derivatives_, derivatives_, squares_);
  ++gradients_;
}

Vector Posterior::mean_squared_derivatives() const {
  Vector means(size());
  add_scaled(1.0 / gradients_, squares_, means);
  return means;
}

}  // namespace bayesmlp
