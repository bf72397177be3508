// Runs R's tasks on threads.
#include "r_tasks.h"

#include <deque>
#include <map>
#include <utility>

#include "r_interrupts.h"

using namespace bayesmlp;

// A result for each of the `tasks`, which may bring its own `problem`. Its random stream comes from
// its `index`, and from the settings' `seed` and `stage`.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_tasks(const std::string& kind, SEXP problem, const Rcpp::List& settings,
                      const Rcpp::List& tasks, const int cores, const Rcpp::Function& show) {
  const std::map<std::string, Work (*)(const Assignment&)> kinds{
      {"chain", chain_task},          {"descent", descent_task},       {"rung", rung_task},
      {"prior", prior_task},          {"laplace", laplace_task},       {"field", field_task},
      {"energy", energy_task},        {"decay path", decay_path_task}, {"pruning", pruning_task},
      {"retraining", retraining_task}};
  const auto setting = [&](const char* const name) {
    return element(settings, name) == R_NilValue ? 0 : Rcpp::as<int>(settings[name]);
  };
  std::deque<Problem> problems;
  if (problem != R_NilValue) problems.push_back(as_problem(problem));
  std::deque<Random> streams;
  std::vector<Work> work;
  const std::vector<Rcpp::List> each(tasks.begin(), tasks.end());
  for (const Rcpp::List& task : each) {
    if (problem == R_NilValue) problems.push_back(as_problem(task["problem"]));
    streams.emplace_back(setting("seed"), Rcpp::as<int>(task["index"]), setting("stage"));
    work.push_back(kinds.at(kind)({problems.back(), settings, task, streams.back()}));
  }
  std::vector<Result> results(work.size());
  const auto watch = [&](const double fraction) {
    check_interrupt(fraction);
    show(fraction);
  };
  run_tasks(
      tasks.size(), cores, [&](const int t) { results[t] = work[t](); }, watch);
  Rcpp::List converted(tasks.size());
  for (int t = 0; t < tasks.size(); ++t) converted[t] = std::exchange(results[t], {})();
  return converted;
}
