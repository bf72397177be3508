// Bindings for energy minimisation, pruning and retraining.
#include "inference/laplace/evidence.h"
#include "inference/laplace/surgery.h"
#include "inference/map/annealing.h"
#include "inference/map/energy.h"
#include "r_convert.h"

using namespace bayesmlp;
using Rcpp::as;

namespace {

EnergySearch as_search(const Rcpp::List& settings) {
  const bool lbfgs = as<std::string>(settings["optimizer"]) == "lbfgs";
  return {{lbfgs ? Optimiser::kLbfgs : Optimiser::kConjugateGradients,
           as<int>(settings["iterations"]), as<double>(settings["tolerance"])},
          as<int>(settings["jumps"])};
}

std::vector<Mode> modes_of(const Rcpp::List& tasks, const Problem& problem) {
  std::vector<Mode> modes;
  for (const Rcpp::List task : tasks) modes.push_back(as_mode(task["mode"], problem));
  return modes;
}

Rcpp::List wrap_modes(const std::vector<Mode>& modes) {
  Rcpp::List results(modes.size());
  std::transform(modes.begin(), modes.end(), results.begin(), wrap_mode);
  return results;
}

void add_field(Rcpp::List& results, const int index, const char* const name,
               const Rcpp::RObject& value) {
  Rcpp::List result = results[index];
  result[name] = value;
  results[index] = result;
}

// f(x) returns the value and then the gradient. For tests on the calling thread only.
class RObjective final : public Objective {
 public:
  explicit RObjective(const Rcpp::Function& f) : f_(f) {}
  double evaluate(const Vector& x, Vector& gradient) override {
    const Vector both = vector_of(f_(x), x.size() + 1);
    std::copy(both.begin() + 1, both.end(), gradient.begin());
    return both[0];
  }

 private:
  const Rcpp::Function& f_;
};

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List core_minimise_energy(const Rcpp::List& problem, const Rcpp::List& settings,
                                const Rcpp::List& tasks, const int cores,
                                const Rcpp::Function& show) {
  const Problem model = as_problem(problem);
  const EnergySearch search = as_search(settings);
  const auto decay = as<double>(settings["decay"]);
  std::vector<Random> streams = streams_of(settings, tasks);
  std::vector<Mode> modes(tasks.size());
  const auto run = [&](const int s) {
    modes[s] = minimise_energy(model, decay, search, streams[s]);
  };
  run_tasks(tasks.size(), cores, run, watcher_of(show));
  return wrap_modes(modes);
}

// A task has a fold's `index`, and the `problem` of its training rows.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_decay_paths(const Rcpp::List& problem, const Rcpp::List& settings,
                            const Rcpp::List& tasks, const int cores, const Rcpp::Function& show) {
  static_cast<void>(problem);
  const EnergySearch search = as_search(settings);
  const auto decays = as<Vector>(settings["decay"]);
  std::vector<Random> streams = streams_of(settings, tasks);
  std::vector<Problem> folds;
  for (const Rcpp::List task : tasks) folds.push_back(as_problem(task["problem"]));
  std::vector<std::vector<Mode>> paths(folds.size());
  const auto run = [&](const int f) {
    paths[f] = decay_path(folds[f], decays, search, streams[f]);
  };
  run_tasks(tasks.size(), cores, run, watcher_of(show));
  Rcpp::List results(paths.size());
  std::transform(paths.begin(), paths.end(), results.begin(), wrap_modes);
  return results;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List core_prune(const Rcpp::List& problem, const Rcpp::List& settings,
                      const Rcpp::List& tasks, const int cores, const Rcpp::Function& show) {
  const Problem model = as_problem(problem);
  const int count = settings["count"];
  const bool outputs_known = as<bool>(settings["outputs_known"]);
  std::vector<Mode> modes = modes_of(tasks, model);
  std::vector<std::vector<Removal>> removals(modes.size());
  const auto run = [&](const int m) {
    removals[m] = prune(model, count, modes[m]);
    refresh_parameters(model, outputs_known, modes[m]);
  };
  run_tasks(tasks.size(), cores, run, watcher_of(show));

  Rcpp::List results = wrap_modes(modes);
  for (int m = 0; m < results.size(); ++m) {
    std::vector<int> weights;
    Vector saliencies;
    for (const Removal& removal : removals[m]) {
      weights.push_back(removal.weight + 1);
      saliencies.push_back(removal.saliency);
    }
    add_field(results, m, "removed", Rcpp::wrap(weights));
    add_field(results, m, "saliency", Rcpp::wrap(saliencies));
  }
  return results;
}

// The settings hold the problems `before`, `added` and `dropped`.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_retrain(const Rcpp::List& problem, const Rcpp::List& settings,
                        const Rcpp::List& tasks, const int cores, const Rcpp::Function& show) {
  const Problem after = as_problem(problem);
  const Problem before = as_problem(settings["before"]);
  const Problem added = as_problem(settings["added"]);
  const Problem dropped = as_problem(settings["dropped"]);
  std::vector<Mode> modes = modes_of(tasks, after);
  std::vector<int> followed(modes.size());
  const auto run = [&](const int m) {
    followed[m] = retrain(before, added, dropped, after, modes[m]);
  };
  run_tasks(tasks.size(), cores, run, watcher_of(show));

  Rcpp::List results = wrap_modes(modes);
  for (int m = 0; m < results.size(); ++m) {
    add_field(results, m, "followed", Rcpp::wrap(followed[m] != 0));
  }
  return results;
}

// The loss of each row of residuals.
// [[Rcpp::export(rng = false)]]
std::vector<double> core_losses(const Rcpp::List& loss, const Rcpp::NumericMatrix& residuals) {
  const ResidualLoss table = as_loss(loss);
  Vector losses(residuals.nrow());
  for (int row = 0; row < residuals.nrow(); ++row) {
    losses[row] =
        table.at(table.size_of(residuals.ncol(), residuals.begin() + row, residuals.nrow())).loss;
  }
  return losses;
}

// Lets tests run the optimisers and annealing on functions whose minima are known.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_minimise(const Rcpp::Function& f, const std::vector<double>& start,
                         const Rcpp::List& settings) {
  const EnergySearch search = as_search(settings);
  RObjective objective(f);
  Random random(as<int>(settings["seed"]), 0);
  const auto jump = [](double /*heat*/, Random& stream, Vector& x) {
    x[static_cast<int>(stream.uniform() * x.size())] += stream.normal();
  };
  Mode mode;
  mode.weights = start;
  mode.search = anneal(
      jump, [&](Vector& x) { return minimise(objective, search.search, x); }, search.jumps, random,
      mode.weights);
  return wrap_mode(mode);
}
