#include "inference/mcmc/updates/field_draws.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "inference/mcmc/tuning.h"
#include "model/hessian.h"
#include "model/special_functions.h"

namespace bayesmlp {

using namespace sampling;

namespace {

// Steps in the logarithms of the standard deviation, the range and the noise's precision. Where
// places are close, the data tell only of sd^2 / range (Zhang 2004), which the last one keeps.
constexpr std::array<std::array<double, 3>, 4> kDirections{
    {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0.5, 1, 0}}};

// Makes the noise's precision exp(`step`) times as large. Returns the gain in its log prior.
double sharpen(const Problem& problem, const double step, Likelihood& likelihood) {
  double gain = 0;
  for (std::size_t j = 0; j < likelihood.parameters.size(); ++j) {
    const ParameterPrior& prior = problem.parameter_priors[j];
    if (!prior.learned()) continue;
    const double change =
        (likelihood.parameters[j] - prior.least) * std::expm1(prior.sharpening * step);
    gain += prior.shape * prior.sharpening * step - prior.rate * change;
    likelihood.parameters[j] += change;
  }
  return gain;
}

double acceptance(const double gain) {
  return std::isnan(gain) ? 0 : std::exp(std::min(gain, 0.0));
}

}  // namespace

FieldDraws::FieldDraws(ChainState& state)
    : Update(state), usual_outputs_(state.outputs), usual_curvatures_(state.outputs) {
  const Problem& problem = state.problem;
  if (state.inputs.empty()) {
    state.inputs.assign(problem.data.x, problem.data.x + problem.data.stride * problem.columns());
    state.engine->set_inputs(state.inputs.data());
  }
  const double log_step =
      std::min(std::log(kFirstFieldStep / std::sqrt(problem.field->places.count())), 0.0);
  for (int k = 0; k < problem.field->outputs; ++k) {
    tunings_.push_back(
        {fields_.emplace_back(*problem.field, k).values, 0, Vector(kDirections.size(), log_step)});
  }
}

void FieldDraws::learn_approximation() {
  const Likelihood& likelihood = state_.parameters.likelihood;
  Problem current = state_.problem;
  current.data.x = state_.inputs.data();
  const Matrix found = output_information({current, state_.parameters.weights, likelihood});
  const double rate = std::max(1.0 / ++tuned_, kFieldLearningRate);
  const auto blend = [rate](const double now, double& usual) { usual += rate * (now - usual); };
  for (int k = 0; k < static_cast<int>(fields_.size()); ++k) {
    const double information = likelihood.information(current.data, k);
    for (int row = 0, i = k * found.rows(); row < found.rows(); ++row, ++i) {
      blend(found(row, k) / information, usual_curvatures_[i]);
      blend(state_.outputs[i], usual_outputs_[i]);
    }
    for (std::size_t i = 0; i < fields_[k].values.size(); ++i) {
      blend(fields_[k].values[i], tunings_[k].reference[i]);
    }
  }
}

Vector FieldDraws::curvatures(const int k, const Likelihood& likelihood) const {
  Vector own(state_.problem.data.rows);
  add_scaled(likelihood.information(state_.problem.data, k), &usual_curvatures_[k * own.size()],
             own.data(), own.size());
  return own;
}

// It must not depend on the field's own values, which cancel here.
Vector FieldDraws::centre(const int k, const Field& field, const Likelihood& likelihood) const {
  Vector outputs = state_.outputs;
  field.add(-1, fields_[k].values, outputs);
  field.add(1, tunings_[k].reference, outputs);
  return field.centre(*state_.engine, likelihood, tunings_[k].reference, usual_outputs_, outputs);
}

// Hamiltonian dynamics for z, whose Gaussian part is a rotation (Shahbaba, Lan, Johnson and Neal
// 2014). Returns the chance of acceptance.
double FieldDraws::move_values(const int k) {
  Field& field = fields_[k];
  const Likelihood& likelihood = state_.parameters.likelihood;
  const Vector middle = centre(k, field, likelihood);
  const Vector before = field.values;
  Vector outputs = state_.outputs;
  add_scaled(-1, middle, field.values);
  Vector z = field.standardise(field.values);
  field.values = before;
  Vector momentum(z.size());
  for (double& own : momentum) own = state_.random.normal();
  const double angle = std::exp(tunings_[k].log_angle) * kPi / 2 / kFieldSteps;
  const auto kick = [&](const double length) {
    Vector gradient;
    const double potential = field.potential(*state_.engine, likelihood, outputs, &gradient);
    add_scaled(-length, field.gather(gradient), momentum);
    add_scaled(length, z, momentum);
    return potential;
  };
  double gain = dot(momentum, momentum) / 2;
  gain += kick(angle / 2);
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  for (int step = 1; step <= kFieldSteps; ++step) {
    for (std::size_t i = 0; i < z.size(); ++i) {
      const double turned = cosine * z[i] + sine * momentum[i];
      momentum[i] = cosine * momentum[i] - sine * z[i];
      z[i] = turned;
    }
    field.add(-1, field.values, outputs);
    add_scaled(1, middle, field.values = field.spread(z));
    field.add(1, field.values, outputs);
    const double potential = kick(step < kFieldSteps ? angle : angle / 2);
    if (step == kFieldSteps) gain -= potential + dot(momentum, momentum) / 2;
  }
  if (state_.random.uniform() < acceptance(gain)) {
    state_.outputs = outputs;
  } else {
    field.values = before;
  }
  return acceptance(gain);
}

// Metropolis steps, which with a `gain` learn their lengths.
void FieldDraws::move_scales(const int k, const double gain) {
  const Problem& problem = state_.problem;
  Field& field = fields_[k];
  Likelihood& likelihood = state_.parameters.likelihood;
  const auto log_density = [&](const Field& own, const Likelihood& noise, const Vector& outputs) {
    return noise.log_normaliser(problem.data) + own.log_weight() -
           own.potential(*state_.engine, noise, outputs);
  };
  Vector z = field.values;
  add_scaled(-1, centre(k, field, likelihood), z);
  z = field.standardise(z);
  double current = log_density(field, likelihood, state_.outputs);
  const int rounds = problem.field->places.is_series() ? kSeriesScaleRounds : 1;
  for (std::size_t attempt = 0; attempt < rounds * kDirections.size(); ++attempt) {
    double& log_step = tunings_[k].log_steps[attempt % kDirections.size()];
    const auto [sd, range, sharpness] = kDirections[attempt % kDirections.size()];
    const double step = std::exp(log_step) * state_.random.normal();
    Field tried = field;
    Likelihood noise = likelihood;
    const double prior_gain = sharpen(problem, step * sharpness, noise);
    tried.approximate({field.scales().sd + step * sd, field.scales().range + step * range},
                      curvatures(k, noise));
    add_scaled(1, centre(k, tried, noise), tried.values = tried.spread(z));
    Vector outputs = state_.outputs;
    field.add(-1, field.values, outputs);
    field.add(1, tried.values, outputs);
    const double reached = log_density(tried, noise, outputs);
    const double chance = acceptance(reached - current + prior_gain);
    if (state_.random.uniform() < chance) {
      field = std::move(tried);
      likelihood = noise;
      state_.outputs = outputs;
      current = reached;
    }
    log_step = std::min(log_step + gain * (chance - kFieldScaleAcceptance), kLongestFieldLogStep);
  }
}

void FieldDraws::apply(const double stage) {
  const bool warming = stage < kSampling;
  if (warming) learn_approximation();
  const double gain = warming ? std::min(1.0, kFirstFieldGain / std::sqrt(tuned_)) : 0;
  const auto approximate = [&](const int k) {
    fields_[k].approximate(fields_[k].scales(), curvatures(k, state_.parameters.likelihood));
  };
  const int count = static_cast<int>(fields_.size());
  for (int k = 0; k < count; ++k) {
    approximate(k);
    double& log_angle = tunings_[k].log_angle;
    log_angle = std::min(0.0, log_angle + gain * (move_values(k) - kTargetAcceptance));
    move_scales(k, gain);
  }
  // The later ones' moves have changed the noise.
  for (int k = 0; k < count - 1; ++k) approximate(k);
  state_.write_fields();
  state_.following.anchor = state_.outputs;
}

void FieldDraws::record(NamedVectors& draws) {
  for (const Field& field : fields_) field.record(draws["fields"]);
}

void FieldDraws::keep(Archive& archive) {
  archive("field_tuned", tuned_);
  archive("field_outputs", usual_outputs_);
  archive("field_curvatures", usual_curvatures_);
  for (int k = 0; k < static_cast<int>(fields_.size()); ++k) {
    const std::string name = "field_" + std::to_string(k);
    FieldScales scales = fields_[k].scales();
    archive(name + "_sd", scales.sd);
    archive(name + "_range", scales.range);
    archive(name + "_values", fields_[k].values);
    archive(name + "_reference", tunings_[k].reference);
    archive(name + "_log_angle", tunings_[k].log_angle);
    archive(name + "_log_steps", tunings_[k].log_steps);
    fields_[k].approximate(scales, curvatures(k, state_.parameters.likelihood));
  }
  state_.write_fields();
}

}  // namespace bayesmlp
