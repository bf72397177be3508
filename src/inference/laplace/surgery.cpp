#include "inference/laplace/surgery.h"

#include <algorithm>
#include <limits>

#include "inference/laplace/local_problem.h"
#include "inference/laplace/tuning.h"
#include "inference/optimisation/penalised_error.h"

namespace bayesmlp {

using namespace laplace;

namespace {

// Removing weight q costs w_q^2 / (2 [H^-1]_qq).
Removal least_salient(const Mode& mode, const Matrix& inverse, const int weights) {
  Removal least{-1, 0};
  for (int q = 0; q < weights; ++q) {
    if (std::isinf(mode.precisions[q])) continue;
    const double saliency =
        mode.weights[q] * mode.weights[q] / (2 * std::max(inverse(q, q), 1e-300));
    if (least.weight < 0 || saliency < least.saliency) least = {q, saliency};
  }
  return least;
}

// The others move by -w_q H^-1 e_q / [H^-1]_qq, and the inverse is conditioned on w_q.
void remove_weight(const int q, Matrix& inverse, Mode& mode) {
  const Vector column(inverse.column(q), inverse.column(q) + inverse.rows());
  if (column[q] > 0) {
    add_scaled(-mode.weights[q] / column[q], column, mode.weights);
    for (int j = 0; j < inverse.columns(); ++j) {
      add_scaled(-column[j] / column[q], column.data(), inverse.column(j), column.size());
    }
  }
  for (int j = 0; j < inverse.columns(); ++j) inverse(q, j) = inverse(j, q) = 0;
  mode.weights[q] = 0;
  mode.precisions[q] = std::numeric_limits<double>::infinity();
}

Minimum newton_descent(const Problem& problem, const Matrix& inverse, const Search& search,
                       Mode& mode) {
  const LocalProblem local(problem, mode);
  PenalisedError objective(local.problem());
  objective.set(mode.likelihood, mode.precisions);
  objective.preconditioner = [&](Vector& vector) {
    const Vector given = vector;
    for (int j = 0; j < inverse.columns(); ++j) {
      vector[j] = dot(inverse.column(j), given.data(), given.size());
    }
  };
  return minimise(objective, search, mode.weights);
}

}  // namespace

Matrix inverse_curvature(const Problem& problem, const Mode& mode) {
  return outer_product_covariance(problem, mode).matrix(problem.size());
}

std::vector<Removal> prune(const Problem& problem, const int count, Mode& mode) {
  const int batch = std::max(1, problem.architecture.size() / kPruningBatches);
  std::vector<Removal> removals;
  Matrix inverse;
  for (int removed = 0; removed < count; ++removed) {
    if (removed % batch == 0) {
      if (removed > 0) newton_descent(problem, inverse, kRoundSearch, mode);
      inverse = inverse_curvature(problem, mode);
      report_progress(static_cast<double>(removed) / count);
    }
    check_cancelled();
    removals.push_back(least_salient(mode, inverse, problem.architecture.size()));
    remove_weight(removals.back().weight, inverse, mode);
  }
  settle(problem, mode, true);
  return removals;
}

bool retrain(const Problem& before, const Problem& added, const Problem& dropped,
             const Problem& after, Mode& mode) {
  const Covariance covariance = outer_product_covariance(before, mode);
  Matrix inverse = covariance.matrix(before.size());
  const bool averaged = !mode.output_sds.empty();
  const auto update = [&](const Problem& rows, const double sign) {
    if (averaged) mode.output_sds = output_sds(rows, mode, covariance);
    return update_inverse(LocalProblem(rows, mode).at(mode), sign, inverse);
  };
  const bool definite = update(added, 1) && update(dropped, -1);
  if (averaged) mode.output_sds = output_sds(after, mode, covariance);
  if (definite) {
    mode.search = newton_descent(after, inverse, kRetrainingSearch, mode);
    if (mode.search.status == Status::kConverged) return true;
  }
  settle(after, mode, true);
  return false;
}

}  // namespace bayesmlp
