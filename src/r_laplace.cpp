// Bindings for the Laplace approximation.
#include <utility>

#include "inference/laplace/evidence.h"
#include "platform/linear_algebra.h"
#include "r_convert.h"

using namespace bayesmlp;
using Rcpp::as;

namespace {

Rcpp::List wrap_covariance(const Covariance& covariance) {
  return Rcpp::List::create(Rcpp::_["root"] = wrap_matrix(covariance.root),
                            Rcpp::_["deviations"] = covariance.deviations,
                            Rcpp::_["gram_root"] = wrap_matrix(covariance.gram_root));
}

struct Outcome {
  Mode mode;
  Scales scales;
  Approximation approximation;
  std::string failure;
};

Rcpp::List wrap_outcome(const Outcome& outcome) {
  if (!outcome.failure.empty()) return Rcpp::List::create(Rcpp::_["failure"] = outcome.failure);
  const Covariance& covariance = outcome.approximation.covariance;
  Rcpp::List result = wrap_mode(outcome.mode);
  result["precisions"] = outcome.scales.precisions;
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
  const Vector least_precisions =
      vector_of(settings["least_precisions"], model.prior.shapes.size());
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
        outcome.mode = find_mode(model, least_precisions, streams[m], outcome.scales);
      }
      if (outcome.mode.search.status == Status::kFailed) {
        throw std::runtime_error("The error overflowed.");
      }
      outcome.approximation = approximate(model, outcome.mode, type);
      if (!keep_covariance) outcome.approximation.covariance.root = Matrix();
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
Rcpp::NumericVector core_covariance_matrix(const Rcpp::List& covariance, const int size) {
  return wrap_matrix(as_covariance(covariance, size).matrix());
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
  const int rows = model.data.rows;
  const int size = model.size();
  const int outputs = model.architecture.outputs();
  const Vector weights = vector_of(parameters, size);
  const ConstView moves = view_of(shifts, size);
  Rcpp::NumericVector result = new_array({rows, outputs, moves.columns});
  const View all{result.begin(), rows * outputs, moves.columns,
                 static_cast<std::ptrdiff_t>(rows) * outputs};
  run_interruptibly([&] {
    for_each_block(model, [&](const int first, CurvatureEngine& engine, const int count) {
      Matrix jacobian(count, size);
      for (int k = 0; k < outputs; ++k) {
        output_jacobian(engine, weights, k, outputs, jacobian.view());
        add_product(1, jacobian, moves, all.block(k * rows + first, 0, count, moves.columns));
      }
    });
  });
  return result;
}
