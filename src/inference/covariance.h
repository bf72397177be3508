// The inverse of A = prior precisions + Hessian, the Laplace approximation's covariance.
#pragma once

#include "model/hessian.h"
#include "model/level_blocks.h"
#include "platform/random.h"

namespace bayesmlp {

// From the weights' side, A^-1 = root root', and with `blocks` a further U U' for each level. With
// far fewer rows than weights it is cheaper from the rows' side, as A^-1 = diag(deviations^2) -
// root root' (the Woodbury identity). Either way, any widening widening' is added.
struct Covariance {
  Matrix root;
  Vector deviations{};  // the prior's; rows' side only
  Matrix gram_root{};   // rows' side only: the Cholesky factor of I + B diag(deviations^2) B'
  LevelBlocks blocks{};
  Matrix level_roots{};  // each level's U, side by side
  Matrix widening{};
  double log_determinant = 0;    // of A, less that of the prior precisions
  int negative_eigenvalues = 0;  // how many of the Hessian's had to be set to zero
  // With fields: what of_outputs() gives at the training rows, and how many parameters they add.
  Matrix with_fields{};
  double field_parameters = 0;

  bool from_rows() const { return !deviations.empty(); }
  Vector variances() const;
  void multiply(Vector& vector) const;

  // Between the first so many weights.
  Matrix matrix(int count) const;

  // weights x count draws from N(0, A^-1)
  Matrix draws(int count, Random& random) const;

  // Writes J A^-1 J' for each of the problem's rows: rows x outputs^2.
  void of_outputs(const Problem& problem, const Vector& weights, const View& out) const;
};

// `deviations` are the prior's standard deviations; zero holds a weight fixed. If A is not positive
// definite, directions of negative curvature keep their prior variance.
Covariance covariance_at(const Point& point, HessianType type, const Vector& deviations);

// How many numbers that holds.
double covariance_size(const Problem& problem, HessianType type);

// The exact Hessian's, with the prior's precisions raised until A is positive definite.
Covariance damped_covariance(const Point& point, const Vector& deviations);

}  // namespace bayesmlp
