// Bindings for the Laplace approximation.
#include <utility>

#include "inference/laplace/evidence.h"
#include "inference/laplace/fields.h"
#include "inference/laplace/scales.h"
#include "r_convert.h"

using namespace bayesmlp;
using Rcpp::as;

namespace {

Rcpp::List wrap_covariance(const Covariance& covariance) {
  using Rcpp::_;
  Rcpp::List parts = Rcpp::List::create(_["root"] = wrap_matrix(covariance.root),
                                        _["deviations"] = covariance.deviations,
                                        _["gram_root"] = wrap_matrix(covariance.gram_root));
  if (covariance.widening.columns() > 0) parts["widening"] = wrap_matrix(covariance.widening);
  if (const LevelBlocks& blocks = covariance.blocks; blocks.any()) {
    std::vector<int> indices = blocks.indices;
    for (int& index : indices) ++index;
    parts["levels"] =
        Rcpp::List::create(_["roots"] = wrap_matrix(covariance.level_roots), _["indices"] = indices,
                           _["column"] = blocks.column + 1, _["is_factor"] = blocks.is_factor);
  }
  return parts;
}

Covariance as_covariance(const Rcpp::List& parts, const int size) {
  Covariance covariance{Matrix(view_of(parts["root"], size)), as<Vector>(parts["deviations"]),
                        Matrix(view_of(parts["gram_root"]))};
  if (SEXP widening = element(parts, "widening"); widening != R_NilValue) {
    covariance.widening = Matrix(view_of(widening, size));
  }
  if (SEXP given = element(parts, "levels"); given != R_NilValue) {
    const Rcpp::List levels = given;
    covariance.level_roots = Matrix(view_of(levels["roots"]));
    covariance.blocks = {covariance.level_roots.rows(), zero_based(levels["indices"], size),
                         as<int>(levels["column"]) - 1, as<bool>(levels["is_factor"])};
  }
  return covariance;
}

struct Outcome {
  Mode mode;
  Scales scales;
  Approximation approximation;
  NamedVectors term_scales;
  std::string failure;
};

Rcpp::List wrap_outcome(const Outcome& outcome) {
  if (!outcome.failure.empty()) return Rcpp::List::create(Rcpp::_["failure"] = outcome.failure);
  const Covariance& covariance = outcome.approximation.covariance;
  Rcpp::List result = wrap_mode(outcome.mode);
  result["precisions"] = outcome.scales.precisions;
  result["regressions"] = outcome.mode.regressions;
  for (const auto& [name, values] : outcome.term_scales) result[name] = values;
  result["spread_error"] = outcome.approximation.spread_error;
  result["noise_df"] = outcome.approximation.noise_df;
  result["effective_parameters"] = outcome.approximation.effective_parameters;
  result["log_occam_factor"] = outcome.approximation.log_occam_factor;
  result["negative_eigenvalues"] = covariance.negative_eigenvalues;
  if (covariance.root.rows() > 0) result["covariance"] = wrap_covariance(covariance);
  return result;
}

}  // namespace

// A task has a mode's `index` and, to approximate around a mode that is known, that `mode`.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_laplace(const Rcpp::List& problem, const Rcpp::List& settings,
                        const Rcpp::List& tasks, const int cores, const Rcpp::Function& show) {
  const Problem model = as_problem(problem);
  const HessianType type = as_hessian_type(as<std::string>(settings["hessian"]));
  const bool keep_covariance = as<bool>(settings["keep_covariance"]);
  const int draws = settings["draws"];
  const bool textbook = as<bool>(settings["textbook"]);
  std::vector<Random> streams = streams_of(settings, tasks);
  std::vector<Outcome> outcomes(tasks.size());
  for (std::size_t m = 0; m < outcomes.size(); ++m) {
    SEXP known = element(tasks[m], "mode");
    if (known != R_NilValue) outcomes[m].mode = as_mode(known, model);
  }

  const auto run = [&](const int m) {
    Outcome& outcome = outcomes[m];
    try {
      if (outcome.mode.weights.empty()) {
        outcome.mode = find_mode(model, textbook, textbook || type != HessianType::kOuterProduct,
                                 streams[m], outcome.scales);
      }
      if (outcome.mode.search.status == Status::kFailed) {
        throw std::runtime_error("The error overflowed.");
      }
      settle_fields(model, outcome.mode);
      outcome.approximation = approximate(model, outcome.mode, type);
      if (!textbook) integrate_scales(model, outcome.mode, outcome.approximation);
      if (!keep_covariance) outcome.approximation.covariance.root = Matrix();
      if (!outcome.scales.precisions.empty()) {
        outcome.term_scales = draw_term_scales(model, outcome.mode, outcome.scales,
                                               outcome.approximation.shares, draws, streams[m]);
      }
      model.prior.from_innovations({{}, {}, outcome.mode.regressions}, outcome.mode.weights);
    } catch (const std::runtime_error& error) {
      outcome.failure = error.what();
    }
  };
  run_tasks(tasks.size(), cores, run, watcher_of(show));

  Rcpp::List results(outcomes.size());
  for (std::size_t m = 0; m < outcomes.size(); ++m) {
    results[m] = wrap_outcome(std::exchange(outcomes[m], {}));
  }
  return results;
}

// rows x outputs x outputs x modes
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_output_covariances(const Rcpp::List& problem,
                                            const Rcpp::NumericMatrix& parameters,
                                            const Rcpp::List& covariances, const int cores) {
  const Problem model = as_problem(problem);
  const int rows = model.data.rows;
  const int size = model.size();
  const int outputs = model.architecture.outputs();
  const int modes = covariances.size();
  const double* const weights = doubles_of(parameters, static_cast<R_xlen_t>(size) * modes);
  std::vector<Covariance> each(modes);
  for (int m = 0; m < modes; ++m) each[m] = as_covariance(covariances[m], size);

  Rcpp::NumericVector result = new_array({rows, outputs, outputs, modes});
  const View all{result.begin(), rows, outputs * outputs * modes, rows};
  const auto run = [&](const int m) {
    each[m].of_outputs(model, Vector(weights + m * size, weights + (m + 1) * size),
                       all.block(0, m * outputs * outputs, rows, outputs * outputs));
  };
  run_tasks(modes, cores, run, check_interrupt);
  return result;
}

// [[Rcpp::export(rng = false)]]
double core_covariance_size(const Rcpp::List& problem, const std::string& type) {
  return covariance_size(as_problem(problem), as_hessian_type(type));
}

// Between the first `count` weights.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_covariance_matrix(const Rcpp::List& covariance, const int count) {
  const int size = Rf_nrows(covariance["root"]);
  if (count > size) Rcpp::stop("The covariance has fewer weights.");
  return wrap_matrix(as_covariance(covariance, size).matrix(count));
}

// weights x count draws around zero.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_covariance_draws(const Rcpp::List& covariance, const int size,
                                          const int count, const int seed, const int mode) {
  const Covariance parts = as_covariance(covariance, size);
  Random random(seed, mode, 1);
  Matrix draws;
  run_interruptibly([&] { draws = parts.draws(count, random); });
  return wrap_matrix(draws);
}

// The linearised outputs' change for each column of `shifts`: rows x outputs x columns.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_output_shifts(const Rcpp::List& problem,
                                       const Rcpp::NumericVector& parameters,
                                       const Rcpp::NumericMatrix& shifts) {
  const Problem model = as_problem(problem);
  const Vector weights = vector_of(parameters, model.size());
  const ConstView moves = view_of(shifts, model.size());
  Matrix changes;
  run_interruptibly([&] { changes = output_shifts(model, weights, moves); });
  Rcpp::NumericVector result = wrap_matrix(changes);
  result.attr("dim") =
      Rcpp::IntegerVector{model.data.rows, model.architecture.outputs(), moves.columns};
  return result;
}

// A task has a mode's `index`, that `mode`, and `shifts` from it. Each gives the fields of those.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_field_draws(const Rcpp::List& problem, const Rcpp::List& settings,
                            const Rcpp::List& tasks, const int cores, const Rcpp::Function& show) {
  const Problem model = as_problem(problem);
  std::vector<Random> streams = streams_of(settings, tasks);
  std::vector<Mode> modes;
  std::vector<ConstView> shifts;
  for (const Rcpp::List task : tasks) {
    modes.push_back(as_mode(task["mode"], model));
    shifts.push_back(view_of(task["shifts"], model.size()));
  }
  std::vector<Vector> draws(modes.size());
  const auto run = [&](const int m) {
    settle_fields(model, modes[m]);
    draws[m] = draw_fields(model, modes[m], shifts[m], streams[m]);
  };
  run_tasks(tasks.size(), cores, run, watcher_of(show));
  return Rcpp::wrap(draws);
}
