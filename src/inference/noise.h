// The likelihood's own parameters, given the outputs: drawn for MCMC, estimated for the rest.
#pragma once

#include "model/problem.h"
#include "platform/random.h"

namespace bayesmlp {

// `outputs` is rows x outputs, and `engine` is the problem's.
void draw_noise(const Problem& problem, Engine& engine, const Vector& outputs, Random& random,
                Likelihood& likelihood);

// One EM step for Student noise. `variances` are the outputs', or empty if these count as known.
void estimate_student_noise(const Problem& problem, const Vector& outputs, const Vector& variances,
                            Likelihood& likelihood);

}  // namespace bayesmlp
