#include "model/engine.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "model/special_functions.h"
#include "platform/aligned_buffer.h"
#include "platform/linear_algebra.h"
#include "platform/subnormals.h"
#include "platform/tasks.h"
#include "predict/shapley.h"

#define BAYESMLP_KERNEL "kernels/engine_kernels.h"
#include "platform/for_each_instruction_set.h"

namespace bayesmlp {
namespace {

// Beyond this many numbers, a packed copy of the rows for each engine would outweigh all else.
constexpr double kMostPackedCells = 1 << 22;

}  // namespace

FamilyRules family_rules(const std::string& family) {
  return baseline::family_kernels<baseline::Doubles>(family).rules;
}

std::unique_ptr<Engine> make_engine(const Architecture& architecture, const std::string& family,
                                    const Data& data, const Precision precision) {
  int columns = architecture.inputs() + data.responses;
  if (data.factors != nullptr) {
    for (const Factor& factor : *data.factors) columns -= factor.columns();
  }
  const bool streams = static_cast<double>(data.rows) * columns > kMostPackedCells;
  return BAYESMLP_DISPATCH(make_fused_engine)(architecture, family, data, precision, streams);
}

void row_errors(const Data& data, const double* const outputs, const int count,
                const Likelihood& likelihood, double* const errors) {
  BAYESMLP_DISPATCH(errors_by_row)(data, outputs, count, likelihood, errors);
}

void flexible_moments(const ResponseScale& scale, const double* const outputs, const int rows,
                      const Likelihood& likelihood, double* const means, double* const variances) {
  BAYESMLP_DISPATCH(moments_by_row)(scale, outputs, rows, likelihood, means, variances);
}

void flexible_probabilities(const double* const positions, const double* const outputs,
                            const int rows, const Likelihood& likelihood,
                            double* const probabilities) {
  BAYESMLP_DISPATCH(probabilities_by_row)(positions, outputs, rows, likelihood, probabilities);
}

void add_flexible_survival(const double* const segments, const double* const shares,
                           const int count, const double* const outputs, const int rows,
                           const Likelihood& likelihood, double* const totals) {
  BAYESMLP_DISPATCH(add_survival)(segments, shares, count, outputs, rows, likelihood, totals);
}

std::unique_ptr<CurvatureEngine> make_curvature_engine(const Architecture& architecture,
                                                       const std::string& family,
                                                       const Data& data) {
  return BAYESMLP_DISPATCH(make_fused_curvature_engine)(architecture, family, data);
}

void walk_outputs(const Architecture& architecture, const double* const weights, const ConstView& x,
                  const Walk& walk, const View& out) {
  BAYESMLP_DISPATCH(walk_network)(architecture, weights, x, walk, out);
}

}  // namespace bayesmlp
