// Steps for the groups' intercepts and spreads, in directions that Hamiltonian moves travel slowly.
#pragma once

#include "inference/sampling/posterior.h"

namespace bayesmlp {

// The likelihood is flat along each of the problem's trades, so the prior alone decides these
// draws.
void draw_trades(const Problem& problem, Random& random, Parameters& parameters);

// Draws each spread with its intercepts in units of it, which frees a spread that is near zero
// (Yu and Meng 2011). `outputs` are the parameters', before and after.
void draw_spreads(const Problem& problem, Engine& engine, Random& random, Parameters& parameters,
                  Vector& outputs);

}  // namespace bayesmlp
