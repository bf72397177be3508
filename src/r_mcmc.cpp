// Bindings for the sampler.
#include "inference/sampling/warmup.h"
#include "r_convert.h"

using namespace bayesmlp;
using Rcpp::as;

namespace {

Rcpp::List wrap_state(const ChainState& state) {
  Rcpp::List result = wrap_likelihood(state.parameters.likelihood);
  result["weights"] = state.parameters.weights;
  result["precisions"] = state.parameters.scales.precisions;
  result["rates"] = state.parameters.scales.rates;
  result["log_factor"] = state.metric.log_factor;
  result["weight_corrections"] = state.metric.weight_corrections;
  result["scale_corrections"] = state.metric.scale_corrections;
  if (!state.metric.parameter_corrections.empty()) {
    result["parameter_corrections"] = state.metric.parameter_corrections;
  }
  if (!state.metric.intercept_corrections.empty()) {
    result["intercept_corrections"] = state.metric.intercept_corrections;
  }
  if (!state.completions.empty()) {
    std::vector<int> completions = state.completions;
    for (int& completion : completions) ++completion;
    result["completions"] = completions;
  }
  result["steps"] = state.steps;
  result["single_precision"] = state.precision == Precision::kSingle;
  return result;
}

ChainState as_state(const Rcpp::List& state, const Problem& problem) {
  const auto like = [&](const char* const name, const std::size_t size) {
    return size > 0 ? vector_of(state[name], size) : Vector();
  };
  const std::size_t groups = problem.prior.shapes.size();
  std::vector<int> completions;
  if (problem.gaps.count > 0) {
    completions =
        zero_based(Rcpp::wrap(like("completions", problem.data.rows)), problem.gaps.count);
  }
  return {{like("weights", problem.size()),
           {like("precisions", groups), like("rates", problem.prior.pool_shapes.size())},
           as_likelihood(state, problem)},
          {as<double>(state["log_factor"]), like("weight_corrections", groups),
           like("scale_corrections", groups),
           like("parameter_corrections", MovingParameters(problem).size()),
           like("intercept_corrections", problem.data.intercepts)},
          as<int>(state["steps"]),
          as<bool>(state["single_precision"]) ? Precision::kSingle : Precision::kDouble,
          completions};
}

}  // namespace

// A task has a chain's `index` and, to carry it on in place of a warm-up, its `state`.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_sample(const Rcpp::List& problem, const Rcpp::List& settings,
                       const Rcpp::List& tasks, const int cores, const Rcpp::Function& show) {
  const Problem model = as_problem(problem);
  const int warmup = settings["warmup"];
  const int draws = settings["draws"];
  const int steps = settings["steps"];
  const int count = tasks.size();
  std::vector<Random> streams = streams_of(settings, tasks);
  std::vector<ChainState> states(count);
  for (int c = 0; c < count && warmup == 0; ++c) {
    states[c] = as_state(element(tasks[c], "state"), model);
  }

  std::vector<Draws> results(count);
  const double share = warmup / (static_cast<double>(warmup) + draws);
  const auto run = [&](const int c) {
    if (warmup > 0) states[c] = warm_up(model, warmup, steps, share, streams[c]);
    results[c] = sample(model, draws, share, states[c], streams[c]);
  };
  run_tasks(count, cores, run, watcher_of(show));

  Rcpp::List chains(count);
  for (int c = 0; c < count; ++c) {
    const Draws result = std::move(results[c]);
    chains[c] = Rcpp::List::create(
        Rcpp::_["weights"] = result.weights, Rcpp::_["precisions"] = result.precisions,
        Rcpp::_["family_parameters"] = result.family_parameters, Rcpp::_["rates"] = result.rates,
        Rcpp::_["log_likelihoods"] = result.log_likelihoods,
        Rcpp::_["acceptance"] = result.acceptance, Rcpp::_["state"] = wrap_state(states[c]));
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
