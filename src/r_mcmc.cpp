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
  if (state.metric.held > 0) {
    result["held"] = state.metric.held;
    result["row_emphasis"] = state.metric.emphasis.rows;
    result["output_emphasis"] = state.metric.emphasis.outputs;
  }
  result["steps"] = state.steps;
  result["single_precision"] = state.precision == Precision::kSingle;
  return result;
}

int held_units(const Rcpp::List& from, const Problem& problem) {
  const int held = element(from, "held") == R_NilValue ? 0 : as<int>(from["held"]);
  const Architecture& network = problem.architecture;
  if (held != 0 &&
      (held < 0 || network.hidden_layers() != 1 || held >= network.layers()[0].units)) {
    Rcpp::stop("The held units do not fit the network.");
  }
  return held;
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
  const int held = held_units(state, problem);
  Emphasis emphasis;
  if (held > 0)
    emphasis = {like("row_emphasis", problem.data.rows),
                like("output_emphasis", problem.architecture.outputs())};
  return {{like("weights", problem.size()),
           {like("precisions", groups), like("rates", problem.prior.pool_shapes.size())},
           as_likelihood(state, problem)},
          {as<double>(state["log_factor"]), like("weight_corrections", groups),
           like("scale_corrections", groups),
           like("parameter_corrections", MovingParameters(problem).size()),
           like("intercept_corrections", problem.data.intercepts), held, emphasis},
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
  // The least and the most draws, or one number for both.
  const auto lengths = as<std::vector<int>>(settings["warmup"]);
  const int warmup = lengths.back();
  const WarmupPlan plan{lengths.front(), warmup, settings["steps"], held_units(settings, model)};
  const int draws = settings["draws"];
  const int count = tasks.size();
  std::vector<Random> streams = streams_of(settings, tasks);
  std::vector<ChainState> states(count);
  for (int c = 0; c < count && warmup == 0; ++c) {
    states[c] = as_state(element(tasks[c], "state"), model);
  }

  std::vector<Draws> results(count);
  std::vector<int> warmups(count);
  const double share = warmup / (static_cast<double>(warmup) + draws);
  const auto run = [&](const int c) {
    if (warmup > 0) states[c] = warm_up(model, plan, share, streams[c], warmups[c]);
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
        Rcpp::_["acceptance"] = result.acceptance, Rcpp::_["warmup"] = warmups[c],
        Rcpp::_["state"] = wrap_state(states[c]));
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
