#include "inference/energy.h"

#include <algorithm>
#include <limits>

#include "inference/annealing.h"
#include "inference/knob.h"
#include "inference/penalised_error.h"

namespace bayesmlp {
namespace {

double starting_weight(const Layer& layer, const int source, Random& random) {
  return random.normal() * (source == 0 ? knob("sb", 0.5) : knob("sw", 1) / std::sqrt(layer.stride - 1));
}

Vector random_weights(const Architecture& architecture, Random& random) {
  Vector weights;
  for (const Layer& layer : architecture.layers()) {
    for (int i = 0; i < layer.units * layer.stride; ++i) {
      weights.push_back(starting_weight(layer, i % layer.stride, random));
    }
  }
  return weights;
}

// A network's minima differ in what its units do, so a jump gives some of them a fresh start.
void restart_units(const Architecture& architecture, const double heat, Random& random, Vector& weights) {
  const int l = static_cast<int>(random.uniform() * architecture.hidden_layers());
  const Layer& layer = architecture.layers()[l];
  const Layer& above = architecture.layers()[l + 1];
  const int count = 1 + static_cast<int>(heat * random.uniform() * layer.units * knob("ju", 0.4));
  for (int made = 0; made < count; ++made) {
    const int unit = static_cast<int>(random.uniform() * layer.units);
    const double steepness = std::exp(knob("steep", 2) * random.uniform());
    for (int i = 0; i < layer.stride; ++i) {
      weights[layer.first + unit * layer.stride + i] = steepness * random.normal() / std::sqrt(std::max(1, layer.inputs));
    }
    for (int k = 0; k < above.units; ++k) weights[above.first + k * above.stride + 1 + unit] = 0.01 * random.normal();
  }
}

// The error in both precisions, and the search that suits the network's size.
class EnergyDescent {
 public:
  explicit EnergyDescent(const Problem& problem)
      : problem_(problem), rough_(problem, Precision::kSingle), exact_(problem) {}

  void set_decay(const double decay) {
    precisions_.assign(problem_.architecture.size(), 2 * decay * problem_.data.total_weight());
    rough_.set(problem_.likelihood, precisions_);
    exact_.set(problem_.likelihood, precisions_);
  }

  const Vector& precisions() const { return precisions_; }

  Minimum operator()(const Search& search, Vector& weights) {
    return problem_.architecture.size() <= knob("small", 100) ? preconditioned(search, weights)
                                                             : rough_then_exact(search, weights);
  }

 private:
  // Single precision does the bulk of the work, at twice the speed.
  Minimum rough_then_exact(Search search, Vector& weights) {
    const int first = minimise(rough_, search, weights).iterations;
    search.iterations -= first;
    Minimum result = minimise(exact_, search, weights);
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
      const int stretch = std::min<int>(knob("stretch", 30), search.iterations - earlier);
      result = minimise(exact_, {search.optimiser, stretch, search.tolerance}, weights);
      result.iterations += earlier;
      if (result.status != Status::kIterationLimit) break;
      damping = std::max(damping * knob("damp", 0.01), knob("floor", 1e-9) * problem_.data.total_weight());
      const Vector deviations(weights.size(), 1 / std::sqrt(precisions_[0] + damping));
      exact_.preconditioner =
          [covariance = covariance_at({problem_, weights, problem_.likelihood}, HessianType::kOuterProduct, deviations)](
              Vector& vector) { covariance.multiply(vector); };
    }
    exact_.preconditioner = nullptr;
    return result;
  }

  const Problem& problem_;
  PenalisedError rough_;
  PenalisedError exact_;
  Vector precisions_;
};

}  // namespace

Mode minimise_energy(const Problem& problem, const double decay, const EnergySearch& settings, Random& random) {
  EnergyDescent descend(problem);
  descend.set_decay(decay);
  Mode mode{random_weights(problem.architecture, random), descend.precisions(), problem.likelihood};
  int annealing_iterations = 0;
  if (settings.jumps > 0 && problem.architecture.hidden_layers() > 0) {
    const Search brief{settings.search.optimiser, std::min<int>(settings.search.iterations, knob("brief", 300)), knob("btol", 1e-4)};
    const auto jump = [&](const double heat, Random& stream, Vector& weights) {
      report_progress(1 - heat);
      restart_units(problem.architecture, heat, stream, weights);
    };
    annealing_iterations =
        anneal(jump, [&](Vector& weights) { return descend(brief, weights); }, settings.jumps, random, mode.weights).iterations;
  }
  mode.search = descend(settings.search, mode.weights);
  mode.search.iterations += annealing_iterations;
  return mode;
}

Matrix decay_path(const Problem& problem, const Vector& decays, const EnergySearch& settings, Random& random) {
  EnergyDescent descend(problem);
  Vector weights(problem.architecture.size());
  Matrix path(problem.architecture.size(), decays.size());
  for (int d = 0; d < path.columns(); ++d) {
    // A strong decay leaves idle units at exactly zero, where they have no gradient to wake them.
    add_scaled(d == 0 ? 1 : knob("wake", 0.1), random_weights(problem.architecture, random), weights);
    descend.set_decay(decays[d]);
    const bool failed = descend(settings.search, weights).status == Status::kFailed;
    for (int i = 0; i < path.rows(); ++i) path(i, d) = failed ? std::numeric_limits<double>::quiet_NaN() : weights[i];
    report_progress((d + 1.0) / path.columns());
  }
  return path;
}

}  // namespace bayesmlp
