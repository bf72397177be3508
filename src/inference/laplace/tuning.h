// The constants of the Laplace method, pruning and retraining that were chosen by trial.
#pragma once

#include <array>

#include "inference/optimisation/optimiser.h"

namespace bayesmlp::laplace {

// ---- Starts

// In multiples of the prior's scales.
struct Start {
  double weights;
  double inner_scales;
  double output_scales;
  bool marginal;  // whether a learned transformation starts as one that makes the response normal
};

// Smooth, middling and rough; then nearly linear units whose large output weights cancel, which is
// how a network best fits a very smooth function.
constexpr std::array<Start, 4> kStarts{
    {{1.5, 0.7, 0.7, true}, {1.5, 1.7, 1.7, false}, {1.5, 4, 4, true}, {0.5, 0.3, 15, false}}};
// A larger network tries only the first, since each round costs a Hessian.
constexpr int kMostWeightsForTrials = 1000;
// The noise's variance starts this many times too small, or fine structure would pass for noise.
constexpr double kStartingSharpness = 10;

// ---- Rounds of descent and re-estimation

// The prior is about to change, so a round's descent need not finish.
constexpr Search kRoundSearch{Optimiser::kLbfgs, 40, 1e-8};
// The scales wait, or they would shrink around a network that fits nothing yet.
constexpr int kWaitingRounds = 2;
// Enough for the evidence to rank the starts.
constexpr int kTrialRounds = 3;
// The most in each climb of the best start.
constexpr int kFurtherRounds = 15;
// MacKay's rules miss that larger weights also raise the curvature, so they stop at a rougher
// network than the evidence prefers. One climb tries steps that count each determined weight so
// many times, and keeps them only where the evidence rises.
constexpr double kSimplerStep = 2;
// A climb ends after so many rounds that each add less than this to the log evidence.
constexpr int kIdleRounds = 3;
constexpr double kLeastGain = 0.5;
// A round whose averaging lags by more than this is repeated before it is judged.
constexpr double kLargestLag = 5;
// With the network's scales held, the rest settle to within this change. Groups' can be slow to.
constexpr int kLastRounds = 12;
constexpr double kLastChange = 0.02;
// Without a hidden layer rounds are cheap, and their fixed point is unique, so it is reached.
constexpr int kFurtherLinearRounds = 60;
// A change on the log scale that no result would show.
constexpr double kSettledChange = 1e-6;

// ---- Integration over the scales

// Each costs a product with the covariance, and the rest hardly move the mean.
constexpr std::size_t kMainScales = 16;
// Wider than the posterior of any log precision, so that slice draws are nearly independent.
constexpr double kScaleSlice = 20;

// ---- Many rows

// The search starts on a sample that is large enough to show the same structure, and works up to
// all of the rows. On each larger sample, the mode has only a short way to go.
constexpr int kSmallestSample = 5000;
constexpr int kSampleGrowth = 4;
constexpr int kRoundsPerSample = 4;

// ---- The last descent

// Up to here the exact Hessian is cheap enough to renew often, as in Newton's method.
constexpr int kMostNewtonWeights = 600;
constexpr Search kNewtonSearch{Optimiser::kLbfgs, 50, 1e-8};
constexpr int kMostNewtonHessians = 150;
// Beyond, a few long searches each use one outer product. A network's last gains are slow and
// change no prediction, while a linear model's come quickly.
constexpr Search kWideSearch{Optimiser::kLbfgs, 1000, 1e-4};
constexpr Search kWideLinearSearch{Optimiser::kLbfgs, 1000, 1e-12};
constexpr int kMostWideHessians = 5;
// The outer product needs no exact mode, and multiplies those tolerances by these.
constexpr double kNewtonSlack = 1000;
constexpr double kWideSlack = 10;
// A covariance of more numbers than this leaves the cache, and costs many gradients to apply.
constexpr std::size_t kLargestCachedCovariance = 1000000;

// ---- Pruning and retraining

// The quadratic model holds only nearby, so it is renewed this often over all the weights, after a
// short descent.
constexpr int kPruningBatches = 25;
// If an updated inverse has not led to the minimum by then, the change was too large for it.
constexpr Search kRetrainingSearch{Optimiser::kLbfgs, 100, 1e-3};

// A field's Newton steps stop once the potential falls by less than this.
constexpr double kSettledFields = 1e-3;
constexpr int kMostFieldRounds = 8;
constexpr int kMostFieldHalvings = 20;
// Of the logarithms of its scales: the step for differences, the longest Newton step, and about
// what their priors alone tell of them.
constexpr double kScaleNudge = 0.05;
constexpr double kLongestScaleStep = 1;
constexpr double kLeastScaleInformation = 0.5;
// Draws of the weights that stand for their posterior there.
constexpr int kScaleProbes = 8;
// New scales cost as much as several draws of the values. This is even, for their opposite pairs.
constexpr int kDrawsOfEachScale = 4;

}  // namespace bayesmlp::laplace
