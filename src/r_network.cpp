// Bindings that evaluate networks and summarise their outputs.
#include <algorithm>

#include "inference/moving_parameters.h"
#include "platform/instruction_set.h"
#include "predict/normal_mixture.h"
#include "r_convert.h"
#include "r_interrupts.h"

using namespace bayesmlp;

// Uses the one of that name, or for "" the widest. Returns the names of all that could be used.
// [[Rcpp::export(rng = false)]]
std::vector<std::string> core_use_instruction_set(const std::string& name) {
  std::vector<std::string> names = supported_instruction_sets();
  use_instruction_set(name.empty() ? names.back() : name);
  return names;
}

// One layer's values under each column of `parameters`: rows x units x columns.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_values(const Rcpp::List& problem, const Rcpp::NumericMatrix& parameters,
                                const int layer, const int cores) {
  const Problem model = as_problem(problem);
  const int networks = parameters.ncol();
  const R_xlen_t size = model.size();
  const double* const weights = doubles_of(parameters, size * networks);
  const int units = model.architecture.layers().at(layer).units;
  const R_xlen_t slab = static_cast<R_xlen_t>(model.data.rows) * units;
  Rcpp::NumericVector result = new_array({model.data.rows, units, networks});
  double* const values = result.begin();

  const int shares = std::min(cores, networks);
  const auto evaluate = [&](const int share) {
    const auto engine = model.engine();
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
  MovingParameters moving(model);
  Vector by_logarithms(moving.size());
  double error = 0;
  for (int i = 0; i < repeats; ++i) {
    error = moving.error_gradient(*engine, weights, model.likelihood, gradient.begin(),
                                  by_logarithms.data());
  }
  return Rcpp::List::create(Rcpp::_["error"] = error, Rcpp::_["gradient"] = gradient,
                            Rcpp::_["by_moving"] = by_logarithms);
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
