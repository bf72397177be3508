// A chain's whole run, a draw at a time, so that it can be saved between any two and carried on.
#pragma once

#include "inference/sampling/warmup.h"

namespace bayesmlp {

struct Draws {
  Vector weights;            // weights x draws
  Vector precisions;         // groups x draws
  Vector family_parameters;  // parameters x draws
  Vector rates;              // pools x draws
  Vector log_likelihoods;
  std::vector<int> group_completions;  // units x draws, from 1
  double acceptance = 0;
  int warmup = 0;  // the draws that it took
};

class ChainRun {
 public:
  // A plan of no draws starts from `state`, and any other ignores it.
  ChainRun(const Problem& problem, const WarmupPlan& plan, int draws, ChainState state,
           const Random& random);
  ChainRun(const ChainRun&) = delete;
  ChainRun& operator=(const ChainRun&) = delete;

  void draw();
  bool finished() const { return kept() == wanted_; }
  double progress() const;

  // Restores only into a run that was made with the same arguments, and has not yet drawn.
  void keep(Archive& archive);

  const ChainState& state() const { return state_; }
  Draws release_draws() { return std::move(draws_); }

 private:
  int kept() const { return static_cast<int>(draws_.log_likelihoods.size()); }

  const Problem& problem_;
  const int wanted_;
  const double warmup_share_;
  ChainState state_;
  Random random_;
  std::optional<Warmup> warmup_;
  std::optional<Chain> chain_;
  Draws draws_;
};

}  // namespace bayesmlp
