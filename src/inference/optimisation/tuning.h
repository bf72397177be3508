// The constants of the optimisers and of energy minimisation that were chosen by trial.
#pragma once

namespace bayesmlp::optimising {

// ---- Searches

// L-BFGS's pairs. Each costs little beside a gradient, and a network's valleys need many.
constexpr int kRememberedPairs = 20;
// One iteration's gain is too erratic to stop on, so progress is judged over this many.
constexpr int kIterationsPerCheck = 10;
// A search that runs out of iterations has still converged if its last ones gain less than this
// share of the value at each check.
constexpr double kCrawl = 1e-4;
constexpr int kCrawlIterations = 100;

// ---- Preconditioning

// Up to here a Hessian costs only a few gradients.
constexpr int kMostPreconditionedWeights = 100;
// About as long as one Hessian stays useful.
constexpr int kIterationsPerHessian = 30;
// As in Levenberg-Marquardt, the damping falls with each Hessian, to a floor for each row that
// keeps an unpenalised one invertible.
constexpr double kDampingFall = 0.01;
constexpr double kLeastDamping = 1e-9;

// ---- Starts

// Under every method, output weights start as if their prior's scale were at most this. From a
// vague prior's own draws, a log link overflows and a bounded scale has no slope to follow.
constexpr double kWidestStartingOutput = 1;

// Spreads the units' bends over standardised inputs.
constexpr double kStartingBias = 0.5;
// A strong decay leaves idle units at zero, where no gradient wakes them. So each further decay of
// a path adds this share of a random start.
constexpr double kPathShake = 0.5;

// ---- The family's parameters

// They alternate with short descents, and have settled well within these rounds.
constexpr int kParameterRounds = 10;
constexpr int kIterationsPerParameterRound = 50;

// ---- Annealing

// A share of the best energy so far, so that the energy's units do not matter.
constexpr double kFirstTemperature = 0.1;
// A share of the layer, at full heat. More would be a new start, not a jump.
constexpr double kMostUnitsRestarted = 0.4;
// A restarted unit is up to exp() of this times as steep as at a start, to reach sharp features.
constexpr double kMostLogSteepness = 2;
// Its outgoing weights start this small, so that the rest of the fit survives.
constexpr double kRestartedOutput = 0.01;
// Enough to tell whether a basin is the better one.
constexpr int kIterationsPerJump = 300;

}  // namespace bayesmlp::optimising
