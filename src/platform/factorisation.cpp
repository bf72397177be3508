#include "platform/factorisation.h"

#include <Eigen/Eigenvalues>
#include <cmath>
#include <stdexcept>

#include "platform/linear_algebra.h"
#include "platform/tasks.h"

namespace bayesmlp {

// Both split the matrix in two, so that nearly all their work is in add_product().
constexpr int kUnsplit = 12;

void divide_by_transposed(const View& x, const ConstView& lower) {
  const int size = x.columns;
  if (size > kUnsplit) {
    const int half = size / 2;
    const View left = x.block(0, 0, x.rows, half);
    const View right = x.block(0, half, x.rows, size - half);
    divide_by_transposed(left, lower.block(0, 0, half, half));
    add_product(-1, left, lower.block(half, 0, size - half, half).transposed(), right);
    divide_by_transposed(right, lower.block(half, half, size - half, size - half));
    return;
  }
  for (int j = 0; j < size; ++j) {
    for (int k = 0; k < j; ++k) add_scaled(-lower(j, k), x.column(k), x.column(j), x.rows);
    const double inverse = 1 / lower(j, j);
    for (int i = 0; i < x.rows; ++i) x(i, j) *= inverse;
  }
}

Matrix inverse_root(const ConstView& lower) {
  Matrix root = Matrix::identity(lower.rows);
  divide_by_transposed(root.view(), lower);
  return root;
}

bool cholesky(const View& matrix) {
  const int size = matrix.rows;
  if (size > kUnsplit) {
    const int half = size / 2;
    const View first = matrix.block(0, 0, half, half);
    const View below = matrix.block(half, 0, size - half, half);
    const View rest = matrix.block(half, half, size - half, size - half);
    if (!cholesky(first)) return false;
    divide_by_transposed(below, first);
    add_product(-1, below, below.transposed(), rest, Part::kLower);
    return cholesky(rest);
  }
  for (int j = 0; j < size; ++j) {
    for (int i = j; i < size; ++i) {
      double rest = matrix(i, j);
      for (int k = 0; k < j; ++k) rest -= matrix(i, k) * matrix(j, k);
      if (i == j && !(rest > 0 && std::isfinite(rest))) return false;
      matrix(i, j) = i == j ? std::sqrt(rest) : rest / matrix(j, j);
    }
  }
  return true;
}

namespace {

using Solver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;

std::vector<double> values_of(const Solver& solver) {
  // Shifted QR converges for any symmetric matrix that is finite (Wilkinson 1968).
  if (solver.info() != Eigen::Success || !solver.eigenvalues().allFinite()) {
    throw std::runtime_error("The curvature overflowed. Look for extreme values or case weights.");
  }
  const double* const values = solver.eigenvalues().data();
  return {values, values + solver.eigenvalues().size()};
}

}  // namespace

Spectrum spectrum(const Matrix& matrix) {
  const int size = matrix.rows();
  const Solver solver(Eigen::Map<const Eigen::MatrixXd>(matrix.column(0), size, size));
  return {values_of(solver), Matrix({solver.eigenvectors().data(), size, size, 1, size})};
}

// Householder's reduction to a tridiagonal matrix (Golub and Van Loan 2013, algorithm 8.3.1).
std::vector<double> eigenvalues(Matrix matrix) {
  const int size = matrix.rows();
  Eigen::Map<Eigen::MatrixXd> a(matrix.column(0), size, size);
  Eigen::VectorXd below(size - 1);
  for (int j = 0; j < size - 1; ++j) {
    check_cancelled();
    const int rest = size - j - 1;
    Eigen::VectorXd v = a.col(j).tail(rest);
    double tau = 0;
    v.makeHouseholderInPlace(tau, below[j]);
    v[0] = 1;
    auto corner = a.bottomRightCorner(rest, rest);
    Eigen::VectorXd w = corner.selfadjointView<Eigen::Lower>() * (tau * v);
    w -= tau / 2 * w.dot(v) * v;
    corner.selfadjointView<Eigen::Lower>().rankUpdate(v, w, -1);
  }
  return values_of(Solver().computeFromTridiagonal(a.diagonal(), below, Eigen::EigenvaluesOnly));
}

}  // namespace bayesmlp
