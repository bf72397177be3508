// Local minimisation of any differentiable function.
#pragma once

#include "model/architecture.h"

namespace bayesmlp {

class Objective {
 public:
  virtual ~Objective() = default;

  // Returns the value and writes the gradient.
  virtual double evaluate(const Vector& x, Vector& gradient) = 0;

  // Multiplies by an approximation to the inverse Hessian.
  virtual void precondition(Vector& /*vector*/) {}
};

enum class Optimiser { kLbfgs, kConjugateGradients };

struct Search {
  Optimiser optimiser = Optimiser::kLbfgs;
  int iterations = 1000;
  double tolerance = 1e-10;  // stop once a few iterations lower the value by less than this share
};

enum class Status { kConverged, kIterationLimit, kFailed };

struct Minimum {
  double value;
  int iterations;
  Status status;  // kFailed: the value at the start was not finite
};

// Moves x to the lowest point found.
Minimum minimise(Objective& objective, const Search& search, Vector& x);

}  // namespace bayesmlp
