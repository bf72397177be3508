#include "inference/laplace/laplace.h"

#include <algorithm>
#include <numeric>

#include "inference/laplace/fields.h"
#include "inference/laplace/local_problem.h"
#include "inference/laplace/tuning.h"

namespace bayesmlp {

using namespace laplace;

namespace {

// Without any decay a network's Hessian is singular, so the faintest prior stands in.
Vector prior_deviations(const Problem& problem, const Mode& mode) {
  Vector precisions = mode.precisions;
  for (double& precision : precisions) {
    precision = precision > 0 ? precision : 1e-9 * problem.data.total_weight();
  }
  return deviations_of(precisions);
}

// Averaged over outputs with those `sds`, if there are any.
double error_with(const Problem& problem, Mode mode, const Vector& sds) {
  mode.output_sds = sds;
  const LocalProblem local(problem, mode);
  return local.problem().engine()->error_of(local.problem().outputs(mode.weights).data(),
                                            mode.likelihood);
}

}  // namespace

Covariance outer_product_covariance(const Problem& problem, const Mode& mode) {
  return covariance_at(LocalProblem(problem, mode).at(mode), HessianType::kOuterProduct,
                       prior_deviations(problem, mode));
}

// Rounding can leave a share just below zero.
Vector determined_shares(const Mode& mode, const Covariance& covariance) {
  Vector shares = covariance.variances();
  for (std::size_t i = 0; i < shares.size(); ++i) {
    shares[i] = std::isinf(mode.precisions[i]) ? 0 : 1 - mode.precisions[i] * shares[i];
    if (shares[i] > -1e-6) shares[i] = std::max(shares[i], 0.0);
  }
  return shares;
}

Vector output_sds(const Problem& problem, const Mode& mode, const Covariance& covariance) {
  const Data& data = problem.data;
  const int outputs = problem.architecture.outputs();
  const Mode plain{{}, {}, {}, {}, mode.regressions};
  Matrix covariances = covariance.with_fields;
  if (mode.fields.empty()) {
    covariances = Matrix(data.rows, outputs * outputs);
    covariance.of_outputs(LocalProblem(problem, plain).problem(), mode.weights, covariances.view());
  }
  Matrix sds(data.rows, outputs);
  const bool relative = problem.likelihood.rules().relative;
  for (int row = 0; row < data.rows; ++row) {
    const auto between = [&](const int k, const int m) {
      return covariances(row, k * outputs + m);
    };
    int own = 0;
    while (relative && own < outputs - 1 && data.targets[own * data.stride + row] == 0) ++own;
    for (int k = 0; k < outputs; ++k) {
      const double variance =
          between(k, k) + (relative ? between(own, own) - 2 * between(k, own) : 0);
      sds(row, k) = std::sqrt(std::max(variance, 0.0));
    }
  }
  return sds.values();
}

double averaging_gain(const Problem& problem, const Mode& mode, const double determined,
                      const Vector& sds) {
  if (sds.empty()) return 0;
  return error_with(problem, mode, mode.output_sds) - error_with(problem, mode, sds) +
         determined / 2;
}

// The full covariance makes L-BFGS nearly Newton's method. One too large for the cache costs many
// gradients to apply, and then its diagonal does better.
std::function<void(Vector&)> preconditioner_from(std::shared_ptr<const Covariance> covariance) {
  if (covariance->root.values().size() <= kLargestCachedCovariance) {
    return [covariance = std::move(covariance)](Vector& vector) { covariance->multiply(vector); };
  }
  return [variances = covariance->variances()](Vector& vector) {
    for (std::size_t i = 0; i < vector.size(); ++i) vector[i] *= std::max(variances[i], 0.0);
  };
}

void descend(const Problem& problem, const Search& search, const Precision precision,
             const std::shared_ptr<const Covariance>& covariance, Mode& mode) {
  const LocalProblem local(problem, mode);
  Following following{mode.fields};
  if (!mode.fields.empty()) following.anchor = local.problem().outputs(mode.weights);
  PenalisedError objective(local.problem().engine(precision, following));
  if (covariance != nullptr) objective.preconditioner = preconditioner_from(covariance);
  objective.set(mode.likelihood, mode.precisions);
  const int earlier = mode.search.iterations;
  mode.search = minimise(objective, search, mode.weights);
  mode.search.iterations += earlier;
  if (mode.fields.empty() || mode.search.status == Status::kFailed) return;
  Vector outputs = local.problem().outputs(mode.weights);
  following.settle(outputs);
  mode.fields = following.fields;
  settle_fields(problem, mode);
}

// Near a mode the residuals' share of the curvature matters, so where the exact Hessian is
// affordable it takes over, and is renewed often, as in Newton's method.
void settle(const Problem& problem, Mode& mode, const bool exact) {
  const bool newton = problem.size() <= kMostNewtonWeights && mode.fields.empty();
  const bool linear = problem.architecture.hidden_layers() == 0;
  Search search = newton ? kNewtonSearch : linear ? kWideLinearSearch : kWideSearch;
  if (!exact && !linear) search.tolerance *= newton ? kNewtonSlack : kWideSlack;
  for (int attempt = 0; attempt < (newton ? kMostNewtonHessians : kMostWideHessians); ++attempt) {
    const auto covariance = std::make_shared<Covariance>(
        newton ? damped_covariance(LocalProblem(problem, mode).at(mode),
                                   prior_deviations(problem, mode))
               : outer_product_covariance(problem, mode));
    descend(problem, search, Precision::kDouble, covariance, mode);
    if (mode.search.status != Status::kIterationLimit) return;
  }
}

Approximation approximate(const Problem& problem, const Mode& mode, const HessianType type) {
  Approximation result{
      covariance_at(LocalProblem(problem, mode).at(mode), type, deviations_of(mode.precisions))};
  const Vector& shares = result.shares = determined_shares(mode, result.covariance);
  result.effective_parameters = std::accumulate(shares.begin(), shares.end(), 0.0);
  result.log_occam_factor = fields_log_weight(mode) - result.covariance.log_determinant / 2;
  for (const Field& field : mode.fields) result.log_occam_factor -= field.energy(field.values);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (mode.weights[i] != 0) {
      result.log_occam_factor -= mode.precisions[i] * std::pow(mode.weights[i], 2) / 2;
    }
  }
  result.spread_error = result.effective_parameters / 2;
  if (problem.likelihood.rules().quadratic) return result;
  result.spread_error = error_with(problem, mode, output_sds(problem, mode, result.covariance)) -
                        error_with(problem, mode, {}) - result.covariance.field_parameters / 2;
  if (!mode.output_sds.empty()) {
    result.log_occam_factor += result.effective_parameters / 2 - result.spread_error;
  }
  return result;
}

}  // namespace bayesmlp
