// A family's own parameters, given the outputs: drawn for MCMC, and estimated for the rest.
#pragma once

#include "model/problem.h"

namespace bayesmlp {

bool learns_parameters(const Problem& problem);

// `outputs` is rows x outputs, and `engine` is the problem's. Each parameter that waits is
// drawn with the chance `waiters_share`.
void draw_parameters(const Problem& problem, Engine& engine, const Vector& outputs,
                     double waiters_share, Random& random, Likelihood& likelihood);

// A step towards the parameters' mode. Returns the largest change, on the log scale.
double estimate_parameters(const Problem& problem, const Vector& outputs,
                           const Uncertainty& uncertainty, Likelihood& likelihood);

// Sets the parameters that move with the weights to suit a network that predicts nothing. Estimates
// that take turns with the weights would get there only very slowly.
void fit_marginal(const Problem& problem, Likelihood& likelihood);

// Moves the learned parameters to about 1 / `factor` of the noise's variance.
void understate_noise(const Problem& problem, double factor, Likelihood& likelihood);

}  // namespace bayesmlp
