// Draws of the scales and the noise, given the weights.
#pragma once

#include "model/problem.h"
#include "platform/random.h"

namespace bayesmlp {

// Each learned precision, then each learned rate, from its gamma conditional.
void draw_scales(const Prior& prior, const Vector& weights, Random& random, Scales& scales);

// `outputs` is rows x outputs, under the current weights.
void draw_noise(const Problem& problem, const Vector& outputs, Random& random,
                Likelihood& likelihood);

}  // namespace bayesmlp
