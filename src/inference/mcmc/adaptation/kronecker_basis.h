// An orthogonal basis in which the error's curvature is nearly diagonal.
//
// A layer's block of the Gauss-Newton matrix is about the Kronecker product of a factor for its
// sources and one for its units (Martens and Grosse 2015). Their eigenvectors turn the layer's
// matrix of weights W into S' W U, which costs far less than a gradient of many rows. The factors
// are the second moments of noisy gradients, as in SOAP (Vyas et al. 2024).
#pragma once

#include "model/architecture.h"
#include "platform/archive.h"
#include "platform/matrix.h"

namespace bayesmlp {

// Each call works on the start of a vector, where the network's weights are.
class KroneckerBasis {
 public:
  // It starts as the identity, and unless it `turns`, stays so.
  KroneckerBasis(const Architecture& architecture, bool turns);

  void rotate(Vector& values) const;
  void rotate_back(Vector& values) const;
  // From a diagonal matrix to the diagonal of that matrix in this basis.
  void rotate_diagonal(Vector& values) const;

  // Adds a gradient to the factors, which keep the share `memory` of what they were.
  void observe(const Vector& gradient, double memory);
  // Turns the basis to the factors' eigenvectors, in the order of their eigenvalues.
  void refresh();
  void keep(Archive& archive);

 private:
  // A layer's sources or its units. Both matrices are empty if this side is not turned.
  struct Side {
    Matrix factor;
    Matrix vectors;
  };

  // Replaces each layer's W by left' W right, for what `of` makes of its two sides' vectors.
  template <class Of>
  void multiply(Vector& values, const Of& of) const;

  const std::vector<Layer> layers_;
  std::vector<Side> sides_;  // each layer's sources, then its units
};

}  // namespace bayesmlp
