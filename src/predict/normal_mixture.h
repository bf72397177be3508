// Quantiles of equal mixtures of normals, many at once.
#pragma once

#include <cstddef>

#include "model/architecture.h"

namespace bayesmlp {

// One mixture per row. Component s of row i has mean means[i + s * stride] and variance
// variances[i + s * stride] + noise[s * noise_stride]; either of the last two may be null.
struct NormalMixtures {
  int rows;
  int components;
  std::ptrdiff_t stride;
  const double* means;
  const double* variances;
  const double* noise;
  std::ptrdiff_t noise_stride;
};

// Writes each row's quantile for probabilities[p] to quantiles[i + p * mixtures.stride]. Without
// any variance the components are draws, and these are R's default sample quantiles.
void mixture_quantiles(const NormalMixtures& mixtures, const Vector& probabilities,
                       double* quantiles);

}  // namespace bayesmlp
