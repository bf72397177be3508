#include "r_convert.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace bayesmlp {
namespace {

using Rcpp::as;

Prior as_prior(const Rcpp::List& blocks, const int weights) {
  Prior prior;
  prior.shapes = as<Vector>(blocks["shapes"]);
  prior.pool_shapes = as<Vector>(blocks["pool_shapes"]);
  prior.pool_rates = as<Vector>(blocks["pool_rates"]);
  prior.start = {as<Vector>(blocks["precisions"]), as<Vector>(blocks["rates"])};
  prior.block = zero_based(blocks["block"], prior.shapes.size());
  prior.pool = zero_based(blocks["pool"], prior.pool_shapes.size());
  if (element(blocks, "run_lengths") != R_NilValue) {
    prior.run_lengths = as<std::vector<int>>(blocks["run_lengths"]);
    prior.run_shape = as<double>(blocks["run_shape"]);
    prior.floors = vector_of(blocks["floors"], prior.shapes.size());
  }
  if (static_cast<int>(prior.block.size()) != weights) {
    Rcpp::stop("The prior does not fit the network.");
  }
  if (SEXP given = element(blocks, "regressions"); given != R_NilValue) {
    const Rcpp::List table = given;
    const std::vector<int> firsts = zero_based(table["index"], weights);
    const std::vector<int> sources = zero_based(table["source"], weights);
    for (std::size_t r = 0; r < firsts.size(); ++r) prior.add_regression(firsts[r], sources.at(r));
  }
  return prior;
}

std::vector<ParameterPrior> as_parameter_priors(const Rcpp::List& table, const std::size_t count) {
  const auto column = [&](const char* const name) { return vector_of(table[name], count); };
  const Vector shapes = column("shape");
  const Vector rates = column("rate");
  const Vector least = column("least");
  const Vector reach = column("reach");
  const Vector sharpening = column("sharpening");
  const Vector waits = column("waits");
  const Vector moves = column("moves");
  std::vector<ParameterPrior> priors(count);
  for (std::size_t j = 0; j < count; ++j) {
    priors[j] = {shapes[j],     rates[j],     least[j], reach[j], static_cast<int>(sharpening[j]),
                 moves[j] != 0, waits[j] != 0};
  }
  return priors;
}

std::shared_ptr<const Terms> as_terms(const Rcpp::List& given, const ConstView& x,
                                      const int outputs) {
  auto terms = std::make_shared<Terms>();
  for (const Rcpp::List term : given) {
    const TermShape shape{zero_based(term["columns"], x.columns), as<Vector>(term["constants"]),
                          term["outputs"], term["size"], term["precision"]};
    if (shape.outputs < 1 || shape.outputs > outputs) {
      Rcpp::stop("A term does not fit the network.");
    }
    terms->append(term["kind"], shape, x);
  }
  return terms;
}

std::vector<Shift> as_shifts(const Rcpp::List& shifts, const int size) {
  std::vector<Shift> result;
  for (const Rcpp::List shift : shifts) {
    result.push_back({zero_based(shift["indices"], size),
                      vector_of(shift["amounts"], Rf_xlength(shift["indices"]))});
  }
  return result;
}

MissingInputs as_missing_inputs(const Rcpp::List& missing_inputs, const Problem& problem) {
  const R_xlen_t cells = Rf_nrows(missing_inputs["values"]);
  const int count = Rf_ncols(missing_inputs["values"]);
  if (Rf_xlength(missing_inputs["rows"]) != cells ||
      Rf_xlength(missing_inputs["columns"]) != cells) {
    Rcpp::stop("The imputations do not fit the missing values.");
  }
  MissingInputs result{zero_based(missing_inputs["rows"], problem.data.rows),
                       zero_based(missing_inputs["columns"], problem.columns()),
                       doubles_of(missing_inputs["values"], cells * count), count,
                       doubles_of(missing_inputs["trials"], problem.data.rows)};
  if (element(missing_inputs, "shared") == R_NilValue) return result;
  result.units = as<int>(missing_inputs["units"]);
  for (const Rcpp::List part : as<Rcpp::List>(missing_inputs["shared"])) {
    SharedImputations shared{as<std::vector<int>>(part["units"]),
                             doubles_of(part["values"], cells * count),
                             zero_based(part["intercepts"], problem.size())};
    std::set<int> units(shared.units.begin(), shared.units.end());
    units.erase(0);
    if (static_cast<int>(shared.units.size()) != problem.data.rows || units.empty() ||
        *units.begin() < 1 || *units.rbegin() > result.units ||
        shared.intercepts.size() > units.size() * problem.architecture.outputs() ||
        shared.intercepts.size() % units.size() != 0) {
      Rcpp::stop("The shared imputations do not fit the groups.");
    }
    for (int& unit : shared.units) --unit;
    result.shared.push_back(std::move(shared));
  }
  return result;
}

std::shared_ptr<const FieldShape> as_field(const Rcpp::List& field, const Problem& problem) {
  Places places = as_places(field);
  std::vector<int> place_of = zero_based(field["places"], places.count());
  const int outputs = field["outputs"];
  const int column = as<int>(field["column"]) - 1;
  if (static_cast<int>(place_of.size()) != problem.data.rows || column < 0 ||
      outputs > problem.architecture.outputs() || column + outputs > problem.columns()) {
    Rcpp::stop("The field does not fit the rows.");
  }
  const Vector start = vector_of(field["start"], 2);
  return std::make_shared<FieldShape>(FieldShape{std::move(places),
                                                 std::move(place_of),
                                                 outputs,
                                                 column,
                                                 field["sd_rate"],
                                                 field["range_rate"],
                                                 field["range_power"],
                                                 {start[0], start[1]}});
}

}  // namespace

Places as_places(const Rcpp::List& field) {
  const ConstView coordinates = view_of(field["coordinates"]);
  const Rcpp::IntegerMatrix given = field["neighbours"];
  std::vector<std::vector<int>> neighbours(coordinates.columns);
  if (given.ncol() != coordinates.columns) Rcpp::stop("The neighbours do not fit the places.");
  for (int place = 0; place < given.ncol(); ++place) {
    for (const int other : given.column(place)) {
      if (other >= 1 && other <= place) neighbours[place].push_back(other - 1);
    }
  }
  return {coordinates, std::move(neighbours), as<bool>(field["manhattan"])};
}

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
  const ConstView x = view_of(rows["x"]);
  SEXP terms = element(rows, "terms");
  Data data{x.rows,
            responses,
            count,
            x.data,
            doubles_of(element(rows, "targets"), count * responses),
            doubles_of(element(rows, "weights"), count)};
  if (terms != R_NilValue) data.terms = as_terms(terms, x, architecture.outputs());
  if (x.columns != std::max(architecture.inputs(), data.terms->columns()) ||
      TYPEOF(rows["x"]) != REALSXP) {
    Rcpp::stop("The inputs do not fit the network.");
  }
  return data;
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
  if (SEXP given = element(problem, "loss"); given != R_NilValue) {
    const Rcpp::List loss = given;
    const auto knots = as<Vector>(loss["knots"]);
    result.likelihood.family = "loss";
    result.likelihood.loss = std::make_shared<ResidualLoss>(
        ResidualLoss{knots, vector_of(loss["values"], knots.size()),
                     vector_of(loss["slopes"], knots.size()), as<double>(loss["norm"])});
  }
  if (SEXP shifts = element(problem, "shifts"); shifts != R_NilValue) {
    result.shifts = as_shifts(shifts, result.size());
  }
  if (SEXP withheld = element(problem, "withheld"); withheld != R_NilValue) {
    result.withheld = zero_based(withheld, result.data.rows);
  }
  if (SEXP signs = element(problem, "signs"); signs != R_NilValue) {
    result.signs = Signs(vector_of(signs, architecture.size()));
  }
  if (SEXP field = element(problem, "field"); field != R_NilValue) {
    result.field = as_field(field, result);
  }
  if (SEXP missing_inputs = element(problem, "missing"); missing_inputs != R_NilValue) {
    result.missing_inputs = as_missing_inputs(missing_inputs, result);
  }
  result.data.factors = find_factors(result.data.x, result.data.rows, architecture.inputs(),
                                     result.missing_inputs.columns);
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

Mode as_mode(const Rcpp::List& mode, const Problem& problem) {
  const int size = problem.size();
  Mode result{vector_of(mode["weights"], size),
              vector_of(mode["weight_precisions"], size),
              problem.likelihood,
              {0, 0, Status::kConverged}};
  Vector& parameters = result.likelihood.parameters;
  parameters = vector_of(mode["family_parameters"], parameters.size());
  if (SEXP sds = element(mode, "output_sds"); sds != R_NilValue) {
    result.output_sds = as<Vector>(sds);
  }
  if (!problem.prior.regressions.empty()) {
    result.regressions = vector_of(mode["regressions"], problem.prior.regressions.size());
    problem.prior.to_innovations({{}, {}, result.regressions}, result.weights);
  }
  for (int k = 0; problem.field != nullptr && k < problem.field->outputs; ++k) {
    const int own = 2 + problem.field->places.count();
    const double* const first = doubles_of(mode["fields"], own * problem.field->outputs) + k * own;
    Field& field = result.fields.emplace_back(*problem.field, k);
    field.approximate({first[0], first[1]}, {});
    field.values.assign(first + 2, first + own);
  }
  return result;
}

Rcpp::List wrap_mode(const Mode& mode) {
  const Status status = mode.search.status;
  Rcpp::List result = Rcpp::List::create(Rcpp::_["weights"] = mode.weights);
  result["family_parameters"] = mode.likelihood.parameters;
  result["output_sds"] = mode.output_sds;
  Vector fields;
  for (const Field& field : mode.fields) field.record(fields);
  result["fields"] = fields;
  result["value"] = mode.search.value;
  result["iterations"] = mode.search.iterations;
  result["status"] = status == Status::kConverged ? "converged"
                     : status == Status::kFailed  ? "failed"
                                                  : "iteration limit";
  return result;
}

NamedVectors as_named_vectors(SEXP given) {
  NamedVectors vectors;
  if (given == R_NilValue) return vectors;
  const Rcpp::List list = given;
  const auto names = as<std::vector<std::string>>(list.names());
  for (std::size_t i = 0; i < names.size(); ++i) vectors[names[i]] = as<Vector>(list[i]);
  return vectors;
}

ResponseScale as_response_scale(const Rcpp::List& scale) {
  SEXP atoms = element(scale, "atoms");
  const auto of_atoms = [&](const char* const name) {
    return atoms == R_NilValue ? Vector() : as<Vector>(element(atoms, name));
  };
  ResponseScale response{as<Vector>(scale["knots"]),
                         as<double>(scale["lower"]),
                         as<double>(scale["upper"]),
                         as<bool>(scale["approaches_lower"]),
                         as<double>(scale["asymptote"]),
                         of_atoms("values"),
                         of_atoms("edges"),
                         of_atoms("beside"),
                         as<bool>(scale["smooth"]),
                         as<Vector>(scale["nodes"]),
                         as<Vector>(scale["weights"])};
  if (atoms != R_NilValue &&
      (response.edges.size() != response.atoms.size() + 1 || response.beside.size() != 2)) {
    Rcpp::stop("The atoms do not fit their edges.");
  }
  return response;
}

std::vector<int> zero_based(SEXP indices, const std::size_t limit) {
  auto values = as<std::vector<int>>(indices);
  for (int& value : values) {
    if (value < 1 || value > static_cast<int>(limit)) Rcpp::stop("An index is out of range.");
    --value;
  }
  return values;
}

}  // namespace bayesmlp
