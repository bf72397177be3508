#include "inference/mcmc/hamiltonian/posterior.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/mcmc/tuning.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {

using namespace sampling;

Posterior::Posterior(ChainState& state, const int held)
    : state_(state),
      problem_(state.problem),
      parameters_(problem_),
      deviations_(problem_.prior.shapes.size()),
      pulls_(deviations_),
      held_counts_(deviations_),
      fixed_squares_(deviations_),
      held_squares_(deviations_),
      outputs_(state.outputs) {
  const Architecture& architecture = problem_.architecture;
  if (held > 0) {
    held_.emplace(problem_, held);
    coefficients_.resize(static_cast<std::size_t>(1 + held) * architecture.outputs());
    coefficient_pulls_ = coefficients_;
  } else {
    fast_ = problem_.engine(Precision::kSingle, state.following);
  }
  const int fixed = held * architecture.layers().front().stride;
  weights_.resize(problem_.size() - fixed - coefficients_.size());
  const Vector sizes = problem_.prior.block_sizes();
  for (std::size_t g = 0; g < sizes.size(); ++g) {
    if (problem_.prior.shapes[g] > 0 && sizes[g] >= kSmallestMovingBlock) moving_.push_back(g);
  }
  places_.resize(size());
  std::iota(places_.begin(), places_.end(), fixed);
  blocks_.resize(first_scale());
  widths_.resize(first_scale());
  anchors_.resize(moving_.size());
  derivatives_.resize(size());
}

void Posterior::use(const Precision precision) {
  engine_ = precision == Precision::kSingle ? fast_.get() : state_.engine.get();
  if (held_) held_->use(precision);
}

void Posterior::begin_move(const RowWeights& row_weights, const Precision precision,
                           Vector& position) {
  const Parameters& parameters = state_.parameters;
  Random& random = state_.random;
  if (!state_.inputs.empty()) {
    held_ ? held_->set_inputs(state_.inputs.data()) : fast_->set_inputs(state_.inputs.data());
  }
  likelihood_ = parameters.likelihood;
  scales_ = parameters.scales;
  anchored_ = parameters.scales.precisions;
  all_weights_ = parameters.weights;
  if (held_) {
    held_->choose(random);
    const auto end = std::copy(held_->free().begin(), held_->free().end(), places_.begin());
    std::copy(held_->following().begin(), held_->following().end(), end);
  }
  for (std::size_t g = 0; g < anchored_.size(); ++g) deviations_[g] = 1 / std::sqrt(anchored_[g]);
  Vector innovations = all_weights_;
  problem_.prior.to_innovations(scales_, innovations);
  walls_.clear();
  for (std::size_t i = 0; i < first_scale(); ++i) {
    blocks_[i] = problem_.prior.block[places_[i]];
    widths_[i] = 1 / std::sqrt(state_.local_precisions[places_[i]]);
    position[i] = innovations[places_[i]] / (widths_[i] * deviations_[blocks_[i]]);
    if (problem_.signs.is_signed(places_[i])) walls_.emplace_back(i, problem_.signs[places_[i]]);
  }
  std::fill(held_counts_.begin(), held_counts_.end(), 0);
  std::fill(fixed_squares_.begin(), fixed_squares_.end(), 0);
  problem_.prior.count_regressions(scales_, held_counts_, fixed_squares_);
  held_squares_ = fixed_squares_;
  find_runs();
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    position[first_scale() + m] = std::log(anchored_[moving_[m]]);
    anchors_[m] = position[first_scale() + m] + kAnchorSd * random.normal();
    anchored_[moving_[m]] = std::exp(anchors_[m]);
  }
  parameters_.write_position(likelihood_, position.data() + first_parameter());
  if (held_) {
    hold_units(row_weights, precision);
    find_weights(position);
    for (std::size_t j = 0; j < coefficients_.size(); ++j) {
      coefficients_[j] = all_weights_[held_->following()[j]];
    }
    held_->find_position(coefficients_, &position[first_following()]);
    find_coefficients(position);
  } else {
    use(precision);
  }
  squares_.assign(size(), 0);
  gradients_ = 0;
}

void Posterior::find_runs() {
  constexpr std::size_t kShortestRun = 16;
  runs_.clear();
  for (std::size_t first = 0, end = 0; first < weights_.size(); first = end) {
    while (end < weights_.size() && blocks_[end] == blocks_[first]) ++end;
    const int block = end - first < kShortestRun ? kMixed : blocks_[first];
    if (runs_.empty() || runs_.back().block != block) runs_.push_back({block, first, end});
    runs_.back().end = end;
  }
}

void Posterior::hold_units(const RowWeights& row_weights, const Precision precision) {
  const Vector& local_precisions = state_.local_precisions;
  for (const int i : held_->fixed()) {
    const int g = problem_.prior.block[i];
    ++held_counts_[g];
    fixed_squares_[g] += local_precisions[i] * all_weights_[i] * all_weights_[i];
  }
  Vector precisions;
  for (const int i : held_->following()) {
    const int g = problem_.prior.block[i];
    ++held_counts_[g];
    precisions.push_back(local_precisions[i] * anchored_[g]);
  }
  held_->hold(all_weights_, precisions, row_weights, likelihood_, precision);
}

void Posterior::end_move(const Vector& position) {
  Parameters& parameters = state_.parameters;
  state_.outputs.swap(outputs_);
  parameters.weights = all_weights_;
  parameters.likelihood.parameters = likelihood_.parameters;
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    parameters.scales.precisions[moving_[m]] = std::exp(position[first_scale() + m]);
  }
}

void Posterior::find_weights(const Vector& position) {
  parameters_.read_position(position.data() + first_parameter(), likelihood_);
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    deviations_[moving_[m]] = std::exp(-position[first_scale() + m] / 2);
  }
  for (const auto& [block, first, end] : runs_) {
    if (block == kMixed) {
      for (std::size_t i = first; i < end; ++i) {
        weights_[i] = position[i] * widths_[i] * deviations_[blocks_[i]];
      }
    } else {
      std::fill_n(&weights_[first], end - first, 0);
      add_products(deviations_[block], &position[first], &widths_[first], &weights_[first],
                   end - first);
    }
  }
  problem_.prior.from_innovations(scales_, weights_);
  if (held_) held_->forward(weights_.data());
}

void Posterior::find_coefficients(const Vector& position) {
  if (!held_) return;
  held_->find_coefficients(&position[first_following()], coefficients_);
  held_squares_ = fixed_squares_;
  for (std::size_t j = 0, i = first_following(); j < coefficients_.size(); ++j, ++i) {
    const double tight = coefficients_[j] / (widths_[i] * widths_[i]);
    held_squares_[blocks_[i]] += tight * coefficients_[j];
    coefficient_pulls_[j] = tight / (deviations_[blocks_[i]] * deviations_[blocks_[i]]);
  }
}

double Posterior::energy(const Vector& position) {
  find_weights(position);
  find_coefficients(position);
  for (std::size_t i = 0; i < weights_.size(); ++i) all_weights_[places_[i]] = weights_[i];
  for (std::size_t j = 0; j < coefficients_.size(); ++j) {
    all_weights_[places_[first_following() + j]] = coefficients_[j];
  }
  state_.evaluate(all_weights_, outputs_);
  return known_energy(position, outputs_);
}

double Posterior::known_energy(const Vector& position, const Vector& outputs) {
  const Prior& prior = problem_.prior;
  double total = state_.engine->error_of(outputs.data(), likelihood_) +
                 dot(position.data(), position.data(), weights_.size()) / 2 +
                 parameters_.prior_energy(likelihood_);
  for (std::size_t g = 0; g < deviations_.size(); ++g) {
    total += held_squares_[g] / (2 * deviations_[g] * deviations_[g]);
  }
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    const int g = moving_[m];
    const double log_precision = position[first_scale() + m];
    const double stretch = (log_precision - anchors_[m]) / kAnchorSd;
    total += scales_.rates[prior.pool[g]] * std::exp(log_precision) -
             (prior.shapes[g] + held_counts_[g] / 2) * log_precision + stretch * stretch / 2 +
             prior.floor_energy(g, std::exp(log_precision));
  }
  return total;
}

void Posterior::error_gradient() {
  double* const by_parameters = derivatives_.data() + first_parameter();
  if (!held_) {
    parameters_.error_gradient(*engine_, weights_.data(), likelihood_, derivatives_.data(),
                               by_parameters);
    return;
  }
  held_->gradient(coefficients_, coefficient_pulls_, likelihood_, derivatives_.data(),
                  &derivatives_[first_following()], parameters_.by_derived());
  parameters_.carry_back(likelihood_, by_parameters);
}

void Posterior::gradient(const Vector& position, Vector& gradient) {
  check_cancelled();
  const Prior& prior = problem_.prior;
  find_weights(position);
  find_coefficients(position);
  error_gradient();
  prior.carry_back(scales_, weights_.size(), derivatives_);
  prior.to_innovations(scales_, weights_);
  std::copy(derivatives_.begin() + first_following(), derivatives_.end(),
            gradient.begin() + first_following());
  parameters_.add_prior_gradient(likelihood_, gradient.data() + first_parameter());

  std::fill(pulls_.begin(), pulls_.end(), 0);
  for (const auto& [block, first, end] : runs_) {
    if (block == kMixed) {
      for (std::size_t i = first; i < end; ++i) {
        const int g = blocks_[i];
        pulls_[g] += derivatives_[i] * weights_[i];
        gradient[i] = position[i] + derivatives_[i] * widths_[i] * deviations_[g];
      }
    } else {
      pulls_[block] += dot(&derivatives_[first], &weights_[first], end - first);
      std::copy_n(&position[first], end - first, &gradient[first]);
      add_products(deviations_[block], &derivatives_[first], &widths_[first], &gradient[first],
                   end - first);
    }
  }
  for (std::size_t m = 0; m < moving_.size(); ++m) {
    const int g = moving_[m];
    const std::size_t i = first_scale() + m;
    derivatives_[i] = -pulls_[g] / 2;
    const double precision = 1 / (deviations_[g] * deviations_[g]);
    gradient[i] = derivatives_[i] +
                  (scales_.rates[prior.pool[g]] + held_squares_[g] / 2) * precision -
                  prior.shapes[g] - held_counts_[g] / 2 - 2 * prior.floor_energy(g, precision) +
                  (position[i] - anchors_[m]) / (kAnchorSd * kAnchorSd);
  }
  add_products(1, derivatives_, derivatives_, squares_);
  ++gradients_;
}

Vector Posterior::mean_squared_derivatives() const {
  Vector means(size());
  add_scaled(1.0 / gradients_, squares_, means);
  return means;
}

}  // namespace bayesmlp
