#include "inference/map/energy.h"

#include <algorithm>

#include "inference/covariance.h"
#include "inference/family_parameters.h"
#include "inference/map/annealing.h"
#include "inference/optimisation/penalised_error.h"
#include "inference/optimisation/signed_search.h"
#include "inference/optimisation/tuning.h"

namespace bayesmlp {

using namespace optimising;

namespace {

double starting_weight(const Layer& layer, const int source, Random& random) {
  return random.normal() * (source == 0 ? kStartingBias : 1 / std::sqrt(layer.stride - 1));
}

// The terms' parameters start at zero.
Vector random_weights(const Problem& problem, Random& random) {
  Vector weights;
  for (const Layer& layer : problem.architecture.layers()) {
    for (int i = 0; i < layer.units * layer.stride; ++i) {
      weights.push_back(starting_weight(layer, i % layer.stride, random));
    }
  }
  weights.resize(problem.size());
  return weights;
}

// A network's minima differ in what its units do, so a jump gives some of them a fresh start.
void restart_units(const Architecture& architecture, const double heat, Random& random,
                   Vector& weights) {
  const int l = static_cast<int>(random.uniform() * architecture.hidden_layers());
  const Layer& layer = architecture.layers()[l];
  const Layer& above = architecture.layers()[l + 1];
  const int count =
      1 + static_cast<int>(heat * random.uniform() * layer.units * kMostUnitsRestarted);
  for (int made = 0; made < count; ++made) {
    const int unit = static_cast<int>(random.uniform() * layer.units);
    const double steepness = std::exp(kMostLogSteepness * random.uniform());
    for (int i = 0; i < layer.stride; ++i) {
      weights[layer.first + unit * layer.stride + i] =
          steepness * random.normal() / std::sqrt(std::max(1, layer.inputs));
    }
    for (int k = 0; k < above.units; ++k) {
      weights[above.first + k * above.stride + 1 + unit] = kRestartedOutput * random.normal();
    }
  }
}

Vector precisions_for(const Problem& problem, const double decay) {
  Vector precisions(problem.architecture.size(), 2 * decay * problem.data.total_weight());
  const Vector& own = problem.data.terms->precisions();
  precisions.insert(precisions.end(), own.begin(), own.end());
  return precisions;
}

// The error in both precisions, and the search that suits the network's size.
class EnergyDescent {
 public:
  explicit EnergyDescent(const Problem& problem)
      : problem_(problem), rough_(problem, Precision::kSingle), exact_(problem) {}

  void set(const Mode& mode) {
    mode_ = &mode;
    rough_.set(mode.likelihood, mode.precisions);
    exact_.set(mode.likelihood, mode.precisions);
  }

  // The family's learned parameters are part of the loss, so they alternate with the descent.
  void with_parameters(const Search& search, Mode& mode) {
    for (int round = 0; round < kParameterRounds && learns_parameters(problem_); ++round) {
      set(mode);
      const Search brief{search.optimiser, kIterationsPerParameterRound, search.tolerance};
      if ((*this)(brief, mode.weights).status == Status::kFailed) break;
      estimate_parameters(problem_, problem_.outputs(mode.weights), {}, mode.likelihood);
    }
    set(mode);
    const int reserve = std::min(kCrawlIterations, search.iterations / 2);
    mode.search =
        (*this)({search.optimiser, search.iterations - reserve, search.tolerance}, mode.weights);
    if (mode.search.status != Status::kIterationLimit) return;
    const int earlier = mode.search.iterations;
    mode.search = minimise_within(problem_.signs, exact_,
                                  {search.optimiser, reserve, std::max(search.tolerance, kCrawl)},
                                  mode.weights);
    mode.search.iterations += earlier;
  }

  Minimum operator()(const Search& search, Vector& weights) {
    const bool small = problem_.size() <= kMostPreconditionedWeights && !problem_.signs.any();
    return small ? preconditioned(search, weights) : rough_then_exact(search, weights);
  }

 private:
  // Single precision does the bulk of the work, at twice the speed.
  Minimum rough_then_exact(Search search, Vector& weights) {
    const int first = minimise_within(problem_.signs, rough_, search, weights).iterations;
    search.iterations -= first;
    Minimum result = minimise_within(problem_.signs, exact_, search, weights);
    result.iterations += first;
    return result;
  }

  // A small network's Hessian costs only a few gradients. With it, as in Levenberg-Marquardt, a
  // search gets down the narrow valleys of nearly unpenalised fits.
  Minimum preconditioned(const Search& search, Vector& weights) {
    Minimum result{0, 0, Status::kIterationLimit};
    double damping = problem_.data.total_weight();
    while (result.status == Status::kIterationLimit && result.iterations < search.iterations) {
      const int earlier = result.iterations;
      const int stretch = std::min(kIterationsPerHessian, search.iterations - earlier);
      result = minimise(exact_, {search.optimiser, stretch, search.tolerance}, weights);
      result.iterations += earlier;
      if (result.status != Status::kIterationLimit) break;
      damping = std::max(damping * kDampingFall, kLeastDamping * problem_.data.total_weight());
      Vector deviations = mode_->precisions;
      for (double& value : deviations) value = 1 / std::sqrt(value + damping);
      exact_.preconditioner = [covariance = covariance_at({problem_, weights, mode_->likelihood},
                                                          HessianType::kOuterProduct, deviations)](
                                  Vector& vector) { covariance.multiply(vector); };
    }
    exact_.preconditioner = nullptr;
    return result;
  }

  const Problem& problem_;
  PenalisedError rough_;
  PenalisedError exact_;
  const Mode* mode_ = nullptr;
};

}  // namespace

Mode minimise_energy(const Problem& problem, const double decay, const EnergySearch& settings,
                     Random& random) {
  Mode mode{random_weights(problem, random), precisions_for(problem, decay), problem.likelihood};
  EnergyDescent descend(problem);
  descend.with_parameters(settings.search, mode);
  if (settings.jumps == 0 || problem.architecture.hidden_layers() == 0 ||
      mode.search.status == Status::kFailed) {
    return mode;
  }
  // Jumps are judged by brief descents. They start from the finished one, or they could leave it
  // for a worse minimum that is only quicker to reach.
  const Search brief{settings.search.optimiser,
                     std::min(settings.search.iterations, kIterationsPerJump), kCrawl};
  const auto jump = [&](const double heat, Random& stream, Vector& weights) {
    report_progress(1 - heat);
    restart_units(problem.architecture, heat, stream, weights);
  };
  const auto quench = [&](Vector& weights) { return descend(brief, weights); };
  const int earlier = mode.search.iterations +
                      anneal(jump, quench, settings.jumps, random, mode.weights).iterations;
  descend.with_parameters(settings.search, mode);
  mode.search.iterations += earlier;
  return mode;
}

std::vector<Mode> decay_path(const Problem& problem, const Vector& decays,
                             const EnergySearch& settings, Random& random) {
  EnergyDescent descend(problem);
  Mode mode{Vector(problem.size()), {}, problem.likelihood};
  std::vector<Mode> path;
  for (const double decay : decays) {
    add_scaled(path.empty() ? 1 : kPathShake, random_weights(problem, random), mode.weights);
    mode.precisions = precisions_for(problem, decay);
    descend.with_parameters(settings.search, mode);
    path.push_back(mode);
    report_progress(static_cast<double>(path.size()) / decays.size());
  }
  return path;
}

}  // namespace bayesmlp
