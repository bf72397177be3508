// What the Laplace and MAP methods minimise: the error plus half of precision x weight^2.
#pragma once

#include <cmath>
#include <functional>

#include "inference/optimisation/optimiser.h"
#include "model/problem.h"
#include "platform/linear_algebra.h"
#include "platform/tasks.h"

namespace bayesmlp {

class PenalisedError final : public Objective {
 public:
  explicit PenalisedError(const Problem& problem, const Precision precision = Precision::kDouble)
      : engine_(problem.engine(precision)) {}
  explicit PenalisedError(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {}

  // An infinite precision holds its weight, which must be zero, where it is.
  void set(const Likelihood& likelihood, const Vector& precisions) {
    likelihood_ = likelihood;
    precisions_ = precisions;
    held_.clear();
    for (std::size_t i = 0; i < precisions.size(); ++i) {
      if (!std::isinf(precisions[i])) continue;
      precisions_[i] = 0;
      held_.push_back(i);
    }
  }

  double evaluate(const Vector& weights, Vector& gradient) override {
    check_cancelled();
    const double error = engine_->gradient(weights.data(), likelihood_, gradient.data());
    pull_.assign(weights.size(), 0);
    add_products(1, precisions_, weights, pull_);
    add_scaled(1, pull_, gradient);
    for (const std::size_t i : held_) gradient[i] = 0;
    return error + dot(pull_, weights) / 2;
  }

  void precondition(Vector& vector) override {
    if (preconditioner) preconditioner(vector);
  }

  std::function<void(Vector&)> preconditioner;

 private:
  const std::unique_ptr<Engine> engine_;
  Likelihood likelihood_;
  Vector precisions_;
  Vector pull_;
  std::vector<std::size_t> held_;
};

inline Vector deviations_of(const Vector& precisions) {
  Vector deviations = precisions;
  for (double& value : deviations) value = 1 / std::sqrt(value);
  return deviations;
}

}  // namespace bayesmlp
