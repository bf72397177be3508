#include "inference/mcmc/hamiltonian/dynamics.h"

#include <cmath>

#include "platform/linear_algebra.h"

namespace bayesmlp {

Move Dynamics::move(Potential& potential, const double energy, const Vector& step_sizes,
                    const int steps, Particle& particle) {
  position_ = particle.position;
  momentum_ = particle.momentum;
  for (int step = 0; step <= steps; ++step) {
    if (step > 0) {
      add_products(1, step_sizes, momentum_, position_);
      potential.reflect(position_, momentum_);
    }
    potential.gradient(position_, gradient_);
    add_products(step == 0 || step == steps ? -0.5 : -1, step_sizes, gradient_, momentum_);
  }

  const double before = energy + dot(particle.momentum, particle.momentum) / 2;
  const double after = potential.energy(position_) + dot(momentum_, momentum_) / 2;
  const double error = std::isfinite(after - before) ? after - before : HUGE_VAL;
  const double ratio = std::exp(-error);
  const bool accepted = std::abs(particle.slice) < ratio;
  if (accepted) {
    particle.position.swap(position_);
    particle.momentum.swap(momentum_);
    // Keeps |slice| x density fixed.
    particle.slice /= ratio;
  } else {
    for (double& value : particle.momentum) value = -value;
  }
  return {error, accepted ? after : before, accepted};
}

void refresh(const double persistence, const double slice_step, Random& random,
             Particle& particle) {
  const double fresh = std::sqrt(1 - persistence * persistence);
  for (double& value : particle.momentum) value = persistence * value + fresh * random.normal();
  particle.slice = std::remainder(particle.slice + slice_step, 2.0);
}

}  // namespace bayesmlp
