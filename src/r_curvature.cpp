// Bindings for Jacobians and Hessians.
#include "model/hessian.h"
#include "platform/factorisation.h"
#include "r_convert.h"
#include "r_interrupts.h"

using namespace bayesmlp;

// rows x weights x outputs
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_jacobian(const Rcpp::List& problem,
                                  const Rcpp::NumericVector& parameters) {
  const Problem model = as_problem(problem);
  const int size = model.size();
  const int outputs = model.architecture.outputs();
  const Vector weights = vector_of(parameters, size);
  Rcpp::NumericVector result = new_array({model.data.rows, size, outputs});
  const View all{result.begin(), model.data.rows, size * outputs, model.data.rows};
  run_interruptibly([&] {
    for_each_block(model, [&](const int first, CurvatureEngine& engine, const int rows) {
      for (int k = 0; k < outputs; ++k) {
        output_jacobian(engine, weights, k, outputs, all.block(first, k * size, rows, size));
      }
    });
  });
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_hessian(const Rcpp::List& problem, const Rcpp::NumericVector& parameters,
                                 const std::string& type) {
  const Problem model = as_problem(problem);
  const Vector weights = vector_of(parameters, model.size());
  const HessianType chosen = as_hessian_type(type);
  Matrix result;
  run_interruptibly([&] { result = hessian({model, weights, model.likelihood}, chosen); });
  return wrap_matrix(result);
}

// `repeats` is for benchmarks, as in core_gradient().
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_hessian_times(const Rcpp::List& problem,
                                       const Rcpp::NumericVector& parameters,
                                       const Rcpp::NumericVector& direction,
                                       const int repeats = 1) {
  const Problem model = as_problem(problem);
  const int size = model.size();
  const auto engine = model.curvature_engine();
  Rcpp::NumericVector product(size);
  for (int i = 0; i < repeats; ++i) {
    engine->hessian_times(doubles_of(parameters, size), model.likelihood,
                          doubles_of(direction, size), HessianPart::kWhole, product.begin());
  }
  return product;
}

// NULL if rounding made the result indefinite.
// [[Rcpp::export(rng = false)]]
SEXP core_inverse_hessian(const Rcpp::List& problem, const Rcpp::NumericVector& parameters,
                          const double alpha) {
  const Problem model = as_problem(problem);
  const Vector weights = vector_of(parameters, model.size());
  Matrix inverse = Matrix::identity(model.size(), 1 / alpha);
  bool definite = false;
  run_interruptibly([&] {
    definite = update_inverse({model, weights, model.likelihood}, 1, inverse);
  });
  return definite ? SEXP(wrap_matrix(inverse)) : R_NilValue;
}

// Ascending.
// [[Rcpp::export(rng = false)]]
std::vector<double> core_eigenvalues(const Rcpp::NumericMatrix& matrix) {
  Matrix copy(view_of(matrix));
  Vector values;
  run_interruptibly([&] { values = eigenvalues(std::move(copy)); });
  return values;
}
