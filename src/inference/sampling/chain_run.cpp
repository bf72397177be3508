#include "inference/sampling/chain_run.h"

namespace bayesmlp {
namespace {

void append(const Vector& values, Vector& to) { to.insert(to.end(), values.begin(), values.end()); }

}  // namespace

ChainRun::ChainRun(const Problem& problem, const WarmupPlan& plan, const int draws,
                   ChainState state, const Random& random)
    : problem_(problem),
      wanted_(draws),
      warmup_share_(plan.most / (static_cast<double>(plan.most) + draws)),
      state_(std::move(state)),
      random_(random) {
  if (plan.most > 0) warmup_.emplace(problem, plan, state_, random_);
  draws_.weights.reserve(state_.parameters.weights.size() * draws);
}

void ChainRun::draw() {
  if (warmup_) {
    warmup_->draw();
    draws_.warmup = warmup_->draws();
    if (warmup_->finished()) warmup_.reset();
    return;
  }
  if (!chain_) chain_.emplace(problem_, state_, random_);
  const int moves = moves_for(state_);
  for (int move = 0; move < moves; ++move) {
    if (chain_->advance(state_.steps / moves).accepted) draws_.acceptance += 1.0 / moves / wanted_;
  }
  append(state_.parameters.weights, draws_.weights);
  append(state_.parameters.scales.precisions, draws_.precisions);
  append(state_.parameters.likelihood.parameters, draws_.family_parameters);
  append(state_.parameters.scales.rates, draws_.rates);
  for (int unit = 0; unit < problem_.gaps.units; ++unit) {
    draws_.group_completions.push_back(state_.completions[problem_.data.rows + unit] + 1);
  }
  draws_.log_likelihoods.push_back(chain_->log_likelihood());
}

double ChainRun::progress() const {
  return warmup_ ? warmup_share_ * warmup_->progress()
                 : warmup_share_ + (1 - warmup_share_) * kept() / wanted_;
}

// Making a chain takes random numbers, so the stream comes last.
void ChainRun::keep(Archive& archive) {
  bool warming = warmup_.has_value();
  bool sampling = chain_.has_value();
  archive(warming, sampling, draws_.weights, draws_.precisions, draws_.family_parameters,
          draws_.rates, draws_.log_likelihoods, draws_.group_completions, draws_.acceptance,
          draws_.warmup);
  if (warming) {
    warmup_->keep(archive);
  } else {
    warmup_.reset();
    state_.keep(archive);
  }
  if (sampling && archive.restores()) chain_.emplace(problem_, state_, random_);
  if (sampling) chain_->keep(archive);
  random_.keep(archive);
}

}  // namespace bayesmlp
