// Minimisation over weights of which some have signs. Each of those is its sign times a square.
#pragma once

#include <cmath>

#include "inference/optimisation/optimiser.h"
#include "model/priors/signs.h"

namespace bayesmlp {

class ObjectiveOfRoots final : public Objective {
 public:
  ObjectiveOfRoots(const Signs& signs, Objective& objective)
      : signs_(signs), objective_(objective) {}

  Vector weights(Vector roots) const {
    for (std::size_t i = 0; i < roots.size(); ++i) {
      if (!signs_.is_free(i)) roots[i] *= signs_[i] * roots[i];
    }
    return roots;
  }

  double evaluate(const Vector& roots, Vector& gradient) override {
    const double value = objective_.evaluate(weights(roots), gradient);
    for (std::size_t i = 0; i < roots.size(); ++i) {
      if (!signs_.is_free(i)) gradient[i] *= 2 * signs_[i] * roots[i];
    }
    return value;
  }

 private:
  const Signs& signs_;
  Objective& objective_;
};

// The search starts from the `weights`, folded.
inline Minimum minimise_within(const Signs& signs, Objective& objective, const Search& search,
                               Vector& weights) {
  if (!signs.any()) return minimise(objective, search, weights);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (!signs.is_free(i)) weights[i] = std::sqrt(std::abs(weights[i]));
  }
  ObjectiveOfRoots of_roots(signs, objective);
  const Minimum result = minimise(of_roots, search, weights);
  weights = of_roots.weights(weights);
  return result;
}

}  // namespace bayesmlp
