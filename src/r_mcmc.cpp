// Bindings for the sampler.
#include <chrono>

#include "inference/mcmc/chain_run.h"
#include "r_convert.h"

using namespace bayesmlp;
using Rcpp::as;

namespace {

// A chain before and after its turn.
struct Turn {
  NamedVectors state;
  NamedVectors draws;
  double progress = 0;
  int warmup = 0;
};

}  // namespace

// A task has a chain's `index` and, to carry it on, its `state`. A chain stops after the settings'
// `seconds`, if there are any, with a `progress` under one.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_sample(const Rcpp::List& problem, const Rcpp::List& settings,
                       const Rcpp::List& tasks, const int cores, const Rcpp::Function& show) {
  const Problem model = as_problem(problem);
  // The least and the most draws, or one number for both.
  const auto lengths = as<std::vector<int>>(settings["warmup"]);
  const RunPlan plan{{lengths.front(), lengths.back()},
                     {settings["steps"], settings["held"], settings["descent"], settings["rotated"],
                      settings["pace"], Rf_asLogical(element(settings, "open_ended")) == TRUE},
                     settings["draws"]};
  if (plan.moves.rotated && plan.moves.descent <= 0) Rcpp::stop("A metric needs a descent.");
  const Architecture& network = model.architecture;
  if (plan.moves.held != 0 &&
      (plan.moves.held < 0 || network.hidden_layers() != 1 ||
       plan.moves.held + model.signs.monotone_units(network) >= network.layers()[0].units)) {
    Rcpp::stop("The held units do not fit the network.");
  }
  SEXP limit = element(settings, "seconds");
  const std::chrono::duration<double> longest(limit == R_NilValue ? R_PosInf : as<double>(limit));
  const std::vector<Random> streams = streams_of(settings, tasks);
  std::vector<Turn> turns(tasks.size());
  for (int c = 0; c < tasks.size(); ++c) {
    turns[c].state = as_named_vectors(element(tasks[c], "state"));
  }

  const auto take_turn = [&](const int c) {
    const auto started = std::chrono::steady_clock::now();
    ChainRun run(model, plan, streams[c], std::move(turns[c].state));
    do {
      run.draw();
      report_progress(run.progress());
    } while (!run.finished() && std::chrono::steady_clock::now() - started < longest);
    turns[c] = {run.save(), run.release_draws(), run.finished() ? 1 : run.progress(),
                run.warmup_draws()};
  };
  run_tasks(tasks.size(), cores, take_turn, watcher_of(show));

  using Rcpp::_;
  Rcpp::List chains(tasks.size());
  for (int c = 0; c < tasks.size(); ++c) {
    const Turn turn = std::exchange(turns[c], {});
    chains[c] = Rcpp::List::create(_["state"] = turn.state, _["draws"] = turn.draws,
                                   _["progress"] = turn.progress, _["warmup"] = turn.warmup);
  }
  return chains;
}

// The later draws of a descent of so many `steps` for each, with no exact moves. A task has an
// `index`, and case `weights` of its own.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_descend(const Rcpp::List& problem, const Rcpp::List& settings,
                        const Rcpp::List& tasks, const int cores, const Rcpp::Function& show) {
  std::vector<Problem> folds(tasks.size(), as_problem(problem));
  for (int f = 0; f < tasks.size(); ++f) {
    folds[f].data.weights = doubles_of(element(tasks[f], "weights"), folds[f].data.rows);
  }
  const int steps = settings["steps"];
  std::vector<Random> streams = streams_of(settings, tasks);
  std::vector<NamedVectors> draws(folds.size());
  const auto descend = [&](const int f) { draws[f] = trial_draws(folds[f], steps, streams[f]); };
  run_tasks(tasks.size(), cores, descend, watcher_of(show));
  Rcpp::List chains(tasks.size());
  for (int f = 0; f < tasks.size(); ++f) {
    chains[f] = Rcpp::List::create(Rcpp::_["draws"] = draws[f]);
  }
  return chains;
}

// Lets tests see a stream: a row each of uniform, normal and Gamma(shape, 1) draws.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix core_random_draws(const int seed, const int count, const double shape) {
  Random random(seed, 0);
  Rcpp::NumericMatrix draws(3, count);
  for (int i = 0; i < count; ++i) {
    draws(0, i) = random.uniform();
    draws(1, i) = random.normal();
    draws(2, i) = random.gamma(shape, 1);
  }
  return draws;
}
