#include "inference/mcmc/adaptation/start.h"

#include <algorithm>
#include <cmath>

#include "inference/mcmc/tuning.h"
#include "inference/optimisation/penalised_error.h"
#include "inference/optimisation/signed_search.h"
#include "inference/optimisation/tuning.h"

namespace bayesmlp {

using namespace sampling;

namespace {

// Sets the terms' parameters to their mode without the network. Otherwise it would take up their
// share first, through any input that follows them, and be slow to give it back.
void start_terms(const Problem& problem, Parameters& start) {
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

Scales rough_scales(const Problem& problem) {
  Scales scales = problem.prior.start;
  for (std::size_t g = 0; g < scales.precisions.size(); ++g) {
    if (problem.prior.shapes[g] > 0) {
      scales.precisions[g] /= std::pow(kStartingRoughness, 2);
    }
  }
  return scales;
}

Parameters random_start(const Problem& problem, const Scales& scales, Random& random) {
  Parameters start{problem.prior.weight_precisions(scales), scales, problem.likelihood};
  const std::size_t first_output = problem.architecture.layers().back().first;
  const double least_precision =
      1 / std::pow(kStartingRoughness * optimising::kWidestStartingOutput, 2);
  for (std::size_t i = 0; i < start.weights.size(); ++i) {
    if (i >= first_output) start.weights[i] = std::max(start.weights[i], least_precision);
    start.weights[i] = (i < first_output ? 1 : kStartingOutputShare) * random.normal() /
                       std::sqrt(start.weights[i]);
  }
  std::fill(start.weights.begin() + problem.architecture.size(), start.weights.end(), 0);
  problem.signs.fold(start.weights);
  if (problem.architecture.hidden_layers() == 0) {
    PenalisedError error(problem, Precision::kDouble);
    error.set(start.likelihood, problem.prior.weight_precisions(scales));
    minimise_within(problem.signs, error, {Optimiser::kLbfgs, kLinearStartIterations},
                    start.weights);
  } else if (problem.data.terms->size() > 0) {
    start_terms(problem, start);
  }
  return start;
}

}  // namespace bayesmlp
