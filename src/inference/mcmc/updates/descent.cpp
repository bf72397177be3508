#include "inference/mcmc/updates/descent.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/mcmc/tuning.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {

using namespace sampling;

Descent::Descent(ChainState& state, std::shared_ptr<Metric> metric, const int steps,
                 const int batch, const double end)
    : Update(state),
      metric_(std::move(metric)),
      steps_(steps),
      batch_(batch),
      end_(end),
      posterior_(state, *metric_),
      momentum_(metric_->lengths.size()),
      squares_(momentum_) {}

// A small block's scale jumps from draw to draw, so the lengths follow a running mean.
void Descent::follow_scales() {
  const Vector precisions = state_.problem.prior.weight_precisions(state_.parameters.scales);
  for (std::size_t i = 0; i < precisions.size(); ++i) {
    const double length = std::min(1 / std::sqrt(precisions[i]), kLongestLength);
    metric_->lengths[i] *= std::pow(length / metric_->lengths[i], taken_ == 0 ? 1 : kLengthRate);
  }
}

void Descent::turn_basis(Vector& position) {
  KroneckerBasis& basis = metric_->basis;
  basis.rotate_back(position);
  basis.rotate_back(momentum_);
  basis.refresh();
  basis.rotate(position);
  basis.rotate(momentum_);
}

void Descent::apply(const double stage) {
  if (stage >= end_) return;
  const Problem& problem = state_.problem;
  RowBatch batch(problem, state_.term_view().data, batch_);
  const double gain = batch.gain();
  const double batch_share = 1 - 1 / gain;
  follow_scales();
  Vector position(momentum_.size());
  Vector gradient(position);
  posterior_.begin_move(Precision::kSingle, position);
  Vector prior = posterior_.prior_curvatures();
  for (int step = 0; step < steps_; ++step) {
    ++taken_;
    posterior_.unrotated_gradient(batch.next(state_.random), gain, position, gradient);
    const double square = dot(gradient, gradient);
    if (!std::isfinite(square)) {
      throw std::runtime_error(
          "The likelihood overflowed in warm-up. Use standardize = TRUE, and check any offset and "
          "prior scales.");
    }
    const double most = kMostSquareRatio * std::accumulate(squares_.begin(), squares_.end(), 0.0);
    if (taken_ > 1 && square > most) {
      for (double& derivative : gradient) derivative *= std::sqrt(most / square);
    }
    const bool young = taken_ < kTurningPeriod;
    if (young || taken_ % kObservingPeriod == 0) metric_->basis.observe(gradient, kFactorMemory);
    if (young || taken_ % kTurningPeriod == 0) {
      turn_basis(position);
      prior = posterior_.prior_curvatures();
    }
    metric_->basis.rotate(gradient);
    const double memory = std::min(kSquaresMemory, 1 - 1.0 / taken_);
    const double per_rate =
        1 / (kDescentRate * std::min(1.0, taken_ / kRampSteps) * (1 - stage / end_));
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < position.size(); ++i) {
      bits = i % 64 == 0 ? state_.random.bits() : bits >> 1;
      squares_[i] = memory * squares_[i] + (1 - memory) * gradient[i] * gradient[i];
      const double stiffness = std::sqrt(squares_[i]) * per_rate + prior[i];
      // The batch brings some of the noise. The rest has a random sign, and the momentum averages
      // enough of those to be about normal.
      const double variance = std::max(0.0, 2 * kHeat * stiffness - squares_[i] * batch_share);
      const double noise = std::sqrt(variance) * (static_cast<int>(bits & 1) * 2 - 1);
      momentum_[i] += (1 - kDescentMomentum) * (gradient[i] + noise - momentum_[i]);
      if (!problem.signs.is_absent(i)) position[i] -= momentum_[i] / stiffness;
    }
    posterior_.reflect(position, momentum_);
  }
  posterior_.evaluate(position);
  posterior_.end_move(position);
  last_weights_ = state_.parameters.weights;
  last_parameters_ = state_.parameters.likelihood.parameters;
  // Where a batch's noise makes up the gradient, its variance is the curvature times the gain.
  for (std::size_t i = 0; i < squares_.size(); ++i) metric_->curvatures[i] = squares_[i] / gain;
}

void Descent::keep(Archive& archive) {
  archive("descent_steps", taken_);
  archive("descent_momentum", momentum_);
  archive("descent_squares", squares_);
  archive.any_length("descended_weights", last_weights_);
  archive.any_length("descended_parameters", last_parameters_);
  archive("lengths", metric_->lengths);
  archive("curvatures", metric_->curvatures);
  metric_->basis.keep(archive);
}

}  // namespace bayesmlp
