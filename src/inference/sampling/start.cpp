#include "inference/sampling/start.h"

#include <algorithm>
#include <cmath>

#include "inference/optimising/penalised_error.h"
#include "inference/optimising/tuning.h"
#include "inference/sampling/tuning.h"

namespace bayesmlp {

using namespace sampling;

namespace {

// Sets the intercepts to their mode without the network. Otherwise it would take up the groups'
// differences first, through any input that is constant within them, and be slow to give them back.
void start_intercepts(const Problem& problem, Parameters& start) {
  Problem alone = problem;
  alone.architecture =
      Architecture(0, {}, problem.architecture.outputs(), problem.architecture.activation(), false);
  alone.data.factors = nullptr;
  const int biases = alone.architecture.size();
  const int first = problem.architecture.size();
  const Vector precisions = problem.prior.weight_precisions(start.scales);
  Vector penalties(biases, 1);
  penalties.insert(penalties.end(), precisions.begin() + first, precisions.end());
  PenalisedError error(alone, Precision::kDouble);
  error.set(start.likelihood, penalties);
  Vector weights(alone.size());
  minimise(error, {Optimiser::kLbfgs, kLinearStartIterations}, weights);
  std::copy(weights.begin() + biases, weights.end(), start.weights.begin() + first);
}

}  // namespace

Parameters random_start(const Problem& problem, Random& random) {
  Scales scales = problem.prior.start;
  for (std::size_t g = 0; g < scales.precisions.size(); ++g) {
    if (problem.prior.shapes[g] > 0) {
      scales.precisions[g] /= std::pow(kStartingRoughness, 2);
    }
  }
  Parameters start{problem.prior.weight_precisions(scales), scales, problem.likelihood};
  const std::size_t first_output = problem.architecture.layers().back().first;
  const double least_precision =
      1 / std::pow(kStartingRoughness * optimising::kWidestStartingOutput, 2);
  for (std::size_t i = 0; i < start.weights.size(); ++i) {
    if (i >= first_output) start.weights[i] = std::max(start.weights[i], least_precision);
    start.weights[i] = (i < first_output ? 1 : kStartingOutputShare) * random.normal() /
                       std::sqrt(start.weights[i]);
  }
  if (problem.architecture.hidden_layers() == 0) {
    PenalisedError error(problem, Precision::kDouble);
    error.set(start.likelihood, problem.prior.weight_precisions(scales));
    minimise(error, {Optimiser::kLbfgs, kLinearStartIterations}, start.weights);
  } else if (problem.data.intercepts > 0) {
    start_intercepts(problem, start);
  }
  return start;
}

}  // namespace bayesmlp
