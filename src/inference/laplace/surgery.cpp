#include "inference/laplace/surgery.h"

#include <algorithm>
#include <limits>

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
  PenalisedError objective(problem);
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
  return outer_product_covariance(problem, mode).matrix();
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
  settle(problem, mode);
  return removals;
}

bool retrain(const Problem& before, const Problem& added, const Problem& dropped,
             const Problem& after, Mode& mode) {
  Matrix inverse = inverse_curvature(before, mode);
  if (update_inverse({added, mode.weights, mode.likelihood}, 1, inverse) &&
      update_inverse({dropped, mode.weights, mode.likelihood}, -1, inverse)) {
    mode.search = newton_descent(after, inverse, kRetrainingSearch, mode);
    if (mode.search.status == Status::kConverged) return true;
  }
  settle(after, mode);
  return false;
}

}  // namespace bayesmlp
