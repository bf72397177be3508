// Bindings for a field's values at new places.
#include <cmath>

#include "r_convert.h"
#include "r_interrupts.h"

using namespace bayesmlp;

// places x draws. Each column of `given` has the values at the first places, which have no
// neighbours, and then the others' innovations. Draws that have the same one of the `ranges` come
// together.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_field_values(const Rcpp::List& field, const Rcpp::NumericMatrix& given,
                                      const Rcpp::NumericVector& ranges) {
  const Places places = as_places(field);
  Matrix values(view_of(given, places.count()));
  const Vector range = vector_of(ranges, values.columns());
  run_interruptibly([&] {
    Places::Root root;
    for (int j = 0; j < values.columns(); ++j) {
      check_cancelled();
      if (j == 0 || range[j] != range[j - 1]) root = places.prior_root(range[j]);
      const Vector found = places.solve(root, {values.column(j), values.column(j + 1)});
      std::copy(found.begin(), found.end(), values.column(j));
    }
  });
  return wrap_matrix(values);
}
