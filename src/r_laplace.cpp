// Bindings for the Laplace approximation.
#include <utility>

#include "inference/laplace/evidence.h"
#include "inference/laplace/fields.h"
#include "inference/laplace/scales.h"
#include "r_interrupts.h"
#include "r_tasks.h"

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

Rcpp::List wrap_approximation(const Mode& mode, const Approximation& approximation) {
  const Covariance& covariance = approximation.covariance;
  Rcpp::List result = wrap_mode(mode);
  result["regressions"] = mode.regressions;
  result["spread_error"] = approximation.spread_error;
  result["noise_df"] = approximation.noise_df;
  result["effective_parameters"] = approximation.effective_parameters;
  result["log_occam_factor"] = approximation.log_occam_factor;
  result["negative_eigenvalues"] = covariance.negative_eigenvalues;
  if (covariance.root.rows() > 0) result["covariance"] = wrap_covariance(covariance);
  return result;
}

}  // namespace

// To approximate around a mode that is known, it has that `mode`.
Work bayesmlp::laplace_task(const Assignment& given) {
  const HessianType type = as_hessian_type(as<std::string>(given.settings["hessian"]));
  const bool keep_covariance = as<bool>(given.settings["keep_covariance"]);
  const int draws = given.settings["draws"];
  const bool textbook = as<bool>(given.settings["textbook"]);
  SEXP known = element(given.task, "mode");
  Mode mode = known == R_NilValue ? Mode() : as_mode(known, given.problem);
  return [=]() mutable -> Result {
    const Problem& model = given.problem;
    try {
      Scales scales;
      const bool exact = textbook || type != HessianType::kOuterProduct;
      if (mode.weights.empty()) mode = find_mode(model, textbook, exact, given.random, scales);
      if (mode.search.status == Status::kFailed) throw std::runtime_error("The error overflowed.");
      settle_fields(model, mode);
      Approximation found = approximate(model, mode, type);
      if (!textbook) integrate_scales(model, mode, found);
      if (!keep_covariance) found.covariance.root = Matrix();
      NamedVectors of_scales;
      if (!scales.precisions.empty()) {
        of_scales = draw_term_scales(model, mode, scales, found.shares, draws, given.random);
      }
      of_scales["precisions"] = scales.precisions;
      model.prior.from_innovations({{}, {}, mode.regressions}, mode.weights);
      return [mode, of_scales, approximation = std::move(found)] {
        Rcpp::List result = wrap_approximation(mode, approximation);
        for (const auto& [name, values] : of_scales) result[name] = values;
        return result;
      };
    } catch (const std::runtime_error& error) {
      return [text = std::string(error.what())] {
        return Rcpp::List::create(Rcpp::_["failure"] = text);
      };
    }
  };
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

// It has a `mode`, and `shifts` from that. The result has the fields that go with those.
Work bayesmlp::field_task(const Assignment& given) {
  const ConstView shifts = view_of(given.task["shifts"], given.problem.size());
  return [=, mode = as_mode(given.task["mode"], given.problem)]() mutable -> Result {
    settle_fields(given.problem, mode);
    return [draws = draw_fields(given.problem, mode, shifts, given.random)] {
      return Rcpp::wrap(draws);
    };
  };
}
