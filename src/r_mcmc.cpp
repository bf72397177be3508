// Bindings for the sampler.
#include <chrono>

#include "inference/mcmc/chain_run.h"
#include "r_tasks.h"

namespace bayesmlp {

// To carry a chain on, it has that chain's `state`. The chain stops after the settings' `seconds`,
// if there are any, with a `progress` under one.
Work chain_task(const Assignment& given) {
  const Rcpp::List& settings = given.settings;
  // The least and the most draws, or one number for both.
  const auto lengths = Rcpp::as<std::vector<int>>(settings["warmup"]);
  const RunPlan plan{{lengths.front(), lengths.back()},
                     {settings["steps"], settings["descent"], settings["rotated"], settings["pace"],
                      Rf_asLogical(element(settings, "open_ended")) == TRUE},
                     settings["draws"]};
  if (plan.moves.rotated && plan.moves.descent <= 0) Rcpp::stop("A metric needs a descent.");
  SEXP limit = element(settings, "seconds");
  const std::chrono::duration<double> longest(limit == R_NilValue ? R_PosInf : Rf_asReal(limit));
  return [=, state = as_named_vectors(element(given.task, "state"))]() mutable -> Result {
    const auto started = std::chrono::steady_clock::now();
    ChainRun run(given.problem, plan, given.random, std::move(state));
    do {
      run.draw();
      report_progress(run.progress());
    } while (!run.finished() && std::chrono::steady_clock::now() - started < longest);
    return [reached = run.save(), draws = run.release_draws(), warmup = run.warmup_draws(),
            progress = run.finished() ? 1 : run.progress()] {
      return Rcpp::List::create(Rcpp::_["state"] = reached, Rcpp::_["draws"] = draws,
                                Rcpp::_["progress"] = progress, Rcpp::_["warmup"] = warmup);
    };
  };
}

Work descent_task(const Assignment& given) {
  const int steps = given.settings["steps"];
  return [=]() -> Result {
    return [draws = trial_draws(given.problem, steps, given.random)] {
      return Rcpp::List::create(Rcpp::_["draws"] = draws);
    };
  };
}

}  // namespace bayesmlp
