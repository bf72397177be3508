// Bindings for the model of missing inputs. Rows come as the columns of a matrix.
#include "model/missing/donors.h"
#include "r_convert.h"
#include "r_interrupts.h"

using namespace bayesmlp;

// The normal's `center` and `precision`, and the rows' filled `values`.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_input_normal(const Rcpp::NumericMatrix& rows, SEXP weights) {
  Matrix values(view_of(rows));
  const Vector row_weights = vector_of(weights, rows.ncol());
  InputNormal normal;
  run_interruptibly([&] { normal = fit_input_normal(row_weights, values); });
  return Rcpp::List::create(Rcpp::_["center"] = normal.center,
                            Rcpp::_["precision"] = wrap_matrix(normal.precision),
                            Rcpp::_["values"] = wrap_matrix(values));
}

// Missing cells x imputations, one row's cells after another's. `ranks` has a matrix for each
// number of missing values that a row has, and `skips` has each row's own donor, or 0.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_imputations(const Rcpp::List& model, const Rcpp::NumericMatrix& rows,
                                     const Rcpp::List& ranks, const int imputations, SEXP skips,
                                     const int cores) {
  const int inputs = rows.nrow();
  const int count = rows.ncol();
  const Rcpp::NumericMatrix values = model["values"];
  const auto like_values = [&](const char* const name) {
    return ConstView{doubles_of(model[name], values.size()), inputs, values.ncol(), 1, inputs};
  };
  const Donors donors{view_of(values, inputs), like_values("lacks"), like_values("pulls"),
                      doubles_of(model["weights"], values.ncol())};
  const InputNormal normal{vector_of(model["center"], inputs),
                           Matrix(view_of(model["precision"], inputs))};
  const Vector own = vector_of(skips, count);
  std::vector<ConstView> strata(count);
  const ConstView x = view_of(rows);
  std::vector<int> starts(count + 1);
  for (int i = 0; i < count; ++i) {
    starts[i + 1] = starts[i];
    for (int j = 0; j < inputs; ++j) starts[i + 1] += std::isnan(x(j, i)) ? 1 : 0;
    if (starts[i + 1] == starts[i]) continue;
    SEXP own_ranks = ranks.at(starts[i + 1] - starts[i] - 1);
    const int height = Rf_nrows(own_ranks);
    strata[i] = {doubles_of(own_ranks, static_cast<R_xlen_t>(height) * imputations), height,
                 imputations, 1, height};
  }

  Rcpp::NumericVector result = new_array({starts.back(), imputations});
  const View cells{result.begin(), starts.back(), imputations, starts.back()};
  const int shares = std::min(cores, count);
  const auto complete = [&](const int share) {
    for (int i = share; i < count; i += shares) {
      check_cancelled();
      const Matrix part = impute_row(normal, donors, strata[i], static_cast<int>(own[i]) - 1,
                                     x.data + i * x.column_step);
      for (int k = 0; k < part.columns(); ++k) {
        std::copy_n(part.column(k), part.rows(), cells.column(k) + starts[i]);
      }
    }
  };
  run_tasks(shares, cores, complete, check_interrupt);
  return result;
}
