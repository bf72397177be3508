// Evaluates one architecture on one set of rows, for any weights.
#pragma once

#include <memory>

#include "model/architecture.h"
#include "model/data.h"
#include "model/likelihood.h"
#include "platform/matrix.h"
#include "predict/response_scale.h"

namespace bayesmlp {

// An engine keeps its working memory, and must not outlive the data. It takes calls from one thread
// at a time. Matrices are column-major. Weights and gradients include the parameters of the data's
// terms.
class Engine {
 public:
  virtual ~Engine() = default;

  // The error of given outputs, rows x outputs, summed over rows with their case weights. Any
  // `deltas` get its derivatives by them. Any `by_derived` gets those by the family's derived
  // values that moving parameters affect; the rest are zero.
  virtual double error_of(const double* outputs, const Likelihood& likelihood,
                          double* deltas = nullptr, Vector* by_derived = nullptr) = 0;

  // Returns the error under these weights, and writes its gradient.
  virtual double gradient(const double* weights, const Likelihood& likelihood, double* gradient,
                          Vector* by_derived = nullptr) = 0;

  // The gradient of whatever has these derivatives by the outputs.
  virtual void carry_back(const double* weights, const double* deltas, double* gradient) = 0;

  // A layer's values, rows x units; for the output layer, before the output function.
  virtual void values(const double* weights, int layer, double* values) = 0;

  // Replaces the rows' x, but for any factors, by a matrix that is laid out as they were, and
  // that must stay as it is while it is in use.
  virtual void set_inputs(const double* x) = 0;

  // Reads the rows again, after their owner has changed them in place.
  virtual void reload_rows() = 0;
};

enum class Precision { kSingle, kDouble };

// For the active instruction set. `family` is fixed; a Likelihood supplies its parameters.
std::unique_ptr<Engine> make_engine(const Architecture& architecture, const std::string& family,
                                    const Data& data, Precision precision = Precision::kDouble);

// Each row's error, at given outputs (rows x outputs), without its case weight.
void row_errors(const Data& data, const double* outputs, int count, const Likelihood& likelihood,
                double* errors);

// The flexible family's mean and variance of a new observation, at outputs of rows x 2.
void flexible_moments(const ResponseScale& scale, const double* outputs, int rows,
                      const Likelihood& likelihood, double* means, double* variances);

// Its probability of lying below each row's position, a segment and the share along it as rows x 2.
void flexible_probabilities(const double* positions, const double* outputs, int rows,
                            const Likelihood& likelihood, double* probabilities);

// Adds its probability of lying above each of `count` positions to `totals`, as rows x count.
void add_flexible_survival(const double* segments, const double* shares, int count,
                           const double* outputs, int rows, const Likelihood& likelihood,
                           double* totals);

// The remainder is the Hessian less its outer-product term, J' C J.
enum class HessianPart { kWhole, kRemainder };

// The expected curvature is never negative; for canonical links it equals the exact one.
enum class Curvature { kExact, kExpected };

// Second-order quantities, in double precision.
class CurvatureEngine {
 public:
  virtual ~CurvatureEngine() = default;

  virtual void hessian_times(const double* weights, const Likelihood& likelihood,
                             const double* direction, HessianPart part, double* product) = 0;

  // C, the error's second derivatives by the outputs, times the case weights: rows x outputs^2.
  virtual void output_curvatures(const double* weights, const Likelihood& likelihood,
                                 Curvature curvature, const View& out) = 0;

  // Each row's derivatives, by the weights, of its outputs' sum with `seeds` as coefficients.
  // Any `places` give each weight's column of `out`, or -1 to leave out one of the network's. Those
  // of the terms come last, and add up if they share a column.
  virtual void jacobian(const double* weights, const View& seeds, const View& out,
                        const int* places) = 0;
};

std::unique_ptr<CurvatureEngine> make_curvature_engine(const Architecture& architecture,
                                                       const std::string& family, const Data& data);

}  // namespace bayesmlp
