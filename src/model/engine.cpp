#include "model/engine.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "model/special_functions.h"
#include "platform/aligned_buffer.h"
#include "platform/linear_algebra.h"
#include "platform/subnormals.h"

#define BAYESMLP_KERNEL "model/engine_kernels.h"
#include "platform/for_each_instruction_set.h"

namespace bayesmlp {

FamilyRules family_rules(const std::string& family) {
  return baseline::family_kernels<baseline::Doubles>(family).rules;
}

std::unique_ptr<Engine> make_engine(const Architecture& architecture, const std::string& family,
                                    const Data& data, const Precision precision) {
  const auto make = BAYESMLP_DISPATCH(make_fused_engine);
  return make(architecture, family, data, precision);
}

std::unique_ptr<SplitEngine> make_split_engine(const Architecture& free, const int held,
                                               const std::string& family, const Data& data,
                                               const Precision precision) {
  return BAYESMLP_DISPATCH(make_fused_split_engine)(free, held, family, data, precision);
}

void row_errors(const Data& data, const double* const outputs, const int count,
                const Likelihood& likelihood, double* const errors) {
  BAYESMLP_DISPATCH(errors_by_row)(data, outputs, count, likelihood, errors);
}

void flexible_moments(const ResponseScale& scale, const double* const outputs, const int rows,
                      const Likelihood& likelihood, double* const means, double* const variances) {
  BAYESMLP_DISPATCH(moments_by_row)(scale, outputs, rows, likelihood, means, variances);
}

std::unique_ptr<CurvatureEngine> make_curvature_engine(const Architecture& architecture,
                                                       const std::string& family,
                                                       const Data& data) {
  return BAYESMLP_DISPATCH(make_fused_curvature_engine)(architecture, family, data);
}

}  // namespace bayesmlp
