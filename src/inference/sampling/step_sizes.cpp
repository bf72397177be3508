#include "inference/sampling/step_sizes.h"

#include <algorithm>
#include <cmath>

#include "inference/moving_parameters.h"
#include "inference/sampling/tuning.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {

using namespace sampling;

Metric first_metric(const Problem& problem, const int held) {
  const Vector by_group(problem.prior.shapes.size(), 1);
  return {std::log(kFirstStepFactor),
          by_group,
          by_group,
          Vector(MovingParameters(problem).size(), 1),
          Vector(problem.data.intercepts, 1),
          held};
}

StepSizes::StepSizes(const Problem& problem, const Posterior& posterior)
    : problem_(problem),
      posterior_(posterior),
      group_sizes_(problem.prior.group_sizes()),
      rows_(problem.data.total_weight()),
      parameters_(MovingParameters(problem).size()),
      weights_(problem.architecture.size()),
      free_(posterior.first_following() - problem.data.intercepts),
      input_squares_(problem.architecture.inputs()),
      level_rows_(problem.data.intercepts),
      level_outputs_(level_rows_.size()),
      variances_(problem.size()),
      curvatures_(problem.size()),
      sizes_(posterior.size()) {
  const Data& data = problem.data;
  for (std::size_t i = 0; i < input_squares_.size(); ++i) {
    for (int row = 0; row < data.rows; ++row) {
      input_squares_[i] += data.weight(row) / rows_ * std::pow(data.x[i * data.stride + row], 2);
    }
  }
  for (int j = 0; j < data.lookups; ++j) {
    for (int row = 0; row < data.rows; ++row) {
      const int level = data.levels[j * data.stride + row];
      level_rows_[level] += data.weight(row);
      level_outputs_[level] = j % data.grouped_outputs;
    }
  }
}

// A weight's curvature is rows x its source's mean square x the outputs' sensitivity to its unit.
// Both are worked out for each unit's typical weights, by rough formulas for tanh that warm-up
// corrects.
void StepSizes::predict_curvatures(const Vector& tightness, const Likelihood& likelihood) {
  const std::vector<Layer>& layers = problem_.architecture.layers();
  const Vector& precisions = posterior_.anchored_precisions();
  for (std::size_t i = 0; i < variances_.size(); ++i) {
    variances_[i] = 1 / (tightness[i] * precisions[problem_.prior.group[i]]);
  }
  std::vector<Vector> slope_squares;
  Vector source_squares = input_squares_;
  for (const Layer& layer : layers) {
    source_squares.insert(source_squares.begin(), 1);
    source_squares.insert(source_squares.end(), input_squares_.begin(),
                          input_squares_.begin() + layer.skips);
    Vector unit_squares(layer.units);
    slope_squares.emplace_back(layer.units);
    for (int unit = 0, i = layer.first; unit < layer.units; ++unit, i += layer.stride) {
      std::copy(source_squares.begin(), source_squares.end(), &curvatures_[i]);
      const double sum_variance = dot(source_squares.data(), &variances_[i], layer.stride);
      unit_squares[unit] = sum_variance / (1 + sum_variance);
      slope_squares.back()[unit] = 1 / std::sqrt(1 + 2 * sum_variance);
    }
    source_squares = unit_squares;
  }

  Vector sensitivities(layers.back().units);
  for (int k = 0; k < layers.back().units; ++k) {
    sensitivities[k] = rows_ * likelihood.information(problem_.data, k);
  }
  parameter_curvature_ = sensitivities[0];
  for (std::size_t i = 0; i < level_rows_.size(); ++i) {
    curvatures_[weights_ + i] = sensitivities[level_outputs_[i]] * level_rows_[i] / rows_;
  }
  for (int l = static_cast<int>(layers.size()) - 1; l >= 0; --l) {
    const Layer& layer = layers[l];
    Vector below(layer.inputs);
    for (int unit = 0, i = layer.first; unit < layer.units; ++unit) {
      for (int source = 0; source < layer.stride; ++source, ++i) {
        curvatures_[i] *= sensitivities[unit];
        if (l == 0 || source == 0 || source > layer.inputs) continue;
        below[source - 1] += sensitivities[unit] * variances_[i] * slope_squares[l - 1][source - 1];
      }
    }
    sensitivities = below;
  }
  scale_curvatures_ = problem_.prior.group_sums(
      [&](const std::size_t i) { return curvatures_[i] * variances_[i] / 4; });
}

const Vector& StepSizes::find(const Metric& metric, const Vector& tightness,
                              const Likelihood& likelihood, const int steps, const double jitter,
                              const double scale_speed) {
  predict_curvatures(tightness, likelihood);
  const std::vector<int>& places = posterior_.places();
  const double factor = jitter * std::exp(metric.log_factor);
  const double leaning = metric.held > 0 ? kHeldCurvatureShare : kCurvatureShare;
  for (std::size_t i = 0; i < free_; ++i) {
    const int w = places[i];
    const double stiffness =
        metric.weight_corrections[problem_.prior.group[w]] * curvatures_[w] * variances_[w];
    sizes_[i] = factor / std::sqrt(1 + leaning * stiffness);
  }
  // A term's intercepts share no rows, so their stiffness does not add up as the weights' does.
  // Their energy errors do, which the fourth root offsets (Neal 2011, section 4.4).
  const Data& data = problem_.data;
  for (int j = 0; j < data.intercepts; ++j) {
    const double share = kInterceptShare * free_ / leaning * data.grouped_outputs / data.lookups /
                         std::sqrt(1 + data.intercepts / kFewIntercepts);
    const double stiffness =
        metric.intercept_corrections[j] * curvatures_[weights_ + j] * variances_[weights_ + j];
    sizes_[free_ + j] = factor * std::sqrt(share / (1 + stiffness));
  }
  const std::size_t first_scale = posterior_.first_scale();
  for (std::size_t i = posterior_.first_following(); i < first_scale; ++i) {
    sizes_[i] = std::min(factor, kMostFollowingTravel / steps);
  }
  const std::vector<int>& moving = posterior_.moving_groups();
  const double allowance = kScaleShare * free_ / leaning / moving.size();
  for (std::size_t m = 0; m < moving.size(); ++m) {
    const int g = moving[m];
    const double stiffness =
        metric.scale_corrections[g] * scale_curvatures_[g] + group_sizes_[g] / 4;
    sizes_[first_scale + m] = scale_speed * factor * std::sqrt(allowance / stiffness);
  }
  for (std::size_t m = 0; m < parameters_; ++m) {
    const double share = kParameterShare * std::max(free_, parameters_) / leaning / parameters_;
    const double stiffness =
        metric.parameter_corrections[m] * parameter_curvature_ + kParameterPriorCurvature;
    sizes_[first_scale + moving.size() + m] = factor * std::sqrt(share / stiffness);
  }
  return sizes_;
}

void StepSizes::learn(const Vector& squared_derivatives, const double rate, Metric& metric) const {
  // A geometric mean, which soon forgets the huge derivatives of a distant start.
  const auto blend = [rate](const double ratio, double& correction) {
    if (std::isfinite(ratio) && ratio > 0) correction *= std::pow(ratio / correction, rate);
  };
  Vector measured(group_sizes_.size());
  Vector predicted(measured);
  for (std::size_t i = 0; i < free_; ++i) {
    const int w = posterior_.places()[i];
    measured[problem_.prior.group[w]] += squared_derivatives[i];
    predicted[problem_.prior.group[w]] += curvatures_[w];
  }
  for (std::size_t g = 0; g < measured.size(); ++g) {
    blend(measured[g] / predicted[g], metric.weight_corrections[g]);
  }
  for (int j = 0; j < problem_.data.intercepts; ++j) {
    blend(squared_derivatives[free_ + j] / curvatures_[weights_ + j],
          metric.intercept_corrections[j]);
  }
  std::size_t i = posterior_.first_scale();
  for (const int g : posterior_.moving_groups()) {
    blend(squared_derivatives[i++] / scale_curvatures_[g], metric.scale_corrections[g]);
  }
  for (double& correction : metric.parameter_corrections) {
    blend(squared_derivatives[i++] / parameter_curvature_, correction);
  }
}

}  // namespace bayesmlp
