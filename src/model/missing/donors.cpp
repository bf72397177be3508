#include "model/missing/donors.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <stdexcept>

#include "platform/factorisation.h"
#include "platform/linear_algebra.h"
#include "platform/random.h"
#include "platform/tasks.h"

namespace bayesmlp {
namespace {

constexpr int kMostIterations = 30;
// In covariances of standardised inputs; sampling error is larger.
constexpr double kTolerance = 2e-3;
// A donor that lacks a wanted input counts as far off in it as an unrelated row would be.
constexpr double kLackingDistance = 2;

// R, where R R' is the inverse of the positive definite matrix.
Matrix root_of_inverse(Matrix matrix) {
  if (!cholesky(matrix.view())) {
    throw std::runtime_error("The predictors' covariance overflowed. Look for extreme values.");
  }
  return inverse_root(matrix);
}

// The normal of one row's missing inputs, given the rest.
struct Conditional {
  Conditional(const InputNormal& normal, const double* const row) {
    const int inputs = normal.precision.rows();
    Vector known(inputs);
    for (int j = 0; j < inputs; ++j) {
      if (std::isnan(row[j])) {
        missing.push_back(j);
      } else {
        known[j] = row[j] - normal.center[j];
      }
    }
    const int count = static_cast<int>(missing.size());
    if (count == 0) return;
    Matrix block(count, count);
    Vector pulls(count);
    for (int b = 0; b < count; ++b) {
      const double* const column = normal.precision.column(missing[b]);
      for (int a = 0; a < count; ++a) block(a, b) = column[missing[a]];
      pulls[b] = dot(column, known.data(), inputs);
    }
    root = root_of_inverse(std::move(block));
    covariance = product(root, root.transposed());
    for (int a = 0; a < count; ++a) {
      mean.push_back(normal.center[missing[a]] - dot(covariance.column(a), pulls.data(), count));
    }
  }

  std::vector<int> missing;
  Vector mean;
  Matrix root;
  Matrix covariance;
};

// One step of EM. It moves the centre, and returns the covariance.
Matrix expected_covariance(const Vector& weights, const Matrix& rows, InputNormal& normal) {
  const int inputs = rows.rows();
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  // The prior counts as one row for each input, which keeps a wide design's regressions modest.
  Matrix sums = Matrix::identity(inputs, inputs);
  Matrix filled = rows;
  Vector center(inputs);
  for (int i = 0; i < rows.columns(); ++i) {
    check_cancelled();
    const Conditional given(normal, rows.column(i));
    const int count = static_cast<int>(given.missing.size());
    for (int b = 0; b < count; ++b) {
      filled(given.missing[b], i) = given.mean[b];
      for (int a = 0; a < count; ++a) {
        sums(given.missing[a], given.missing[b]) += weights[i] * given.covariance(a, b);
      }
    }
    add_scaled(weights[i] / total, filled.column(i), center.data(), inputs);
  }
  for (int i = 0; i < rows.columns(); ++i) {
    for (int j = 0; j < inputs; ++j) {
      filled(j, i) = std::sqrt(weights[i]) * (filled(j, i) - center[j]);
    }
  }
  add_product(1, filled, filled.transposed(), sums.view());
  normal.center = center;
  Matrix covariance(inputs, inputs);
  add_scaled(1 / (total + inputs), sums.column(0), covariance.column(0), sums.values().size());
  return covariance;
}

// The donor for each of the ranks, column after column.
std::vector<int> ranked_donors(const Donors& donors, const ConstView& ranks, const int skip,
                               const double* const row) {
  std::vector<std::pair<float, int>> order;
  order.reserve(donors.values.columns);
  for (int d = 0; d < donors.values.columns; ++d) {
    if (d == skip && donors.values.columns > 1) continue;
    double total = 0;
    for (int j = 0; j < donors.values.rows; ++j) {
      const double difference = row[j] - donors.values(j, d);
      total += std::isnan(row[j]) ? kLackingDistance * donors.lacks(j, d) : difference * difference;
    }
    // Rounded, so that the last bits of a change of units do not break ties.
    order.emplace_back(static_cast<float>(1 + total), d);
  }
  std::sort(order.begin(), order.end());

  const int count = ranks.rows * ranks.columns;
  const auto weight = [&](const std::size_t place) { return donors.weights[order[place].second]; };
  std::vector<int> chosen;
  chosen.reserve(count);
  double passed = 0;
  int next = 0;
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    double tied = 0;
    while (end < order.size() && order[end].first == order[first].first) tied += weight(end++);
    passed += tied;
    const int before = next;
    // The ranks rise, and their columns lie end to end.
    while (next < count && (end == order.size() || ranks.data[next] < passed)) ++next;
    // Donors that are equally near share their ranks evenly.
    std::size_t place = first;
    double reached = weight(place);
    for (int r = before; r < next; ++r) {
      while (place + 1 < end && reached <= tied * (r - before + 0.5) / (next - before)) {
        reached += weight(++place);
      }
      chosen.push_back(order[place].second);
    }
  }
  return chosen;
}

}  // namespace

InputNormal fit_input_normal(const Vector& weights, Matrix& rows) {
  const int inputs = rows.rows();
  InputNormal normal{Vector(inputs), Matrix::identity(inputs)};
  Matrix before = normal.precision;
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    const Matrix covariance = expected_covariance(weights, rows, normal);
    const Matrix root = root_of_inverse(covariance);
    normal.precision = product(root, root.transposed());
    const auto is_near = [](const double a, const double b) {
      return std::abs(a - b) < kTolerance;
    };
    if (std::equal(before.values().begin(), before.values().end(), covariance.values().begin(),
                   is_near)) {
      break;
    }
    before = covariance;
  }

  Random random(1, 0);
  for (int i = 0; i < rows.columns(); ++i) {
    check_cancelled();
    Conditional given(normal, rows.column(i));
    const int count = static_cast<int>(given.missing.size());
    for (int b = 0; b < count; ++b) {
      add_scaled(random.normal(), given.root.column(b), given.mean.data(), count);
    }
    for (int a = 0; a < count; ++a) rows(given.missing[a], i) = given.mean[a];
  }
  return normal;
}

// A donor's residual, in the regression of these inputs on the rest, is their covariance times its
// pulls.
Matrix impute_row(const InputNormal& normal, const Donors& donors, const ConstView& ranks,
                  const int skip, const double* const row) {
  const Conditional given(normal, row);
  const int count = static_cast<int>(given.missing.size());
  Matrix imputations(count, ranks.columns);
  if (count == 0) return imputations;
  const std::vector<int> chosen = ranked_donors(donors, ranks, skip, row);

  Matrix pulls = imputations;
  Vector shortfall(count);          // of the middle donors' pulls, against their strata's means
  Vector looseness(ranks.columns);  // zero for a stratum of one donor
  for (int k = 0; k < ranks.columns; ++k) {
    const int* const stratum = chosen.data() + static_cast<std::ptrdiff_t>(k) * ranks.rows;
    int changes = -1;
    // A donor's ranks are neighbours, so its pulls are added once.
    for (int first = 0, end = 0; first < ranks.rows; first = end, ++changes) {
      while (end < ranks.rows && stratum[end] == stratum[first]) ++end;
      const double share = static_cast<double>(end - first) / ranks.rows;
      for (int a = 0; a < count; ++a) {
        shortfall[a] += share * donors.pulls(given.missing[a], stratum[first]);
      }
    }
    for (int a = 0; a < count; ++a) {
      pulls(a, k) = donors.pulls(given.missing[a], stratum[ranks.rows / 2]);
    }
    add_scaled(-1, pulls.column(k), shortfall.data(), count);
    looseness[k] = changes / (changes + 1.0);
  }
  const double total = std::accumulate(looseness.begin(), looseness.end(), 0.0);
  for (int k = 0; k < ranks.columns; ++k) {
    if (total > 0) add_scaled(looseness[k] / total, shortfall.data(), pulls.column(k), count);
    std::copy(given.mean.begin(), given.mean.end(), imputations.column(k));
  }
  add_product(1, given.covariance, pulls, imputations.view());
  return imputations;
}

}  // namespace bayesmlp
