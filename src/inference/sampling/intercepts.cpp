#include "inference/sampling/intercepts.h"

#include <cmath>

#include "inference/slice.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {
namespace {

// What the intercepts of one of the prior's groups add to the outputs.
Vector contributions(const Problem& problem, const Vector& weights, const int group) {
  const Data& data = problem.data;
  const int first = problem.architecture.size();
  Vector added(static_cast<std::size_t>(data.rows) * problem.architecture.outputs());
  for (int j = 0; j < data.lookups; ++j) {
    const int* const levels = data.levels + j * data.stride;
    if (problem.prior.group[first + levels[0]] != group) continue;
    double* const column =
        added.data() + static_cast<std::size_t>(j % data.grouped_outputs) * data.rows;
    for (int row = 0; row < data.rows; ++row) column[row] += weights[first + levels[row]];
  }
  return added;
}

}  // namespace

void draw_trades(const Problem& problem, Random& random, Parameters& parameters) {
  for (const Trade& trade : problem.trades) {
    double precision = 0;
    double pull = 0;
    for (std::size_t j = 0; j < trade.indices.size(); ++j) {
      const int i = trade.indices[j];
      const double weighted =
          trade.amounts[j] * parameters.scales.precisions[problem.prior.group[i]];
      precision += weighted * trade.amounts[j];
      pull += weighted * parameters.weights[i];
    }
    const double distance = random.normal() / std::sqrt(precision) - pull / precision;
    for (std::size_t j = 0; j < trade.indices.size(); ++j) {
      parameters.weights[trade.indices[j]] += distance * trade.amounts[j];
    }
  }
}

void draw_spreads(const Problem& problem, Engine& engine, Random& random, Parameters& parameters,
                  Vector& outputs) {
  if (problem.data.intercepts == 0) return;
  const Prior& prior = problem.prior;
  const int first = problem.architecture.size();
  // The spreads are the prior's last groups.
  for (int g = prior.group[first]; g <= prior.group.back(); ++g) {
    const Vector added = contributions(problem, parameters.weights, g);
    const Vector before = outputs;
    const double start = std::log(parameters.scales.precisions[g]);
    double position = start;
    const auto stretch = [&] { return std::exp((start - position) / 2); };
    const auto log_density = [&](const double log_precision) {
      position = log_precision;
      outputs = before;
      add_scaled(stretch() - 1, added, outputs);
      return prior.shapes[g] * position -
             parameters.scales.rates[prior.pool[g]] * std::exp(position) -
             engine.error_of(outputs.data(), parameters.likelihood);
    };
    slice_sample(log_density, start, random);
    parameters.scales.precisions[g] = std::exp(position);
    const double factor = stretch();
    for (int i = first; i < problem.size(); ++i) {
      if (prior.group[i] == g) parameters.weights[i] *= factor;
    }
  }
}

}  // namespace bayesmlp
