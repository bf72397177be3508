#include "inference/mcmc/chain_run.h"

#include <algorithm>

#include "inference/mcmc/adaptation/start.h"
#include "platform/tasks.h"

namespace bayesmlp {

ChainRun::ChainRun(const Problem& problem, const RunPlan& plan, const Random& random,
                   NamedVectors saved)
    : problem_(problem),
      plan_(plan),
      random_(random),
      warmup_(plan.warmup),
      chain_(problem_, plan.moves, random_) {
  const bool has_begun = saved.count("weights") > 0;
  Archive archive(std::move(saved));
  if (has_begun) {
    keep(archive);
  } else {
    Scales scales = rough_scales(problem_);
    Vector most = scales.precisions;
    archive("most_precisions", most);
    for (std::size_t b = 0; b < most.size(); ++b) {
      scales.precisions[b] = std::min(scales.precisions[b], most[b]);
    }
    chain_.start(random_start(problem_, scales, random_));
  }
  draws_["weights"].reserve(static_cast<std::size_t>(problem_.size()) * (plan.draws - kept_));
}

void ChainRun::draw() {
  if (warmup_.finished()) {
    chain_.draw(kSampling);
    chain_.record(draws_);
    ++kept_;
    return;
  }
  chain_.draw(warmup_.next_stage());
  warmup_.record(warmup_.watches() ? chain_.log_likelihood() : 0);
  if (warmup_.finished()) chain_.end_warmup();
}

double ChainRun::progress() const {
  // In draws of a usual length, beside which those of a long descent can be slow.
  const MovePlan& moves = plan_.moves;
  const int rows = problem_.data.rows;
  const double extra =
      moves.rotated ? sampling::kDescentCost * moves.descent * moves.batch(rows) / rows : 0;
  const auto work = [&](const int warmed, const int kept) {
    return warmed + extra * std::min<double>(warmed, moves.handover() * plan_.warmup.most) + kept;
  };
  return work(warmup_.finished() ? plan_.warmup.most : warmup_.draws(), kept_) /
         work(plan_.warmup.most, plan_.draws);
}

NamedVectors ChainRun::save() {
  Archive archive;
  finished() ? chain_.keep(archive) : keep(archive);
  return archive.release();
}

// Making a chain takes random numbers, so the stream comes last.
void ChainRun::keep(Archive& archive) {
  archive("kept", kept_);
  warmup_.keep(archive);
  chain_.keep(archive);
  random_.keep(archive);
}

NamedVectors trial_draws(const Problem& problem, const int steps, Random& random) {
  using sampling::kTrialDraws;
  const MovePlan plan{0, steps, false, 1};
  Chain chain(problem, plan, random);
  chain.start(random_start(problem, rough_scales(problem), random));
  NamedVectors draws;
  for (int draw = 1; draw <= kTrialDraws; ++draw) {
    chain.draw(plan.handover() * draw / (kTrialDraws + 1));
    if (2 * draw > kTrialDraws) chain.record(draws);
    report_progress(static_cast<double>(draw) / kTrialDraws);
  }
  return draws;
}

}  // namespace bayesmlp
