// Bindings for the sampler.
#include <chrono>

#include "inference/sampling/chain_run.h"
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
        zero_based(Rcpp::wrap(like("completions", problem.data.rows + problem.gaps.units)),
                   problem.gaps.count);
  }
  const int held = held_units(state, problem);
  Emphasis emphasis;
  if (held > 0) {
    emphasis = {like("row_emphasis", problem.data.rows),
                like("output_emphasis", problem.architecture.outputs())};
  }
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

// A chain before and after its turn.
struct Turn {
  ChainState state;
  Vector snapshot;  // unless it has not begun, or has finished
  double progress = 0;
  Draws draws;
};

void take_turn(ChainRun& run, const double seconds, Turn& turn) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point started = Clock::now();
  if (!turn.snapshot.empty()) {
    Archive saved(std::exchange(turn.snapshot, {}));
    run.keep(saved);
  }
  do {
    run.draw();
    report_progress(run.progress());
  } while (!run.finished() &&
           std::chrono::duration<double>(Clock::now() - started).count() < seconds);
  if (run.finished()) {
    turn.state = run.state();
    turn.draws = run.release_draws();
  } else {
    Archive archive;
    run.keep(archive);
    turn.snapshot = archive.release();
    turn.progress = run.progress();
  }
}

Rcpp::List wrap_turn(const Turn& turn) {
  using Rcpp::_;
  if (!turn.snapshot.empty()) {
    return Rcpp::List::create(_["snapshot"] = turn.snapshot, _["progress"] = turn.progress);
  }
  const Draws& draws = turn.draws;
  return Rcpp::List::create(_["weights"] = draws.weights, _["precisions"] = draws.precisions,
                            _["family_parameters"] = draws.family_parameters,
                            _["rates"] = draws.rates, _["log_likelihoods"] = draws.log_likelihoods,
                            _["group_completions"] = draws.group_completions,
                            _["acceptance"] = draws.acceptance, _["warmup"] = draws.warmup,
                            _["state"] = wrap_state(turn.state));
}

}  // namespace

// A task has a chain's `index` and, to carry it on in place of a warm-up, its `state`. A chain that
// is not done after the settings' `seconds` gives a `snapshot`, from which a later task goes on.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_sample(const Rcpp::List& problem, const Rcpp::List& settings,
                       const Rcpp::List& tasks, const int cores, const Rcpp::Function& show) {
  const Problem model = as_problem(problem);
  // The least and the most draws, or one number for both.
  const auto lengths = as<std::vector<int>>(settings["warmup"]);
  const WarmupPlan plan{lengths.front(), lengths.back(), settings["steps"],
                        held_units(settings, model)};
  const int draws = settings["draws"];
  SEXP limit = element(settings, "seconds");
  const double seconds = limit == R_NilValue ? R_PosInf : as<double>(limit);
  const int count = tasks.size();
  const std::vector<Random> streams = streams_of(settings, tasks);
  std::vector<Turn> turns(count);
  for (int c = 0; c < count; ++c) {
    if (plan.most == 0) turns[c].state = as_state(element(tasks[c], "state"), model);
    SEXP snapshot = element(tasks[c], "snapshot");
    if (snapshot != R_NilValue) turns[c].snapshot = as<Vector>(snapshot);
  }

  const auto work = [&](const int c) {
    const Problem own = model.for_one_chain();
    ChainRun run(own, plan, draws, turns[c].state, streams[c]);
    take_turn(run, seconds, turns[c]);
  };
  run_tasks(count, cores, work, watcher_of(show));

  Rcpp::List chains(count);
  for (int c = 0; c < count; ++c) chains[c] = wrap_turn(std::exchange(turns[c], {}));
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
