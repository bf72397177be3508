#include "inference/mcmc/chain_run.h"

#include "inference/mcmc/adaptation/start.h"

namespace bayesmlp {

ChainRun::ChainRun(const Problem& problem, const RunPlan& plan, const Random& random,
                   NamedVectors saved)
    : problem_(problem.for_one_chain()),
      plan_(plan),
      random_(random),
      warmup_(problem_, plan.warmup) {
  Archive archive(std::move(saved));
  if (archive.restores()) {
    keep(archive);
  } else {
    use_sample();
    chain_->start(random_start(problem_, random_));
  }
  draws_["weights"].reserve(static_cast<std::size_t>(problem_.size()) * (plan.draws - kept_));
}

void ChainRun::use_sample() {
  chain_.reset();
  chain_.emplace(sample_.emplace(problem_, warmup_.period()).problem(), plan_.moves, random_);
}

void ChainRun::draw() {
  if (warmup_.finished()) {
    chain_->draw(kSampling);
    chain_->record(draws_);
    ++kept_;
    return;
  }
  chain_->draw(warmup_.next_stage());
  if (!warmup_.ends_round(chain_->log_likelihood(), chain_->parameters().scales)) return;
  chain_->end_warmup();
  if (warmup_.finished()) return;
  Archive saved;
  chain_->keep(saved);
  use_sample();
  Archive restored(saved.release());
  chain_->keep(restored);
}

double ChainRun::progress() const {
  const double share = plan_.warmup.most / (static_cast<double>(plan_.warmup.most) + plan_.draws);
  return warmup_.finished() ? share + (1 - share) * kept_ / plan_.draws
                            : share * warmup_.progress();
}

NamedVectors ChainRun::save() {
  Archive archive;
  finished() ? chain_->keep(archive) : keep(archive);
  return archive.release();
}

// Making a chain takes random numbers, so the stream comes last.
void ChainRun::keep(Archive& archive) {
  archive("kept", kept_);
  warmup_.keep(archive);
  if (archive.restores()) use_sample();
  chain_->keep(archive);
  random_.keep(archive);
}

}  // namespace bayesmlp
