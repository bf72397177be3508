// Changes to a fitted network that the Hessian makes cheap (Bishop 2006, section 5.4).
#pragma once

#include "inference/laplace/laplace.h"

namespace bayesmlp {

// The inverse of the outer-product Hessian plus the prior's precisions.
Matrix inverse_curvature(const Problem& problem, const Mode& mode);

struct Removal {
  int weight;
  double saliency;  // the predicted rise of the penalised error
};

// Optimal brain surgeon: removes the `count` least salient weights, one at a time, moving the
// others to make up for each. Ends at a minimum of what is left.
std::vector<Removal> prune(const Problem& problem, int count, Mode& mode);

// Moves the mode from the `before` rows to the `after` rows, which differ by `added` and `dropped`.
// False if the change was too large for the updated inverse, so that a full search was needed.
bool retrain(const Problem& before, const Problem& added, const Problem& dropped,
             const Problem& after, Mode& mode);

}  // namespace bayesmlp
