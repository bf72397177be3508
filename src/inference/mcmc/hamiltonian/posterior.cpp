#include "inference/mcmc/hamiltonian/posterior.h"

#include <algorithm>
#include <cmath>

#include "inference/mcmc/tuning.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {

using namespace sampling;

Posterior::Posterior(ChainState& state)
    : state_(state),
      problem_(state.problem),
      fast_(problem_.engine(Precision::kSingle, state.following)),
      parameters_(problem_),
      deviations_(problem_.prior.shapes.size()),
      pulls_(deviations_),
      widths_(problem_.size()),
      weights_(widths_),
      outputs_(state.outputs) {
  const Vector sizes = problem_.prior.block_sizes();
  for (std::size_t g = 0; g < sizes.size(); ++g) {
    if (problem_.prior.shapes[g] > 0 && sizes[g] >= kSmallestMovingBlock) moving_.push_back(g);
  }
  anchors_.resize(moving_.size());
  derivatives_.resize(size());
}

void Posterior::use(const Precision precision) {
  engine_ = precision == Precision::kSingle ? fast_.get() : state_.engine.get();
}

void Posterior::begin_move(const Precision precision, Vector& position) {
  const Parameters& parameters = state_.parameters;
  Random& random = state_.random;
  if (!state_.inputs.empty()) fast_->set_inputs(state_.inputs.data());
  likelihood_ = parameters.likelihood;
  scales_ = parameters.scales;
  anchored_ = parameters.scales.precisions;
  for (std::size_t g = 0; g < anchored_.size(); ++g) deviations_[g] = 1 / std::sqrt(anchored_[g]);
  Vector innovations = parameters.weights;
  problem_.prior.to_innovations(scales_, innovations);
  walls_.clear();
  for (std::size_t i = 0; i < first_scale(); ++i) {
    widths_[i] = 1 / std::sqrt(state_.local_precisions[i]);
    position[i] = innovations[i] / (widths_[i] * deviations_[problem_.prior.block[i]]);
    if (problem_.signs.is_signed(i)) walls_.emplace_back(i, problem_.signs[i]);
  }
  regression_counts_ = regression_squares_ = Vector(deviations_.size());
  problem_.prior.count_regressions(scales_, regression_counts_, regression_squares_);
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    position[first_scale() + m] = std::log(anchored_[moving_[m]]);
    anchors_[m] = position[first_scale() + m] + kAnchorSd * random.normal();
    anchored_[moving_[m]] = std::exp(anchors_[m]);
  }
  parameters_.write_position(likelihood_, position.data() + first_parameter());
  use(precision);
  squares_.assign(size(), 0);
  gradients_ = 0;
}

void Posterior::end_move(const Vector& position) {
  Parameters& parameters = state_.parameters;
  state_.outputs.swap(outputs_);
  parameters.weights = weights_;
  parameters.likelihood.parameters = likelihood_.parameters;
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    parameters.scales.precisions[moving_[m]] = std::exp(position[first_scale() + m]);
  }
}

void Posterior::find_weights(const Vector& position) {
  parameters_.read_position(position.data() + first_parameter(), likelihood_);
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    deviations_[moving_[m]] = std::exp(-position[first_scale() + m] / 2);
  }
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    weights_[i] = position[i] * widths_[i] * deviations_[problem_.prior.block[i]];
  }
  problem_.prior.from_innovations(scales_, weights_);
}

double Posterior::energy(const Vector& position) {
  find_weights(position);
  state_.evaluate(weights_, outputs_);
  return known_energy(position, outputs_);
}

double Posterior::known_energy(const Vector& position, const Vector& outputs) {
  const Prior& prior = problem_.prior;
  double total = state_.engine->error_of(outputs.data(), likelihood_) +
                 dot(position.data(), position.data(), weights_.size()) / 2 +
                 parameters_.prior_energy(likelihood_);
  for (std::size_t g = 0; g < deviations_.size(); ++g) {
    total += regression_squares_[g] / (2 * deviations_[g] * deviations_[g]);
  }
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    const int g = moving_[m];
    const double log_precision = position[first_scale() + m];
    const double stretch = (log_precision - anchors_[m]) / kAnchorSd;
    total += scales_.rates[prior.pool[g]] * std::exp(log_precision) -
             (prior.shapes[g] + regression_counts_[g] / 2) * log_precision + stretch * stretch / 2 +
             prior.floor_energy(g, std::exp(log_precision));
  }
  return total;
}

void Posterior::gradient(const Vector& position, Vector& gradient) {
  check_cancelled();
  const Prior& prior = problem_.prior;
  find_weights(position);
  parameters_.error_gradient(*engine_, weights_.data(), likelihood_, derivatives_.data(),
                             derivatives_.data() + first_parameter());
  prior.carry_back(scales_, weights_.size(), derivatives_);
  prior.to_innovations(scales_, weights_);
  std::copy(derivatives_.begin() + first_parameter(), derivatives_.end(),
            gradient.begin() + first_parameter());
  parameters_.add_prior_gradient(likelihood_, gradient.data() + first_parameter());

  std::fill(pulls_.begin(), pulls_.end(), 0);
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    const int g = prior.block[i];
    pulls_[g] += derivatives_[i] * weights_[i];
    gradient[i] = position[i] + derivatives_[i] * widths_[i] * deviations_[g];
  }
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    const int g = moving_[m];
    const std::size_t i = first_scale() + m;
    derivatives_[i] = -pulls_[g] / 2;
    const double precision = 1 / (deviations_[g] * deviations_[g]);
    gradient[i] =
        derivatives_[i] + (scales_.rates[prior.pool[g]] + regression_squares_[g] / 2) * precision -
        prior.shapes[g] - regression_counts_[g] / 2 - 2 * prior.floor_energy(g, precision) +
        (position[i] - anchors_[m]) / (kAnchorSd * kAnchorSd);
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
