#include "r_convert.h"

namespace bayesmlp {
namespace {

using Rcpp::as;

std::vector<int> zero_based(SEXP indices, const std::size_t length, const std::size_t limit) {
  std::vector<int> values = as<std::vector<int>>(indices);
  if (values.size() != length) Rcpp::stop("The prior does not fit the network.");
  for (int& value : values) {
    if (value < 1 || value > static_cast<int>(limit)) Rcpp::stop("The prior's groups are damaged.");
    --value;
  }
  return values;
}

Prior as_prior(const Rcpp::List& groups, const int weights) {
  Prior prior;
  prior.shapes = as<Vector>(groups["shapes"]);
  prior.pool_shapes = as<Vector>(groups["pool_shapes"]);
  prior.pool_rates = as<Vector>(groups["pool_rates"]);
  prior.start = {as<Vector>(groups["precisions"]), as<Vector>(groups["rates"])};
  prior.group = zero_based(groups["group"], weights, prior.shapes.size());
  prior.pool = zero_based(groups["pool"], prior.shapes.size(), prior.pool_shapes.size());
  return prior;
}

}  // namespace

SEXP element(const Rcpp::List& list, const char* const name) {
  return list.containsElementNamed(name) ? SEXP(list[name]) : R_NilValue;
}

const double* doubles_of(SEXP value, const R_xlen_t length) {
  if (value == R_NilValue) return nullptr;
  if (TYPEOF(value) != REALSXP || Rf_xlength(value) != length) {
    Rcpp::stop("An array does not fit the network.");
  }
  return REAL(value);
}

Vector vector_of(SEXP value, const std::size_t length) {
  Vector values = as<Vector>(value);
  if (values.size() != length) Rcpp::stop("A vector does not fit the network.");
  return values;
}

Architecture as_architecture(const Rcpp::List& network) {
  return {as<int>(network["inputs"]), as<std::vector<int>>(network["hidden"]),
          as<int>(network["outputs"]), as<std::string>(network["activation"]),
          as<bool>(network["skip"])};
}

Data as_data(const Rcpp::List& rows, const Architecture& architecture) {
  const R_xlen_t count = Rf_nrows(rows["x"]);
  return {static_cast<int>(count),
          count,
          doubles_of(rows["x"], count * architecture.inputs()),
          doubles_of(element(rows, "targets"), count * architecture.outputs()),
          doubles_of(element(rows, "offsets"), count * architecture.outputs()),
          doubles_of(element(rows, "weights"), count)};
}

Problem as_problem(const Rcpp::List& problem) {
  const Rcpp::List network = problem["network"];
  const Rcpp::List noise = problem["noise"];
  const Architecture architecture = as_architecture(network);
  SEXP prior = element(problem, "prior");
  return {architecture,
          as_data(problem, architecture),
          {as<std::string>(network["family"]), as<Vector>(noise["precisions"])},
          {as<double>(noise["shape"]), as<double>(noise["rate"])},
          prior == R_NilValue ? Prior() : as_prior(prior, architecture.size())};
}

void check_interrupt(double /*fraction*/) { Rcpp::checkUserInterrupt(); }

Watcher watcher_of(const Rcpp::Function& show) {
  return [show](const double fraction) {
    check_interrupt(fraction);
    show(fraction);
  };
}

}  // namespace bayesmlp
