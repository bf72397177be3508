// Minimises mean loss + decay x the squared weights.
#pragma once

#include "inference/optimisation/mode.h"
#include "model/problem.h"

namespace bayesmlp {

struct EnergySearch {
  Search search;
  int jumps = 0;  // of simulated annealing
};

// From a random start. The mode's value is the energy times the rows' total weight.
Mode minimise_energy(const Problem& problem, double decay, const EnergySearch& settings,
                     Random& random);

// A minimum for each decay in turn, each started from the last.
std::vector<Mode> decay_path(const Problem& problem, const Vector& decays,
                             const EnergySearch& settings, Random& random);

}  // namespace bayesmlp
