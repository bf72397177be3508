// Bindings for energy minimisation, pruning and retraining.
#include "inference/laplace/evidence.h"
#include "inference/laplace/surgery.h"
#include "inference/map/energy.h"
#include "r_tasks.h"

using namespace bayesmlp;
using Rcpp::as;

namespace {

EnergySearch as_search(const Rcpp::List& settings) {
  const bool lbfgs = as<std::string>(settings["optimizer"]) == "lbfgs";
  return {{lbfgs ? Optimiser::kLbfgs : Optimiser::kConjugateGradients,
           as<int>(settings["iterations"]), as<double>(settings["tolerance"])},
          as<int>(settings["jumps"])};
}

}  // namespace

Work bayesmlp::energy_task(const Assignment& given) {
  const EnergySearch search = as_search(given.settings);
  const auto decay = as<double>(given.settings["decay"]);
  return [=]() -> Result {
    const Mode mode = minimise_energy(given.problem, decay, search, given.random);
    return [=] { return wrap_mode(mode); };
  };
}

Work bayesmlp::decay_path_task(const Assignment& given) {
  const EnergySearch search = as_search(given.settings);
  const auto decays = as<Vector>(given.settings["decay"]);
  return [=]() -> Result {
    return [path = decay_path(given.problem, decays, search, given.random)] {
      return Rcpp::List::import_transform(path.begin(), path.end(), wrap_mode);
    };
  };
}

Work bayesmlp::pruning_task(const Assignment& given) {
  const int count = given.settings["count"];
  const bool outputs_known = as<bool>(given.settings["outputs_known"]);
  return [=, mode = as_mode(given.task["mode"], given.problem)]() mutable -> Result {
    std::vector<int> removed;
    Vector saliencies;
    for (const Removal& removal : prune(given.problem, count, mode)) {
      removed.push_back(removal.weight + 1);
      saliencies.push_back(removal.saliency);
    }
    refresh_parameters(given.problem, outputs_known, mode);
    return [=] {
      Rcpp::List result = wrap_mode(mode);
      result["removed"] = removed;
      result["saliency"] = saliencies;
      return result;
    };
  };
}

// The settings hold the problems `before`, `added` and `dropped`.
Work bayesmlp::retraining_task(const Assignment& given) {
  const Problem before = as_problem(given.settings["before"]);
  const Problem added = as_problem(given.settings["added"]);
  const Problem dropped = as_problem(given.settings["dropped"]);
  return [=, mode = as_mode(given.task["mode"], given.problem)]() mutable -> Result {
    const bool followed = retrain(before, added, dropped, given.problem, mode);
    return [=] {
      Rcpp::List result = wrap_mode(mode);
      result["followed"] = followed;
      return result;
    };
  };
}
