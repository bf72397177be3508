#include "inference/laplace/laplace.h"

#include <algorithm>
#include <numeric>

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

}  // namespace

Covariance outer_product_covariance(const Problem& problem, const Mode& mode) {
  return covariance_at({problem, mode.weights, mode.likelihood}, HessianType::kOuterProduct,
                       prior_deviations(problem, mode));
}

Vector determined_shares(const Mode& mode, const Vector& variances) {
  Vector shares(variances.size());
  for (std::size_t i = 0; i < shares.size(); ++i) {
    shares[i] = std::isinf(mode.precisions[i]) ? 0 : 1 - mode.precisions[i] * variances[i];
  }
  return shares;
}

// The full covariance makes L-BFGS nearly Newton's method. One too large for the cache costs many
// gradients to apply, and then its diagonal does better.
std::function<void(Vector&)> preconditioner_from(Covariance covariance) {
  if (covariance.root.values().size() <= kLargestCachedCovariance) {
    return [covariance = std::move(covariance)](Vector& vector) { covariance.multiply(vector); };
  }
  return [variances = covariance.variances()](Vector& vector) {
    for (std::size_t i = 0; i < vector.size(); ++i) vector[i] *= std::max(variances[i], 0.0);
  };
}

void descend(PenalisedError& objective, const Search& search, Mode& mode) {
  objective.set(mode.likelihood, mode.precisions);
  const int earlier = mode.search.iterations;
  mode.search = minimise(objective, search, mode.weights);
  mode.search.iterations += earlier;
}

// Near a mode the residuals' share of the curvature matters, so where the exact Hessian is
// affordable it takes over, and is renewed often, as in Newton's method.
void settle(const Problem& problem, Mode& mode) {
  PenalisedError objective(problem);
  const bool newton = problem.size() <= kMostNewtonWeights;
  const bool linear = problem.architecture.hidden_layers() == 0;
  const Search search = newton ? kNewtonSearch : linear ? kWideLinearSearch : kWideSearch;
  for (int attempt = 0; attempt < (newton ? kMostNewtonHessians : kMostWideHessians); ++attempt) {
    objective.preconditioner =
        preconditioner_from(newton ? damped_covariance({problem, mode.weights, mode.likelihood},
                                                       prior_deviations(problem, mode))
                                   : outer_product_covariance(problem, mode));
    descend(objective, search, mode);
    if (mode.search.status != Status::kIterationLimit) return;
  }
}

Approximation approximate(const Problem& problem, const Mode& mode, const HessianType type) {
  Approximation result{covariance_at({problem, mode.weights, mode.likelihood}, type,
                                     deviations_of(mode.precisions))};
  const Vector shares = determined_shares(mode, result.covariance.variances());
  result.effective_parameters = std::accumulate(shares.begin(), shares.end(), 0.0);
  result.log_occam_factor = -result.covariance.log_determinant / 2;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (mode.weights[i] != 0) {
      result.log_occam_factor -= mode.precisions[i] * std::pow(mode.weights[i], 2) / 2;
    }
  }
  return result;
}

}  // namespace bayesmlp
