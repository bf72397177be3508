// Bindings for the evidence of a sampled model.
#include "inference/mcmc/tempering.h"
#include "r_convert.h"

using namespace bayesmlp;

namespace {

std::vector<ParameterPrior> references_of(const Rcpp::List& settings, const Problem& problem) {
  std::vector<ParameterPrior> priors = problem.parameter_priors;
  const Vector shapes = vector_of(settings["shape"], priors.size());
  const Vector rates = vector_of(settings["rate"], priors.size());
  for (std::size_t j = 0; j < priors.size(); ++j) {
    priors[j].shape = shapes[j];
    priors[j].rate = rates[j];
  }
  return priors;
}

}  // namespace

// A task has a chain's `index` and `state`. Returns its new `state` and its `log_likelihood`s.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_sample_rung(const Rcpp::List& problem, const Rcpp::List& settings,
                            const Rcpp::List& tasks, const int cores, const Rcpp::Function& show) {
  const Problem model = as_problem(problem);
  const MovePlan moves{settings["steps"], settings["held"], 0, false, 1};
  const std::vector<ParameterPrior> references = references_of(settings, model);
  const Rung rung{settings["power"], settings["warmup"], settings["draws"]};
  std::vector<Random> streams = streams_of(settings, tasks);
  std::vector<NamedVectors> states;
  for (const Rcpp::List task : tasks) states.push_back(as_named_vectors(task["state"]));
  std::vector<Vector> values(states.size());
  const auto run = [&](const int c) {
    values[c] = sample_rung(model, references, moves, rung, streams[c], states[c]);
  };
  run_tasks(tasks.size(), cores, run, watcher_of(show));
  Rcpp::List chains(tasks.size());
  for (int c = 0; c < tasks.size(); ++c) {
    chains[c] =
        Rcpp::List::create(Rcpp::_["state"] = states[c], Rcpp::_["log_likelihood"] = values[c]);
  }
  return chains;
}

// For each task, a row for each of the settings' `draws`, with the fields of a PriorDraw.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_sample_prior(const Rcpp::List& problem, const Rcpp::List& settings,
                             const Rcpp::List& tasks, const int cores, const Rcpp::Function& show) {
  const Problem model = as_problem(problem);
  const std::vector<ParameterPrior> references = references_of(settings, model);
  const int count = settings["draws"];
  std::vector<Random> streams = streams_of(settings, tasks);
  std::vector<std::vector<PriorDraw>> draws(streams.size());
  const auto run = [&](const int t) {
    draws[t] = sample_prior(model, references, count, streams[t]);
  };
  run_tasks(tasks.size(), cores, run, watcher_of(show));
  Rcpp::List results(tasks.size());
  for (int t = 0; t < tasks.size(); ++t) {
    Matrix values(count, 2);
    for (int i = 0; i < count; ++i) {
      values(i, 0) = draws[t][i].log_likelihood;
      values(i, 1) = draws[t][i].log_factor;
    }
    results[t] = wrap_matrix(values);
  }
  return results;
}
