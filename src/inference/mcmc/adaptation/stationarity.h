// Tells whether a chain in warm-up has stopped drifting.
#pragma once

#include "model/priors/prior.h"
#include "platform/archive.h"

namespace bayesmlp {

class Stationarity {
 public:
  explicit Stationarity(const Prior& prior) : prior_(prior), log_variances_(prior.shapes.size()) {}

  // Once for each draw.
  void record(double log_likelihood, const Scales& scales);

  // Compares the last quarter of the draws with the one before.
  bool settled() const { return likelihood_settled() && scales_settled(); }

  void keep(Archive& archive) {
    archive.any_length("warmup_log_likelihoods", log_likelihoods_);
    for (std::size_t b = 0; b < log_variances_.size(); ++b) {
      archive.any_length("warmup_log_variances_" + std::to_string(b), log_variances_[b]);
    }
  }

 private:
  bool likelihood_settled() const;
  bool scales_settled() const;

  const Prior& prior_;
  Vector log_likelihoods_;
  std::vector<Vector> log_variances_;  // by block
};

}  // namespace bayesmlp
