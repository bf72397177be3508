// Gibbs steps for the prior's local precisions, its regressions, its blocks' precisions and their
// pools' rates.
#pragma once

#include <algorithm>
#include <cmath>

#include "inference/mcmc/tuning.h"
#include "inference/mcmc/updates/update.h"

namespace bayesmlp {

class PriorScales final : public Update {
 public:
  using Update::Update;

  void apply(const double stage) override {
    if (stage <= sampling::kScalesDrawnFrom) return;
    draw_local_precisions();
    Scales& scales = state_.parameters.scales;
    Vector weights = state_.parameters.weights;
    prior_.to_innovations(scales, weights);
    draw_regressions(weights);
    const Vector squares = prior_.block_sums(
        [&](const std::size_t i) { return state_.local_precisions[i] * weights[i] * weights[i]; });
    const auto draw = [&](const double shape, const double rate) {
      return state_.random.gamma(shape, rate);
    };
    // With a floor, the gamma draw is a Metropolis proposal.
    const auto draw_precision = [&](const int b, const double shape, const double rate) {
      const double proposed = draw(shape, rate);
      const double rise =
          prior_.floor_energy(b, proposed) - prior_.floor_energy(b, scales.precisions[b]);
      const bool accepted = rise <= 0 || state_.random.uniform() < std::exp(-rise);
      return accepted ? proposed : scales.precisions[b];
    };
    update_scales(prior_, block_sizes_, squares, scales, draw_precision, draw);
  }

 private:
  void draw_local_precisions() {
    const auto& [weights, scales, likelihood] = state_.parameters;
    for (int unit = 0, i = 0; unit < state_.problem.architecture.layers().front().units; ++unit) {
      for (const int length : prior_.run_lengths) {
        double squares = 0;
        for (int j = i; j < i + length; ++j) squares += weights[j] * weights[j];
        const double rate = prior_.run_shape + scales.precisions[prior_.block[i]] * squares / 2;
        std::fill_n(&state_.local_precisions[i], length,
                    state_.random.gamma(prior_.run_shape + length / 2.0, rate));
        i += length;
      }
    }
  }

  void draw_regressions(Vector& innovations) {
    auto& [weights, scales, likelihood] = state_.parameters;
    for (std::size_t r = 0; r < prior_.regressions.size(); ++r) {
      const auto& [block, source, distance, members] = prior_.regressions[r];
      double squares = prior_.regression_weight(scales, r);
      double products = -squares * scales.regressions[r];
      for (const int i : members) {
        squares += weights[i - distance] * weights[i - distance];
        products += weights[i - distance] * innovations[i];
      }
      const double change = products / squares +
                            state_.random.normal() / std::sqrt(squares * scales.precisions[block]);
      scales.regressions[r] += change;
      for (const int i : members) innovations[i] -= change * weights[i - distance];
    }
  }

  const Prior& prior_ = state_.problem.prior;
  const Vector block_sizes_ = prior_.block_sizes();
};

}  // namespace bayesmlp
