#include "r_convert.h"

#include <algorithm>
#include <numeric>

#include "model/missing_levels.h"

namespace bayesmlp {
namespace {

using Rcpp::as;

Prior as_prior(const Rcpp::List& groups, const int weights) {
  Prior prior;
  prior.shapes = as<Vector>(groups["shapes"]);
  prior.pool_shapes = as<Vector>(groups["pool_shapes"]);
  prior.pool_rates = as<Vector>(groups["pool_rates"]);
  prior.start = {as<Vector>(groups["precisions"]), as<Vector>(groups["rates"])};
  prior.group = zero_based(groups["group"], prior.shapes.size());
  prior.pool = zero_based(groups["pool"], prior.pool_shapes.size());
  if (element(groups, "run_lengths") != R_NilValue) {
    prior.run_lengths = as<std::vector<int>>(groups["run_lengths"]);
    prior.run_shape = as<double>(groups["run_shape"]);
    prior.floors = vector_of(groups["floors"], prior.shapes.size());
  }
  if (static_cast<int>(prior.group.size()) != weights) {
    Rcpp::stop("The prior does not fit the network.");
  }
  return prior;
}

std::vector<ParameterPrior> as_parameter_priors(const Rcpp::List& table, const std::size_t count) {
  const auto column = [&](const char* const name) { return vector_of(table[name], count); };
  const Vector shapes = column("shape");
  const Vector rates = column("rate");
  const Vector least = column("least");
  const Vector sharpening = column("sharpening");
  const Vector waits = column("waits");
  const Vector moves = column("moves");
  std::vector<ParameterPrior> priors(count);
  for (std::size_t j = 0; j < count; ++j) {
    priors[j] = {shapes[j],     rates[j],     least[j], static_cast<int>(sharpening[j]),
                 moves[j] != 0, waits[j] != 0};
  }
  return priors;
}

void read_groups(const Rcpp::List& groups, const int outputs, Data& data) {
  SEXP levels = groups["levels"];
  data.grouped_outputs = as<int>(groups["outputs"]);
  data.intercepts = as<int>(groups["intercepts"]);
  const auto is_known = [&](const int level) { return level >= 0 && level < data.intercepts; };
  if (TYPEOF(levels) != INTSXP || Rf_nrows(levels) != data.rows || data.grouped_outputs < 1 ||
      data.grouped_outputs > outputs ||
      !std::all_of(INTEGER(levels), INTEGER(levels) + Rf_xlength(levels), is_known)) {
    Rcpp::stop("The groups do not fit the network.");
  }
  data.levels = INTEGER(levels);
  data.lookups = Rf_ncols(levels);
}

std::vector<Trade> as_trades(const Rcpp::List& trades, const int size) {
  std::vector<Trade> result;
  for (const Rcpp::List trade : trades) {
    result.push_back({zero_based(trade["indices"], size),
                      vector_of(trade["amounts"], Rf_xlength(trade["indices"]))});
  }
  return result;
}

Gaps as_gaps(const Rcpp::List& gaps, const Problem& problem) {
  const R_xlen_t cells = Rf_nrows(gaps["values"]);
  const int count = Rf_ncols(gaps["values"]);
  if (Rf_xlength(gaps["rows"]) != cells || Rf_xlength(gaps["columns"]) != cells) {
    Rcpp::stop("The completions do not fit the gaps.");
  }
  Gaps result{zero_based(gaps["rows"], problem.data.rows),
              zero_based(gaps["columns"], problem.architecture.inputs()),
              doubles_of(gaps["values"], cells * count), count,
              doubles_of(gaps["trials"], problem.data.rows)};
  if (element(gaps, "shared") == R_NilValue) return result;
  result.units = as<int>(gaps["units"]);
  for (const Rcpp::List part : as<Rcpp::List>(gaps["shared"])) {
    SharedGaps shared{as<int>(part["grouping"]) - 1, as<std::vector<int>>(part["units"]),
                      doubles_of(part["values"], cells * count)};
    const auto is_known = [&](const int unit) { return unit >= 0 && unit <= result.units; };
    if (shared.grouping < 0 ||
        shared.grouping * problem.data.grouped_outputs >= problem.data.lookups ||
        static_cast<int>(shared.units.size()) != problem.data.rows ||
        !std::all_of(shared.units.begin(), shared.units.end(), is_known)) {
      Rcpp::stop("The shared completions do not fit the groups.");
    }
    for (int& unit : shared.units) --unit;
    result.shared.push_back(std::move(shared));
  }
  return result;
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

Vector constants_of(const Rcpp::List& problem) {
  SEXP constants = element(problem, "constants");
  return constants == R_NilValue ? Vector() : as<Vector>(constants);
}

Data as_data(const Rcpp::List& rows, const Architecture& architecture, const std::string& family) {
  const int responses = family_rules(family).responses(architecture.outputs(), constants_of(rows));
  const R_xlen_t count = Rf_nrows(rows["x"]);
  return {static_cast<int>(count),
          responses,
          count,
          doubles_of(rows["x"], count * architecture.inputs()),
          doubles_of(element(rows, "targets"), count * responses),
          doubles_of(element(rows, "offsets"), count * architecture.outputs()),
          doubles_of(element(rows, "weights"), count)};
}

Problem as_problem(const Rcpp::List& problem) {
  const Rcpp::List network = problem["network"];
  const Architecture architecture = as_architecture(network);
  const auto family = as<std::string>(network["family"]);
  const Vector constants = constants_of(problem);
  const std::size_t count = family_rules(family).parameter_count(architecture.outputs(), constants);
  // Outputs and Jacobians do not depend on the family's parameters, so they may be left out.
  Problem result{architecture,
                 as_data(problem, architecture, family),
                 {family, Vector(count, 1), constants},
                 std::vector<ParameterPrior>(count),
                 {}};
  if (SEXP given = element(problem, "family_parameters"); given != R_NilValue) {
    const Rcpp::List table = given;
    result.likelihood.parameters = vector_of(table["start"], count);
    result.parameter_priors = as_parameter_priors(table, count);
  }
  if (SEXP loss = element(problem, "loss"); loss != R_NilValue) {
    result.likelihood.family = "loss";
    result.likelihood.loss = std::make_shared<ResidualLoss>(as_loss(loss));
  }
  if (SEXP groups = element(problem, "groups"); groups != R_NilValue) {
    read_groups(groups, architecture.outputs(), result.data);
    result.trades = as_trades(element(groups, "trades"), result.size());
  }
  std::vector<int> changing;
  if (SEXP gaps = element(problem, "gaps"); gaps != R_NilValue) {
    result.gaps = as_gaps(gaps, result);
    SEXP columns = element(gaps, "changing");
    changing =
        columns == R_NilValue ? result.gaps.columns : zero_based(columns, architecture.inputs());
  }
  find_factors_with_gaps(changing, result);
  if (SEXP prior = element(problem, "prior"); prior != R_NilValue) {
    result.prior = as_prior(prior, result.size());
    const std::vector<int>& runs = result.prior.run_lengths;
    if (!runs.empty() &&
        (*std::min_element(runs.begin(), runs.end()) < 1 ||
         std::accumulate(runs.begin(), runs.end(), 0) != architecture.layers()[0].stride)) {
      Rcpp::stop("The prior's runs do not fit the network.");
    }
  }
  return result;
}

ConstView view_of(const Rcpp::NumericMatrix& matrix, const int rows) {
  if (rows >= 0 && matrix.nrow() != rows) Rcpp::stop("A matrix does not fit the network.");
  return {matrix.begin(), matrix.nrow(), matrix.ncol(), 1, matrix.nrow()};
}

Rcpp::NumericVector new_array(const Rcpp::IntegerVector& shape) {
  R_xlen_t length = 1;
  for (const int extent : shape) length *= extent;
  Rcpp::NumericVector array(length);
  array.attr("dim") = shape;
  return array;
}

Rcpp::NumericVector wrap_matrix(const Matrix& matrix) {
  Rcpp::NumericVector array = new_array({matrix.rows(), matrix.columns()});
  std::copy(matrix.values().begin(), matrix.values().end(), array.begin());
  return array;
}

HessianType as_hessian_type(const std::string& name) {
  if (name == "exact") return HessianType::kExact;
  return name == "outer_product" ? HessianType::kOuterProduct : HessianType::kFiniteDifference;
}

Covariance as_covariance(const Rcpp::List& covariance, const int size) {
  return {Matrix(view_of(covariance["root"], size)), as<Vector>(covariance["deviations"]),
          Matrix(view_of(covariance["gram_root"]))};
}

Mode as_mode(const Rcpp::List& mode, const Problem& problem) {
  const int size = problem.architecture.size();
  return {vector_of(mode["weights"], size),
          vector_of(mode["weight_precisions"], size),
          as_likelihood(mode, problem),
          {0, 0, Status::kConverged}};
}

Rcpp::List wrap_mode(const Mode& mode) {
  const Status status = mode.search.status;
  Rcpp::List result = wrap_likelihood(mode.likelihood);
  result["weights"] = mode.weights;
  result["value"] = mode.search.value;
  result["iterations"] = mode.search.iterations;
  result["status"] = status == Status::kConverged ? "converged"
                     : status == Status::kFailed  ? "failed"
                                                  : "iteration limit";
  return result;
}

Likelihood as_likelihood(const Rcpp::List& parameters, const Problem& problem) {
  Likelihood likelihood = problem.likelihood;
  likelihood.parameters = vector_of(parameters["family_parameters"], likelihood.parameters.size());
  return likelihood;
}

Rcpp::List wrap_likelihood(const Likelihood& likelihood) {
  return Rcpp::List::create(Rcpp::_["family_parameters"] = likelihood.parameters);
}

std::vector<Random> streams_of(const Rcpp::List& settings, const Rcpp::List& tasks) {
  SEXP stage = element(settings, "stage");
  std::vector<Random> streams;
  for (const Rcpp::List task : tasks) {
    streams.emplace_back(as<int>(settings["seed"]), as<int>(task["index"]),
                         stage == R_NilValue ? 0 : as<int>(stage));
  }
  return streams;
}

void run_interruptibly(const std::function<void()>& work) {
  run_tasks(
      1, 1, [&](int /*index*/) { work(); }, check_interrupt);
}

ResidualLoss as_loss(const Rcpp::List& loss) {
  const auto knots = as<Vector>(loss["knots"]);
  return {knots, vector_of(loss["values"], knots.size()), vector_of(loss["slopes"], knots.size()),
          as<double>(loss["norm"])};
}

std::vector<int> zero_based(SEXP indices, const std::size_t limit) {
  auto values = as<std::vector<int>>(indices);
  for (int& value : values) {
    if (value < 1 || value > static_cast<int>(limit)) Rcpp::stop("An index is out of range.");
    --value;
  }
  return values;
}

// Rcpp::checkUserInterrupt() would turn the error of a time limit into an interrupt.
void check_interrupt(double /*fraction*/) {
  Rcpp::unwindProtect([] {
    R_CheckUserInterrupt();
    return R_NilValue;
  });
}

Watcher watcher_of(const Rcpp::Function& show) {
  return [show](const double fraction) {
    check_interrupt(fraction);
    show(fraction);
  };
}

}  // namespace bayesmlp
