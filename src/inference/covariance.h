// The inverse of A = prior precisions + Hessian, the Laplace approximation's covariance.
#pragma once

#include "model/hessian.h"
#include "platform/random.h"

namespace bayesmlp {

// From the weights' side, A^-1 = root root'. With far fewer rows than weights it is cheaper from
// the rows' side, as A^-1 = diag(deviations^2) - root root' (the Woodbury identity).
struct Covariance {
  Matrix root;
  Vector deviations{};  // the prior's; rows' side only
  Matrix gram_root{};   // rows' side only: the Cholesky factor of I + B diag(deviations^2) B'
  double log_determinant = 0;     // of A, less that of the prior precisions
  int negative_eigenvalues = 0;   // how many of the Hessian's had to be set to zero
  bool upper_triangular = false;  // is the root known to be so?

  bool from_rows() const { return !deviations.empty(); }
  Vector variances() const;
  void multiply(Vector& vector) const;
  Matrix matrix() const;

  // weights x count draws from N(0, A^-1)
  Matrix draws(int count, Random& random) const;

  // Writes J A^-1 J' for each of the problem's rows: rows x outputs^2.
  void of_outputs(const Problem& problem, const Vector& weights, const View& out) const;
};

// `deviations` are the prior's standard deviations; zero holds a weight fixed. If A is not positive
// definite, directions of negative curvature keep their prior variance.
Covariance covariance_at(const Point& point, HessianType type, const Vector& deviations);

// The exact Hessian's, with the prior's precisions raised until A is positive definite.
Covariance damped_covariance(const Point& point, const Vector& deviations);

}  // namespace bayesmlp
