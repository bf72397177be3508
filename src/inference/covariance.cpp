#include "inference/covariance.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "platform/factorisation.h"
#include "platform/linear_algebra.h"

// Everything is factorised in units of the prior, where A = I + S H S with S = diag(deviations).

namespace bayesmlp {
namespace {

void scale_rows(const Vector& factors, Matrix& matrix) {
  for (int j = 0; j < matrix.columns(); ++j) {
    for (int i = 0; i < matrix.rows(); ++i) matrix(i, j) *= factors[i];
  }
}

// Replaces the matrix by the Cholesky factor of I + matrix, and records the log determinant.
bool factorise(Matrix& matrix, Covariance& covariance) {
  for (int i = 0; i < matrix.rows(); ++i) matrix(i, i) += 1;
  if (!cholesky(matrix.view())) return false;
  for (int i = 0; i < matrix.rows(); ++i) covariance.log_determinant += 2 * std::log(matrix(i, i));
  return true;
}

// L'^-1 is upper triangular, so each band of rows starts at its own diagonal.
Matrix inverse_root(const ConstView& lower) {
  constexpr int kBand = 192;
  Matrix root = Matrix::identity(lower.rows);
  for (int top = 0; top < lower.rows; top += kBand) {
    const int rest = lower.rows - top;
    divide_by_transposed(root.view().block(top, top, std::min(kBand, rest), rest),
                         lower.block(top, top, rest, rest));
  }
  return root;
}

void clip_spectrum(const Matrix& hessian, Covariance& covariance) {
  Spectrum parts = spectrum(hessian);
  for (int j = 0; j < hessian.columns(); ++j) {
    // Rounding alone leaves a flat direction on either side of zero.
    if (parts.values[j] < -1e-8) ++covariance.negative_eigenvalues;
    const double value = 1 + std::max(parts.values[j], 0.0);
    covariance.log_determinant += std::log(value);
    for (int i = 0; i < hessian.rows(); ++i) parts.vectors(i, j) /= std::sqrt(value);
  }
  covariance.root = std::move(parts.vectors);
}

Matrix in_prior_units(Matrix hessian, const Vector& deviations) {
  for (int j = 0; j < hessian.columns(); ++j) {
    for (int i = 0; i < hessian.rows(); ++i) hessian(i, j) *= deviations[i] * deviations[j];
  }
  return hessian;
}

Covariance from_weights(const Matrix& hessian, const Vector& deviations) {
  Covariance covariance;
  Matrix lower = hessian;
  if (factorise(lower, covariance)) {
    covariance.root = inverse_root(lower);
    covariance.upper_triangular = true;
  } else {
    clip_spectrum(hessian, covariance);
  }
  scale_rows(deviations, covariance.root);
  return covariance;
}

Covariance from_rows(const Point& point, const Vector& deviations) {
  const int size = point.problem.size();
  const int rows = point.problem.data.rows * point.problem.architecture.outputs();
  Covariance covariance{Matrix(size, rows), deviations, Matrix(rows, rows)};
  Matrix& root = covariance.root;
  int filled = 0;
  for_each_root_block(point, [&](const View& block) {
    for (int n = 0; n < block.rows; ++n, ++filled) {
      for (int i = 0; i < size; ++i) root(i, filled) = block(n, i) * deviations[i];
    }
  });
  add_product(1, root.transposed(), root, covariance.gram_root.view(), Part::kLower);
  if (!factorise(covariance.gram_root, covariance)) {
    throw std::runtime_error("The curvature is too large to factorise.");
  }
  divide_by_transposed(root.view(), covariance.gram_root);
  scale_rows(deviations, root);
  return covariance;
}

Matrix normal_matrix(const int rows, const int columns, Random& random) {
  Matrix normals(rows, columns);
  std::generate_n(normals.column(0), normals.values().size(), [&] { return random.normal(); });
  return normals;
}

bool uses_rows_side(const Problem& problem, const HessianType type) {
  const double rows = static_cast<double>(problem.data.rows) * problem.architecture.outputs();
  return type == HessianType::kOuterProduct && rows < 0.8 * problem.size();
}

}  // namespace

Covariance covariance_at(const Point& point, const HessianType type, const Vector& deviations) {
  return uses_rows_side(point.problem, type)
             ? from_rows(point, deviations)
             : from_weights(in_prior_units(hessian(point, type), deviations), deviations);
}

Covariance damped_covariance(const Point& point, const Vector& deviations) {
  const Matrix exact = in_prior_units(hessian(point, HessianType::kExact), deviations);
  Covariance covariance;
  for (int attempt = 0; attempt < 60; ++attempt) {
    Matrix lower = exact;
    for (int i = 0; i < lower.rows(); ++i) lower(i, i) += 0.03 * std::pow(6, attempt);
    if (!factorise(lower, covariance)) continue;
    covariance.root = inverse_root(lower);
    covariance.upper_triangular = true;
    scale_rows(deviations, covariance.root);
    return covariance;
  }
  throw std::runtime_error("The curvature is too large to factorise.");
}

Vector Covariance::variances() const {
  Vector result(root.rows());
  add_products(1, deviations.data(), deviations.data(), result.data(), deviations.size());
  for (int j = 0; j < root.columns(); ++j) {
    add_products(from_rows() ? -1 : 1, root.column(j), root.column(j), result.data(),
                 result.size());
  }
  return result;
}

void Covariance::multiply(Vector& vector) const {
  Vector result(vector.size());
  for (std::size_t i = 0; i < deviations.size(); ++i) {
    result[i] = deviations[i] * deviations[i] * vector[i];
  }
  for (int j = 0; j < root.columns(); ++j) {
    const std::size_t length = upper_triangular ? j + 1 : vector.size();
    const double along = dot(root.column(j), vector.data(), length);
    add_scaled(from_rows() ? -along : along, root.column(j), result.data(), length);
  }
  vector.swap(result);
}

Matrix Covariance::matrix() const {
  Matrix result(root.rows(), root.rows());
  for (std::size_t i = 0; i < deviations.size(); ++i) result(i, i) = deviations[i] * deviations[i];
  add_product(from_rows() ? -1 : 1, root, root.transposed(), result.view(), Part::kLower);
  result.mirror_lower();
  return result;
}

// From the rows' side, a prior draw S z is corrected as if noisy outputs e had been observed:
// S z - root (root' S^-1 z + L^-1 e).
Matrix Covariance::draws(const int count, Random& random) const {
  Matrix normals = normal_matrix(root.rows(), count, random);
  if (!from_rows()) return product(root, normals);

  Matrix shifts = normals;
  scale_rows(deviations, shifts);
  Vector inverses = deviations;
  for (double& value : inverses) value = value > 0 ? 1 / value : 0;
  scale_rows(inverses, normals);
  Matrix corrections = normal_matrix(count, root.columns(), random);
  divide_by_transposed(corrections.view(), gram_root);
  add_product(1, normals.transposed(), root, corrections.view());
  add_product(-1, root, corrections.transposed(), shifts.view());
  return shifts;
}

void Covariance::of_outputs(const Problem& problem, const Vector& weights, const View& out) const {
  const int outputs = problem.architecture.outputs();
  share_blocks(problem, [&](const int first, CurvatureEngine& engine, const int rows) {
    std::vector<Matrix> jacobians(outputs, Matrix(rows, root.rows()));
    std::vector<Matrix> projections(outputs);
    for (int k = 0; k < outputs; ++k) {
      output_jacobian(engine, weights, k, outputs, jacobians[k].view());
      projections[k] = product(jacobians[k], root);
      for (int m = 0; m <= k; ++m) {
        double* const sums = out.column(m * outputs + k) + first;
        std::fill_n(sums, rows, 0.0);
        for (std::size_t i = 0; i < deviations.size(); ++i) {
          add_products(deviations[i] * deviations[i], jacobians[k].column(i),
                       jacobians[m].column(i), sums, rows);
        }
        for (int j = 0; j < root.columns(); ++j) {
          add_products(from_rows() ? -1 : 1, projections[k].column(j), projections[m].column(j),
                       sums, rows);
        }
        if (m != k) std::copy_n(sums, rows, out.column(k * outputs + m) + first);
      }
    }
  });
}

}  // namespace bayesmlp
