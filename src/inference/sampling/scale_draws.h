// Gibbs steps for the prior's scales, given the weights.
#pragma once

#include "model/problem.h"
#include "platform/random.h"

namespace bayesmlp {

// Each weight's tightness is its precision over its group's: its run's factor, or else one.
void draw_tightness(const Problem& problem, const Vector& weights, const Scales& scales,
                    Random& random, Vector& tightness);

void draw_scales(const Prior& prior, const Vector& group_sizes, const Vector& weights,
                 const Vector& tightness, Random& random, Scales& scales);

}  // namespace bayesmlp
