// The coordinates in which a Hamiltonian move sees the posterior, and the step size of each.
#pragma once

#include "inference/mcmc/hamiltonian/dynamics.h"
#include "inference/mcmc/updates/update.h"

namespace bayesmlp {

// The posterior in some coordinates, of which a weight's are in units of about its prior standard
// deviation. Energies are always in double precision, so single-precision gradients leave the
// sampler exact.
class Target : public Potential {
 public:
  virtual std::size_t size() const = 0;
  // How many coordinates, from the first, stand for the network's weights.
  virtual std::size_t network_size() const = 0;

  // The energy of a position whose outputs are known.
  virtual double known_energy(const Vector& position, const Vector& outputs) = 0;
  // Gives the state the position of the last call of energy().
  virtual void end_move(const Vector& position) = 0;
  // Of the gradients, for the rest of this move.
  virtual void use(Precision precision) = 0;
};

class Geometry {
 public:
  virtual ~Geometry() = default;

  virtual Target& target() = 0;
  // Where the logarithm of the step sizes' common factor starts.
  virtual double first_log_factor() const = 0;
  // Writes the state's position, and returns the step sizes for a move.
  virtual const Vector& begin_move(double stage, Precision precision, double factor,
                                   Vector& position) = 0;
  // From the last move, whose weight in the running means is `rate`.
  virtual void learn(double /*rate*/) {}
  virtual void keep(Archive& /*archive*/) {}
};

}  // namespace bayesmlp
