#include "inference/gibbs.h"

namespace bayesmlp {

void draw_scales(const Prior& prior, const Vector& weights, Random& random, Scales& scales) {
  const Vector sizes = prior.group_sizes();
  const Vector squares = prior.group_squares(weights);
  update_scales(prior, sizes, squares, scales,
                [&](const double shape, const double rate) { return random.gamma(shape, rate); });
}

void draw_noise(const Problem& problem, const Vector& outputs, Random& random,
                Likelihood& likelihood) {
  const NoisePrior& prior = problem.noise_prior;
  if (prior.shape == 0) return;
  const double rows = problem.data.total_weight();
  for (std::size_t k = 0; k < likelihood.noise_precisions.size(); ++k) {
    const double squares = problem.data.squared_error(outputs.data(), k);
    likelihood.noise_precisions[k] = random.gamma(prior.shape + rows / 2, prior.rate + squares / 2);
  }
}

}  // namespace bayesmlp
