// Hamiltonian Monte Carlo with persistent momentum, for any differentiable energy.
#pragma once

#include <cmath>
#include <utility>

#include "model/architecture.h"
#include "platform/random.h"

namespace bayesmlp {

class Potential {
 public:
  virtual ~Potential() = default;

  // Minus the log density, up to a constant. This alone decides what is sampled.
  virtual double energy(const Vector& position) = 0;

  // May be approximate, at some cost in acceptance, but must depend on the position alone.
  virtual void gradient(const Vector& position, Vector& gradient) = 0;

  // Bounces a particle that has crossed a wall back off it (Neal 2011, section 5.1).
  void reflect(Vector& position, Vector& momentum) const {
    for (const auto& [i, sign] : walls_) {
      const double side = std::copysign(1.0, sign * position[i]);
      position[i] *= side;
      momentum[i] *= side;
    }
  }

 protected:
  std::vector<std::pair<std::size_t, double>> walls_;  // coordinates, and the signs that they keep
};

// The momentum is standard normal: masses enter through each coordinate's step size.
struct Particle {
  Vector position;
  Vector momentum;
  double slice = 0;  // uniform on (-1, 1); a move is accepted if |slice| < exp(-energy change)
};

struct Move {
  double error;   // of the energy; infinite if that overflowed
  double energy;  // with the kinetic energy, where the particle ends
  bool accepted;
};

class Dynamics {
 public:
  explicit Dynamics(const std::size_t size) : position_(size), momentum_(size), gradient_(size) {}

  // Takes leapfrog steps from a particle of the given energy. A rejection reverses the momentum.
  Move move(Potential& potential, double energy, const Vector& step_sizes, int steps,
            Particle& particle);

 private:
  Vector position_;
  Vector momentum_;
  Vector gradient_;
};

// Keeps the share `persistence` of the momentum (Horowitz 1991), and advances the slice variable by
// `slice_step` around its interval. Small advances gather the rejections together, which leaves
// long runs free of reversals (Neal 2020).
void refresh(double persistence, double slice_step, Random& random, Particle& particle);

}  // namespace bayesmlp
