// What a row's missing inputs may be, given those that it has. NaN marks a missing one.
//
// A multivariate normal regresses the missing inputs on the others. What it leaves unexplained is
// taken from donors, training rows that resemble the row, so that clusters, skew and levels carry
// over. These are the local residual draws of Schenker and Taylor (1996).
#pragma once

#include "model/architecture.h"
#include "platform/matrix.h"

namespace bayesmlp {

struct InputNormal {
  Vector center;
  Matrix precision;
};

// By EM (Little and Rubin 2019, section 11.2), for standardised `rows` of inputs x rows. The
// covariance is shrunk towards the identity. The missing values are then filled by draws from the
// normal.
InputNormal fit_input_normal(const Vector& weights, Matrix& rows);

// All are inputs x donors.
struct Donors {
  ConstView values;  // with their own missing values filled
  ConstView lacks;   // 1 where a value was missing
  ConstView pulls;   // precision x (values - center)
  const double* weights;
};

// Missing inputs x imputations. A rank stands for the donor that has so much weight of nearer ones
// before it, and each column of the ascending `ranks` is a stratum of donors. Its imputation comes
// from the middle one, shifted so that the imputations have the mean of all. The donor `skip` is
// passed over.
Matrix impute_row(const InputNormal& normal, const Donors& donors, const ConstView& ranks, int skip,
                  const double* row);

}  // namespace bayesmlp
