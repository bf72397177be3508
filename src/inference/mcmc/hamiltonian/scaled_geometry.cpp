#include "inference/mcmc/hamiltonian/scaled_geometry.h"

#include <algorithm>
#include <cmath>

#include "inference/mcmc/tuning.h"
#include "inference/moving_parameters.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {

using namespace sampling;

ScaledGeometry::ScaledGeometry(ChainState& state)
    : problem_(state.problem),
      state_(state),
      posterior_(state),
      block_sizes_(problem_.prior.block_sizes()),
      rows_(problem_.data.total_weight()),
      weights_(problem_.architecture.size()),
      input_squares_(problem_.architecture.inputs()),
      term_squares_(problem_.data.terms->size()),
      term_outputs_(term_squares_.size()),
      variances_(problem_.size()),
      curvatures_(problem_.size()),
      weight_corrections_(block_sizes_.size(), 1),
      scale_corrections_(weight_corrections_),
      parameter_corrections_(MovingParameters(problem_).size(), 1),
      term_corrections_(term_squares_.size(), 1),
      sizes_(posterior_.size()) {
  const Data& data = problem_.data;
  for (std::size_t i = 0; i < input_squares_.size(); ++i) {
    for (int row = 0; row < data.rows; ++row) {
      input_squares_[i] += data.weight(row) / rows_ * std::pow(data.x[i * data.stride + row], 2);
    }
  }
  data.terms->for_each_derivative(
      data.term_view(), [&](const int row, const int output, const int j, const double value) {
        term_squares_[j] += data.weight(row) / rows_ * value * value;
        term_outputs_[j] = output;
      });
}

double ScaledGeometry::first_log_factor() const { return std::log(kFirstStepFactor); }

void ScaledGeometry::keep(Archive& archive) {
  archive("weight_corrections", weight_corrections_);
  archive("scale_corrections", scale_corrections_);
  archive("parameter_corrections", parameter_corrections_);
  archive("term_corrections", term_corrections_);
}

// A weight's curvature is rows x its source's mean square x the outputs' sensitivity to its unit.
// Both are worked out for each unit's typical weights, by rough formulas for tanh that warm-up
// corrects.
void ScaledGeometry::predict_curvatures(const ChainState& state) {
  const Vector& local_precisions = state.local_precisions;
  const Likelihood& likelihood = state.parameters.likelihood;
  const std::vector<Layer>& layers = problem_.architecture.layers();
  const Vector& precisions = posterior_.anchored_precisions();
  for (std::size_t i = 0; i < variances_.size(); ++i) {
    variances_[i] = 1 / (local_precisions[i] * precisions[problem_.prior.block[i]]);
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
  for (std::size_t k = 0; k < state.following.fields.size(); ++k) {
    sensitivities[k] *= state.following.fields[k].remaining_share();
  }
  for (std::size_t j = 0; j < term_squares_.size(); ++j) {
    curvatures_[weights_ + j] = sensitivities[term_outputs_[j]] * term_squares_[j];
  }
  problem_.prior.carry_curvatures_back(state.parameters.scales, curvatures_);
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
  scale_curvatures_ = problem_.prior.block_sums(
      [&](const std::size_t i) { return curvatures_[i] * variances_[i] / 4; });
}

const Vector& ScaledGeometry::begin_move(const double stage, const Precision precision,
                                         const double factor, Vector& position) {
  posterior_.begin_move(precision, position);
  predict_curvatures(state_);
  for (std::size_t w = 0; w < weights_; ++w) {
    const double stiffness =
        weight_corrections_[problem_.prior.block[w]] * curvatures_[w] * variances_[w];
    sizes_[w] =
        problem_.signs.is_absent(w) ? 0 : factor / std::sqrt(1 + kCurvatureShare * stiffness);
  }
  // A term's parameters hardly share rows, so their stiffness does not add up as the weights' does.
  // Their energy errors do, which the fourth root offsets (Neal 2011, section 4.4).
  const Terms& terms = *problem_.data.terms;
  const double term_share = kTermShare * weights_ / kCurvatureShare /
                            std::max(1, terms.count_with_parameters()) /
                            std::sqrt(1 + terms.size() / kFewTermParameters);
  for (int j = 0; j < terms.size(); ++j) {
    const double stiffness =
        term_corrections_[j] * curvatures_[weights_ + j] * variances_[weights_ + j];
    sizes_[weights_ + j] = factor * std::sqrt(term_share / (1 + stiffness));
  }
  const std::size_t first_scale = posterior_.first_scale();
  const std::vector<int>& moving = posterior_.moving_blocks();
  const double allowance = kMovingShare * weights_ / kCurvatureShare / moving.size();
  for (std::size_t m = 0; m < moving.size(); ++m) {
    const int g = moving[m];
    const double stiffness = scale_corrections_[g] * scale_curvatures_[g] + block_sizes_[g] / 4;
    sizes_[first_scale + m] =
        (stage > kScalesMoveFrom ? factor : 0) * std::sqrt(allowance / stiffness);
  }
  const std::size_t parameters = parameter_corrections_.size();
  for (std::size_t m = 0; m < parameters; ++m) {
    const double share =
        kMovingShare * std::max(weights_, parameters) / kCurvatureShare / parameters;
    const double stiffness =
        parameter_corrections_[m] * parameter_curvature_ + kParameterPriorCurvature;
    sizes_[first_scale + moving.size() + m] = factor * std::sqrt(share / stiffness);
  }
  return sizes_;
}

void ScaledGeometry::learn(const double rate) {
  const Vector squared_derivatives = posterior_.mean_squared_derivatives();
  // A geometric mean, which soon forgets the huge derivatives of a distant start.
  const auto blend = [rate](const double ratio, double& correction) {
    if (std::isfinite(ratio) && ratio > 0) correction *= std::pow(ratio / correction, rate);
  };
  Vector measured(block_sizes_.size());
  Vector predicted(measured);
  for (std::size_t w = 0; w < weights_; ++w) {
    measured[problem_.prior.block[w]] += squared_derivatives[w];
    predicted[problem_.prior.block[w]] += curvatures_[w];
  }
  for (std::size_t g = 0; g < measured.size(); ++g) {
    blend(measured[g] / predicted[g], weight_corrections_[g]);
  }
  for (int j = 0; j < problem_.data.terms->size(); ++j) {
    blend(squared_derivatives[weights_ + j] / curvatures_[weights_ + j], term_corrections_[j]);
  }
  std::size_t i = posterior_.first_scale();
  for (const int g : posterior_.moving_blocks()) {
    blend(squared_derivatives[i++] / scale_curvatures_[g], scale_corrections_[g]);
  }
  for (double& correction : parameter_corrections_) {
    blend(squared_derivatives[i++] / parameter_curvature_, correction);
  }
}

}  // namespace bayesmlp
