// The family's parameters that move with the weights, as logarithms.
#pragma once

#include "model/problem.h"

namespace bayesmlp {

class MovingParameters {
 public:
  explicit MovingParameters(const Problem& problem);

  std::size_t size() const { return indices_.size(); }

  void write_position(const Likelihood& likelihood, double* position) const;
  void read_position(const double* position, Likelihood& likelihood) const;

  // Minus the log prior density of the logarithms, with their common precision integrated out.
  double prior_energy(const Likelihood& likelihood) const;
  double reach_energy(const Likelihood& likelihood) const;  // the part that limits their size
  void add_prior_gradient(const Likelihood& likelihood, double* gradient) const;

  // Returns the error, and writes its derivatives by the weights and by the logarithms.
  double error_gradient(Engine& engine, const double* weights, const Likelihood& likelihood,
                        double* by_weights, double* by_logarithms);

 private:
  void carry_back(const Likelihood& likelihood, double* by_logarithms);
  double squares(const Likelihood& likelihood) const;

  const FamilyRules::Derive derive_;
  std::vector<std::size_t> indices_;
  Vector reaches_;
  double shape_ = 0;  // of the precision, given the logarithms
  double rate_ = 1;
  Vector by_derived_;
  Vector derived_;
  Vector nudged_;
  Vector nudged_derived_;
};

}  // namespace bayesmlp
