// Tells whether a chain in warm-up has stopped drifting.
#pragma once

#include "model/prior.h"
#include "platform/archive.h"

namespace bayesmlp {

class Arrival {
 public:
  explicit Arrival(const Prior& prior) : prior_(prior), log_variances_(prior.shapes.size()) {}

  // Once for each draw.
  void record(double log_likelihood, const Scales& scales);

  // Compares the last quarter of the draws with the one before.
  bool settled() const { return likelihood_settled() && scales_settled(); }

  void keep(Archive& archive) { archive(log_likelihoods_, log_variances_); }

 private:
  bool likelihood_settled() const;
  bool scales_settled() const;

  const Prior& prior_;
  Vector log_likelihoods_;
  std::vector<Vector> log_variances_;  // by group
};

}  // namespace bayesmlp
