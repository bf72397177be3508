// Steps for the terms' parameters, in directions that Hamiltonian moves travel slowly.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "inference/mcmc/tuning.h"
#include "inference/mcmc/updates/update.h"
#include "inference/slice.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {

// The likelihood is flat along each of the problem's shifts, so the prior alone decides these
// draws.
class Shifts final : public Update {
 public:
  using Update::Update;

  void apply(double /*stage*/) override {
    const Problem& problem = state_.problem;
    Vector& weights = state_.parameters.weights;
    const auto pull = [&](const Vector& values, const int index) {
      return problem.prior.pull(
          state_.parameters.scales, [&](const int i) { return values[i]; }, index);
    };
    for (const auto& [indices, amounts] : problem.shifts) {
      for (std::size_t j = 0; j < indices.size(); ++j) direction_[indices[j]] = amounts[j];
      double precision = 0;
      double slope = 0;
      for (const int i : indices) {
        precision += direction_[i] * pull(direction_, i);
        slope += direction_[i] * pull(weights, i);
      }
      const double distance = state_.random.normal() / std::sqrt(precision) - slope / precision;
      // Where a weight has a sign, the draw is a Metropolis proposal.
      const bool allowed = std::all_of(indices.begin(), indices.end(), [&](const int i) {
        const double moved = weights[i] + distance * direction_[i];
        return problem.signs.folded(i, moved) == moved;
      });
      for (const int i : indices) {
        weights[i] += allowed * distance * std::exchange(direction_[i], 0);
      }
    }
  }

 private:
  Vector direction_ = Vector(state_.problem.size());
};

// Draws each learned scale and regression of the terms with their standardised innovations held,
// which frees a scale that is near zero (Yu and Meng 2011).
class TermScales final : public Update {
 public:
  using Update::Update;

  void apply(const double stage) override {
    if (problem_.data.terms->size() == 0 || stage <= sampling::kScalesMoveFrom) return;
    // The terms' blocks are the prior's last.
    for (int b = prior_.block[first_]; b <= prior_.block.back(); ++b) {
      if (prior_.shapes[b] > 0) draw_precision(b);
    }
    for (std::size_t r = 0; r < prior_.regressions.size(); ++r) draw_regression(r);
  }

 private:
  void draw_precision(const int block) {
    Scales& scales = state_.parameters.scales;
    Vector own(state_.parameters.weights.begin() + first_, state_.parameters.weights.end());
    prior_.to_innovations(scales, own);
    for (std::size_t j = 0; j < own.size(); ++j) own[j] *= prior_.block[first_ + j] == block;
    Vector counts(prior_.shapes.size());
    Vector squares(counts);
    prior_.count_regressions(scales, counts, squares);
    const double shape = prior_.shapes[block] + counts[block] / 2;
    const double rate = scales.rates[prior_.pool[block]] + squares[block] / 2;
    const double start = std::log(scales.precisions[block]);
    scales.precisions[block] = std::exp(draw_along(
        own, start, [&](const double at) { return std::expm1((start - at) / 2); },
        [&](const double at) { return shape * at - rate * std::exp(at); }));
  }

  // In units of its prior's standard deviation.
  void draw_regression(const std::size_t r) {
    Scales& scales = state_.parameters.scales;
    const Regression& regression = prior_.regressions[r];
    Vector sources(problem_.data.terms->size());
    for (const int i : regression.members) {
      sources[i - first_] = state_.parameters.weights[i - regression.distance];
    }
    const double unit =
        1 / std::sqrt(scales.precisions[regression.block] * prior_.regression_weight(scales, r));
    const double start = scales.regressions[r] / unit;
    scales.regressions[r] =
        unit * draw_along(
                   sources, start, [&](const double at) { return unit * (at - start); },
                   [](const double at) { return -at * at / 2; });
  }

  // Draws a quantity that, `at` any value, adds distance(at) times `direction` to the innovations.
  template <class Distance, class Density>
  double draw_along(Vector& direction, const double start, const Distance& distance,
                    const Density& log_prior) {
    Parameters& parameters = state_.parameters;
    prior_.from_innovations(parameters.scales, direction);
    Matrix added(problem_.data.rows, problem_.architecture.outputs());
    problem_.data.terms->add_by_parameters(state_.term_view(), direction.data(), added.view());
    const Vector before = state_.outputs;
    double position = start;
    const auto log_density = [&](const double at) {
      position = at;
      state_.outputs = before;
      add_scaled(distance(at), added.values(), state_.outputs);
      return log_prior(at) - state_.engine->error_of(state_.outputs.data(), parameters.likelihood);
    };
    slice_sample(log_density, start, state_.random);
    add_scaled(distance(position), direction.data(), &parameters.weights[first_], direction.size());
    return position;
  }

  const Problem& problem_ = state_.problem;
  const Prior& prior_ = problem_.prior;
  const int first_ = problem_.architecture.size();
};

}  // namespace bayesmlp
