// Cholesky factors and eigenvalues of symmetric matrices, of which the lower triangle is read.
#pragma once

#include "platform/matrix.h"

namespace bayesmlp {

// Replaces the lower triangle by L, where matrix = L L'. False if it is not positive definite.
bool cholesky(const View& matrix);

// Replaces x by x L'^-1.
void divide_by_transposed(const View& x, const ConstView& lower);

// L'^-1, whose product with its transpose is the inverse of L L'.
Matrix inverse_root(const ConstView& lower);

struct Spectrum {
  std::vector<double> values;  // ascending
  Matrix vectors;              // a column each
};

Spectrum spectrum(const Matrix& matrix);

// Ascending. On a task's thread this can be cancelled, which Eigen's own reduction cannot.
std::vector<double> eigenvalues(Matrix matrix);

}  // namespace bayesmlp
