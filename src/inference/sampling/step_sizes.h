// Each coordinate's leapfrog step size, and how warm-up learns it.
#pragma once

#include "inference/sampling/posterior.h"
#include "model/problem.h"

namespace bayesmlp {

// What warm-up learns about the step sizes.
struct Metric {
  double log_factor = 0;
  Vector weight_corrections;     // by group: curvature measured, over curvature predicted
  Vector scale_corrections;      // the same for the groups' log precisions
  Vector parameter_corrections;  // and for the family's moving parameters
  Vector intercept_corrections;  // and for each of the groups' intercepts
  int held = 0;                  // units that each move holds
  Emphasis emphasis = {};        // if it holds any
};

Metric first_metric(const Problem& problem, int held);

// After Neal (1996, appendix A.4), the error's curvature is predicted from the scales and the noise
// but never from the weights, so that step sizes may change between moves without biasing the
// chain.
class StepSizes {
 public:
  StepSizes(const Problem& problem, const Posterior& posterior);

  // For the move that the posterior has begun, of so many `steps`. `scale_speed` is 1, or 0 to
  // leave the scales to the Gibbs steps.
  const Vector& find(const Metric& metric, const Vector& tightness, const Likelihood& likelihood,
                     int steps, double jitter, double scale_speed);

  // At equilibrium a derivative's mean square is the mean second derivative. This compares those of
  // a move with the last prediction; `rate` is their weight in the running mean.
  void learn(const Vector& squared_derivatives, double rate, Metric& metric) const;

 private:
  void predict_curvatures(const Vector& tightness, const Likelihood& likelihood);

  const Problem& problem_;
  const Posterior& posterior_;
  const Vector group_sizes_;
  const double rows_;
  const std::size_t parameters_;  // how many of the family's move
  const std::size_t weights_;     // how many the network has
  const std::size_t free_;        // how many of those move freely
  double parameter_curvature_ = 0;
  Vector input_squares_;  // each input's mean square
  Vector level_rows_;     // the weight of each intercept's rows
  std::vector<int> level_outputs_;
  Vector variances_;         // the prior's, by weight and intercept
  Vector curvatures_;        // by weight and intercept
  Vector scale_curvatures_;  // by group
  Vector sizes_;
};

}  // namespace bayesmlp
