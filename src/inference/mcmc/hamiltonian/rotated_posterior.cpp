#include "inference/mcmc/hamiltonian/rotated_posterior.h"

#include <cmath>

#include "inference/mcmc/tuning.h"
#include "platform/linear_algebra.h"
#include "platform/tasks.h"

namespace bayesmlp {

using namespace sampling;

Metric::Metric(const Problem& problem)
    : lengths(problem.size() + MovingParameters(problem).size(),
              1 / std::sqrt(kParameterPriorCurvature)),
      basis(problem.architecture, !problem.signs.any()),
      curvatures(lengths.size()) {}

RotatedPosterior::RotatedPosterior(ChainState& state, const Metric& metric)
    : state_(state),
      problem_(state.problem),
      metric_(metric),
      parameters_(problem_),
      weights_(problem_.size()),
      outputs_(state.outputs) {
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    if (problem_.signs.is_signed(i)) walls_.emplace_back(i, problem_.signs[i]);
  }
}

void RotatedPosterior::begin_move(const Precision precision, Vector& position) {
  const Parameters& parameters = state_.parameters;
  if (fast_ && !state_.inputs.empty()) fast_->set_inputs(state_.inputs.data());
  precision_ = precision;
  likelihood_ = parameters.likelihood;
  weights_ = parameters.weights;
  precisions_ = problem_.prior.weight_precisions(parameters.scales);
  for (std::size_t i = 0; i < weights_.size(); ++i) precisions_[i] *= state_.local_precisions[i];
  std::copy(weights_.begin(), weights_.end(), position.begin());
  parameters_.write_position(likelihood_, position.data() + weights_.size());
  for (std::size_t i = 0; i < position.size(); ++i) position[i] /= metric_.lengths[i];
  metric_.basis.rotate(position);
}

Vector RotatedPosterior::prior_curvatures() const {
  Vector curvatures = precisions_;
  problem_.prior.carry_curvatures_back(state_.parameters.scales, curvatures);
  curvatures.resize(size(), kParameterPriorCurvature);
  for (std::size_t i = 0; i < curvatures.size(); ++i) {
    curvatures[i] *= metric_.lengths[i] * metric_.lengths[i];
  }
  metric_.basis.rotate_diagonal(curvatures);
  return curvatures;
}

void RotatedPosterior::find_weights(const Vector& position) {
  scratch_ = position;
  metric_.basis.rotate_back(scratch_);
  for (std::size_t i = 0; i < scratch_.size(); ++i) scratch_[i] *= metric_.lengths[i];
  std::copy_n(scratch_.begin(), weights_.size(), weights_.begin());
  parameters_.read_position(scratch_.data() + weights_.size(), likelihood_);
}

void RotatedPosterior::evaluate(const Vector& position) {
  find_weights(position);
  state_.evaluate(weights_, outputs_);
}

double RotatedPosterior::energy(const Vector& position) {
  evaluate(position);
  return known_energy(position, outputs_);
}

double RotatedPosterior::known_energy(const Vector& /*position*/, const Vector& outputs) {
  scratch_ = weights_;
  problem_.prior.to_innovations(state_.parameters.scales, scratch_);
  double squares = 0;
  for (std::size_t i = 0; i < scratch_.size(); ++i) {
    squares += precisions_[i] * scratch_[i] * scratch_[i];
  }
  return state_.engine->error_of(outputs.data(), likelihood_) + squares / 2 +
         parameters_.prior_energy(likelihood_);
}

void RotatedPosterior::unrotated_gradient(Engine& engine, const double gain, const Vector& position,
                                          Vector& gradient) {
  check_cancelled();
  const Scales& scales = state_.parameters.scales;
  find_weights(position);
  double* const by_parameters = gradient.data() + weights_.size();
  parameters_.error_gradient(engine, weights_.data(), likelihood_, gradient.data(), by_parameters);
  for (double& derivative : gradient) derivative *= gain;
  parameters_.add_prior_gradient(likelihood_, by_parameters);
  scratch_ = weights_;
  problem_.prior.to_innovations(scales, scratch_);
  for (std::size_t i = 0; i < scratch_.size(); ++i) scratch_[i] *= precisions_[i];
  problem_.prior.carry_forward(scales, scratch_);
  add_scaled(1, scratch_.data(), gradient.data(), scratch_.size());
  for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] *= metric_.lengths[i];
}

void RotatedPosterior::gradient(const Vector& position, Vector& gradient) {
  if (!fast_) {
    fast_ = problem_.engine(Precision::kSingle, state_.following);
    if (!state_.inputs.empty()) fast_->set_inputs(state_.inputs.data());
  }
  unrotated_gradient(precision_ == Precision::kSingle ? *fast_ : *state_.engine, 1, position,
                     gradient);
  metric_.basis.rotate(gradient);
}

void RotatedPosterior::end_move(const Vector& /*position*/) {
  state_.outputs.swap(outputs_);
  state_.parameters.weights = weights_;
  state_.parameters.likelihood.parameters = likelihood_.parameters;
}

double RotatedGeometry::first_log_factor() const { return std::log(kFirstRotatedFactor); }

const Vector& RotatedGeometry::begin_move(const double /*stage*/, const Precision precision,
                                          const double factor, Vector& position) {
  posterior_.begin_move(precision, position);
  sizes_ = posterior_.prior_curvatures();
  for (std::size_t i = 0; i < sizes_.size(); ++i) {
    const double stiffness = sizes_[i] + kRotatedCurvatureShare * metric_->curvatures[i];
    sizes_[i] = problem_.signs.is_absent(i) ? 0 : factor / std::sqrt(stiffness);
  }
  return sizes_;
}

}  // namespace bayesmlp
