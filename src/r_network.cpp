// Bindings that evaluate networks and summarise their outputs.
#include <algorithm>
#include <cmath>

#include "inference/moving_parameters.h"
#include "platform/instruction_set.h"
#include "predict/normal_mixture.h"
#include "r_convert.h"

using namespace bayesmlp;

namespace {

// Whether single precision is within `tolerance` of double, under these weights.
bool single_suffices(const Architecture& architecture, const std::string& family, const Data& data,
                     const double* const weights, const double tolerance) {
  Vector rough(static_cast<std::size_t>(data.rows) * architecture.outputs());
  Vector exact(rough);
  const int top = architecture.hidden_layers();
  make_engine(architecture, family, data, Precision::kSingle)->values(weights, top, rough.data());
  make_engine(architecture, family, data)->values(weights, top, exact.data());
  return std::equal(rough.begin(), rough.end(), exact.begin(),
                    [&](const double a, const double b) { return std::abs(a - b) <= tolerance; });
}

}  // namespace

// [[Rcpp::export(rng = false)]]
std::vector<std::string> core_instruction_sets() { return supported_instruction_sets(); }

// [[Rcpp::export(rng = false)]]
void core_use_instruction_set(const std::string& name) { use_instruction_set(name); }

// One layer's values under each column of `parameters`: rows x units x columns. They are in single
// precision if that keeps the first and the last networks' outputs within `tolerance`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_values(const Rcpp::List& problem, const Rcpp::NumericMatrix& parameters,
                                const int layer, const int cores, const double tolerance = 0) {
  const Rcpp::List network = problem["network"];
  const Architecture architecture = as_architecture(network);
  const auto family = Rcpp::as<std::string>(network["family"]);
  Data data = as_data(problem, architecture, family);
  data.factors = find_factors(data.x, data.rows, architecture.inputs());
  const int networks = parameters.ncol();
  const R_xlen_t size = architecture.size() + data.terms->size();
  const double* const weights = doubles_of(parameters, size * networks);
  const int units = architecture.layers().at(layer).units;
  const R_xlen_t slab = static_cast<R_xlen_t>(data.rows) * units;
  Rcpp::NumericVector result = new_array({data.rows, units, networks});
  double* const values = result.begin();

  const auto suffices = [&](const int s) {
    return single_suffices(architecture, family, data, weights + s * size, tolerance);
  };
  const bool single = tolerance > 0 && networks > 0 && suffices(0) && suffices(networks - 1);
  const int shares = std::min(cores, networks);
  const auto evaluate = [&](const int share) {
    const auto engine =
        make_engine(architecture, family, data, single ? Precision::kSingle : Precision::kDouble);
    for (int s = share; s < networks; s += shares) {
      check_cancelled();
      engine->values(weights + s * size, layer, values + s * slab);
    }
  };
  run_tasks(shares, cores, evaluate, check_interrupt);
  return result;
}

// `repeats` lets a benchmark time the kernel as the methods use it, on rows that are already
// packed.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_gradient(const Rcpp::List& problem, const Rcpp::NumericVector& parameters,
                         const bool single, const int repeats = 1) {
  const Problem model = as_problem(problem);
  const double* const weights = doubles_of(parameters, model.size());
  const auto engine = model.engine(single ? Precision::kSingle : Precision::kDouble);
  Rcpp::NumericVector gradient(parameters.size());
  double error = 0;
  for (int i = 0; i < repeats; ++i) {
    error = engine->gradient(weights, model.likelihood, gradient.begin());
  }
  return Rcpp::List::create(Rcpp::_["error"] = error, Rcpp::_["gradient"] = gradient);
}

// Lets tests see the error's derivatives by the logarithms of the family's moving parameters.
// [[Rcpp::export(rng = false)]]
std::vector<double> core_parameter_gradient(const Rcpp::List& problem,
                                            const Rcpp::NumericVector& parameters,
                                            const bool single) {
  const Problem model = as_problem(problem);
  MovingParameters moving(model);
  Vector by_weights(model.size());
  Vector by_logarithms(moving.size());
  moving.error_gradient(*model.engine(single ? Precision::kSingle : Precision::kDouble),
                        doubles_of(parameters, model.size()), model.likelihood, by_weights.data(),
                        by_logarithms.data());
  return by_logarithms;
}

// means and variances are rows x outputs x components; noise is outputs x components.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix core_quantiles(const Rcpp::NumericVector& means, SEXP variances, SEXP noise,
                                   const std::vector<double>& probabilities, const int cores) {
  const Rcpp::IntegerVector shape = means.attr("dim");
  const int rows = shape.at(0);
  const int outputs = shape.at(1);
  const int components = shape.at(2);
  const double* const first_mean = means.begin();
  const double* const first_variance = doubles_of(variances, means.size());
  const double* const first_noise = doubles_of(noise, static_cast<R_xlen_t>(outputs) * components);
  const int stride = rows * outputs;
  Rcpp::NumericMatrix result(stride, static_cast<int>(probabilities.size()));
  double* const quantiles = result.begin();

  constexpr int kChunk = 128;
  const int chunks = (rows + kChunk - 1) / kChunk;
  const auto solve = [&](const int task) {
    const int output = task / chunks;
    const int row = task % chunks * kChunk;
    const int first = output * rows + row;
    mixture_quantiles({std::min(kChunk, rows - row), components, stride, first_mean + first,
                       first_variance == nullptr ? nullptr : first_variance + first,
                       first_noise == nullptr ? nullptr : first_noise + output, outputs},
                      probabilities, quantiles + first);
  };
  run_tasks(chunks * outputs, cores, solve, check_interrupt);
  return result;
}
