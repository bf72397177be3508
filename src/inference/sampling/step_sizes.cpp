#include "inference/sampling/step_sizes.h"

#include <algorithm>
#include <cmath>

#include "inference/moving_parameters.h"
#include "inference/sampling/tuning.h"

namespace bayesmlp {

using namespace sampling;

StepSizes::StepSizes(const Problem& problem, std::vector<int> moving_groups)
    : problem_(problem),
      moving_(std::move(moving_groups)),
      group_sizes_(problem.prior.group_sizes()),
      rows_(problem.data.total_weight()),
      parameters_(MovingParameters(problem).size()),
      weights_(problem.architecture.size()),
      input_squares_(problem.architecture.inputs()),
      level_rows_(problem.data.intercepts),
      level_outputs_(level_rows_.size()),
      curvatures_(problem.size()),
      sizes_(curvatures_.size() + moving_.size() + parameters_) {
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

Metric StepSizes::first_guess() const {
  return {std::log(kFirstStepFactor), Vector(group_sizes_.size(), 1),
          Vector(group_sizes_.size(), 1), Vector(parameters_, 1), Vector(level_rows_.size(), 1)};
}

// A weight's curvature is rows x its source's mean square x the outputs' sensitivity to its unit.
// Both are worked out for a typical unit, by rough formulas for tanh that warm-up corrects.
void StepSizes::predict_curvatures(const Vector& precisions, const Likelihood& likelihood) {
  const std::vector<Layer>& layers = problem_.architecture.layers();
  const auto variance = [&](const int i) { return 1 / precisions[problem_.prior.group[i]]; };
  Vector slope_squares;
  double unit_square = 0;
  for (const Layer& layer : layers) {
    const bool is_first = slope_squares.empty();
    double sum_variance = 0;
    for (int unit = 0, i = layer.first; unit < layer.units; ++unit) {
      for (int source = 0; source < layer.stride; ++source, ++i) {
        const int input = is_first ? source - 1 : source - 1 - layer.inputs;
        curvatures_[i] = source == 0 ? 1 : input >= 0 ? input_squares_[input] : unit_square;
        sum_variance += curvatures_[i] * variance(i) / layer.units;
      }
    }
    unit_square = sum_variance / (1 + sum_variance);
    slope_squares.push_back(1 / std::sqrt(1 + 2 * sum_variance));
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
        below[source - 1] += sensitivities[unit] * variance(i) * slope_squares[l - 1];
      }
    }
    sensitivities = below;
  }
  scale_curvatures_ = problem_.prior.group_sums(
      [&](const std::size_t i) { return curvatures_[i] * variance(i) / 4; });
}

const Vector& StepSizes::find(const Metric& metric, const Vector& precisions,
                              const Likelihood& likelihood, const double jitter,
                              const double scale_speed) {
  predict_curvatures(precisions, likelihood);
  const double factor = jitter * std::exp(metric.log_factor);
  for (std::size_t i = 0; i < weights_; ++i) {
    const int g = problem_.prior.group[i];
    const double stiffness = metric.weight_corrections[g] * curvatures_[i] / precisions[g];
    sizes_[i] = factor / std::sqrt(1 + kCurvatureShare * stiffness);
  }
  // A term's intercepts share no rows, so their stiffness does not add up as the weights' does.
  // Their energy errors do, which the fourth root offsets (Neal 2011, section 4.4).
  const Data& data = problem_.data;
  for (std::size_t i = weights_; i < curvatures_.size(); ++i) {
    const double share = kInterceptShare * weights_ / kCurvatureShare * data.grouped_outputs /
                         data.lookups / std::sqrt(1 + data.intercepts / kFewIntercepts);
    const double stiffness = metric.intercept_corrections[i - weights_] * curvatures_[i] /
                             precisions[problem_.prior.group[i]];
    sizes_[i] = factor * std::sqrt(share / (1 + stiffness));
  }
  const double allowance = kScaleShare * weights_ / kCurvatureShare / moving_.size();
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    const int g = moving_[m];
    const double stiffness =
        metric.scale_corrections[g] * scale_curvatures_[g] + group_sizes_[g] / 4;
    sizes_[curvatures_.size() + m] = scale_speed * factor * std::sqrt(allowance / stiffness);
  }
  for (std::size_t m = 0; m < parameters_; ++m) {
    const double share =
        kParameterShare * std::max(weights_, parameters_) / kCurvatureShare / parameters_;
    const double stiffness =
        metric.parameter_corrections[m] * parameter_curvature_ + kParameterPriorCurvature;
    sizes_[curvatures_.size() + moving_.size() + m] = factor * std::sqrt(share / stiffness);
  }
  return sizes_;
}

void StepSizes::learn(const Vector& squared_derivatives, const double rate, Metric& metric) const {
  // A geometric mean, which soon forgets the huge derivatives of a distant start.
  const auto blend = [rate](const double ratio, double& correction) {
    if (std::isfinite(ratio) && ratio > 0) correction *= std::pow(ratio / correction, rate);
  };
  const Prior& prior = problem_.prior;
  const Vector measured =
      prior.group_sums([&](const std::size_t i) { return squared_derivatives[i]; });
  const Vector predicted = prior.group_sums([&](const std::size_t i) { return curvatures_[i]; });
  for (std::size_t g = 0; g < measured.size(); ++g) {
    blend(measured[g] / predicted[g], metric.weight_corrections[g]);
  }
  for (std::size_t i = weights_; i < curvatures_.size(); ++i) {
    blend(squared_derivatives[i] / curvatures_[i], metric.intercept_corrections[i - weights_]);
  }
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    const int g = moving_[m];
    blend(squared_derivatives[curvatures_.size() + m] / scale_curvatures_[g],
          metric.scale_corrections[g]);
  }
  for (std::size_t m = 0; m < parameters_; ++m) {
    blend(squared_derivatives[curvatures_.size() + moving_.size() + m] / parameter_curvature_,
          metric.parameter_corrections[m]);
  }
}

}  // namespace bayesmlp
