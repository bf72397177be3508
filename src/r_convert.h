// From R's lists to the core's types. The results may point into the lists, so must not outlive
// them.
#pragma once

#include <Rcpp/Lightest>

#include "inference/laplace/laplace.h"

namespace bayesmlp {

Architecture as_architecture(const Rcpp::List& network);

// Reads x and whichever of targets, weights and terms are there.
Vector constants_of(const Rcpp::List& problem);
Data as_data(const Rcpp::List& rows, const Architecture& architecture, const std::string& family);

// Their `coordinates` and `neighbours` have a column each. Any but earlier places are passed over.
Places as_places(const Rcpp::List& field);
Problem as_problem(const Rcpp::List& problem);

// Null for NULL. Throws unless the value is that many doubles.
const double* doubles_of(SEXP value, R_xlen_t length);

// Throws unless the value is that many numbers.
Vector vector_of(SEXP value, std::size_t length);

// NULL if the list has no such element.
SEXP element(const Rcpp::List& list, const char* name);

// Throws if `rows` is given and the matrix has another number.
ConstView view_of(const Rcpp::NumericMatrix& matrix, int rows = -1);
Rcpp::NumericVector wrap_matrix(const Matrix& matrix);

// Filled with zeros.
Rcpp::NumericVector new_array(const Rcpp::IntegerVector& shape);

HessianType as_hessian_type(const std::string& name);
Mode as_mode(const Rcpp::List& mode, const Problem& problem);
Rcpp::List wrap_mode(const Mode& mode);

// Empty for NULL.
NamedVectors as_named_vectors(SEXP given);

ResponseScale as_response_scale(const Rcpp::List& scale);

// From R's indices into `limit` things.
std::vector<int> zero_based(SEXP indices, std::size_t limit);

}  // namespace bayesmlp
