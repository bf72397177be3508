// The sampler's constants that were chosen by trial. None affects what is sampled, only how well.
#pragma once

namespace bayesmlp::sampling {

// ---- Moves

// Longer moves would make the Gibbs steps too rare.
constexpr int kMostStepsPerMove = 50;
// The slice variable's advance in a move. Small, so that rejections come together.
constexpr double kSliceStep = 0.03;
// Momentum lost for each prior standard deviation travelled: it should last across the prior.
constexpr double kFriction = 0.25;
// Some momentum is always renewed, or the energy could not change.
constexpr double kMostPersistence = 0.98;
// A chain that starts far away, or on a smaller sample of the rows, has much energy to lose.
constexpr double kWarmupPersistence = 0.9;
// Steps are shortened by exp(-kJitter u^3) for a uniform u. That is mostly near one, but now and
// then a third, which frees a chain from a stiffer region than warm-up saw, and keeps a linear
// model's moves from coming full circle.
constexpr double kJitter = 1.2;

// The parameters that wait give the noise its finer shape, and are correlated. With fewer draws of
// them after each move, they are the slowest part of most fits.
constexpr double kWaiterDraws = 2;

// ---- Moving scales

// Gibbs steps alone move a smaller block's precision well enough.
constexpr double kSmallestMovingBlock = 8;
// An anchor's standard deviation: wider lets the scales travel further, and narrower fits the steps
// better.
constexpr double kAnchorSd = 0.5;

// ---- Step sizes

// Short enough for most first moves to succeed.
constexpr double kFirstStepFactor = 0.03;
// The slow directions are those that only the prior constrains, so the masses lean towards it.
constexpr double kCurvatureShare = 0.1;
// The share of the system's stiffness that the moving scales may add, and the family's moving
// parameters too.
constexpr double kMovingShare = 0.06;
// Their prior's standard deviation is a few tenths.
constexpr double kParameterPriorCurvature = 10;
// The share that each term may add, while their parameters are few.
constexpr double kTermShare = 0.05;
constexpr double kFewTermParameters = 100;

// ---- Missing inputs

// Imputations tried for each row in a move. Each costs about two gradients.
constexpr int kImputationTries = 4;

// ---- Steps for each draw

// Narrow networks mix worse and cost less, so a run of fixed length gives them kUnitSteps / units,
// within these limits.
constexpr int kUsualSteps = 48;
constexpr int kNarrowSteps = 144;
constexpr int kUnitSteps = 7200;
// Steps shorten with the root of the information, so beyond this value there are more of them...
constexpr double kUsualInformation = 100;
// ...by up to this factor, while rows x weights x the factor stays within a budget.
constexpr double kMostExtraSteps = 6;
constexpr double kExtraStepsBudget = 6e6;

// ---- Many rows

// Moves in a metric from the descent get this many rows x weights x steps for each draw, within the
// limits of these and kUsualSteps. So few still give effects' intervals their coverage.
constexpr double kRotatedBudget = 2e8;
constexpr int kFewestRotatedSteps = 4;
// The metric misses many slow directions, so the masses lean towards the prior.
constexpr double kRotatedCurvatureShare = 0.01;
constexpr double kFirstRotatedFactor = 0.005;
// Wider sides of a layer are not rotated, since their eigenvectors would cost more than the rows.
constexpr int kWidestTurnedSide = 130;
// The family's parameters mix far faster than the weights, and cost several passes over the rows.
constexpr double kManyRowsFamilyShare = 0.25;
// Beyond these rows the posterior is narrow beside the noise, and slower to cross than any default
// could afford. Steps then fall faster than the rows rise, down to so few that a move's other work
// tells.
constexpr double kFullStepsRows = 10000;
constexpr int kFewestSteps = 8;

// ---- The descent

// Enough rows that their gradient costs about as much as the step's rotations.
constexpr int kBatchRows = 384;
// A long descent ends in the noise of its batches, so they have this times the root of the rows.
constexpr double kBatchFactor = 12;
constexpr int kMostBatchRows = 4096;
// In prior standard deviations. It rises over the first steps, and then falls to zero.
constexpr double kDescentRate = 0.04;
constexpr double kRampSteps = 100;
// Of the running means of the gradient, of its squares and of the Kronecker factors.
constexpr double kDescentMomentum = 0.95;
constexpr double kSquaresMemory = 0.99;
// A gradient is clipped at this multiple of its usual square. Under a log link, one long step can
// otherwise bring a larger gradient, and that a longer step.
constexpr double kMostSquareRatio = 100;
constexpr double kFactorMemory = 0.98;
// Steps between additions to the factors, and between turns of the basis.
constexpr int kObservingPeriod = 2;
constexpr int kTurningPeriod = 40;
// Steps of finite length overheat. At half of this, a network on few rows fits their noise.
constexpr double kHeat = 0.8;
// A vague prior does not make for longer steps than this. Lengths follow the scales at that rate.
constexpr double kLongestLength = 1;
constexpr double kLengthRate = 0.3;
// A pass over the rows by the descent takes about this share of the time of a kept draw.
constexpr double kDescentCost = 0.15;
// Of a descent that only tries a network out.
constexpr int kTrialDraws = 30;

// ---- Starts

// Learned scales start this many times their prior's: a smooth start can settle on a linear fit.
constexpr double kStartingRoughness = 3;
// Small output weights keep the first predictions, and so the first energy, moderate.
constexpr double kStartingOutputShare = 0.1;
// Brings a linear model near its one mode, which a vague prior can put all of warm-up away.
constexpr int kLinearStartIterations = 100;

// ---- The evidence

// The last rung's tuning is nearly right for the next, and counts as so many moves of warm-up.
constexpr double kRungTunedMoves = 40;

// ---- Warm-up

// Above the usual 0.65 for Hamiltonian moves, since a rejection reverses persistent momentum.
constexpr double kTargetAcceptance = 0.85;
// The gain of adaptation is this over the root of the moves so far, and at most one.
constexpr double kFirstGain = 2;
// Stages, as shares of the warm-up. The scales wait until the weights have met the data, or they
// would shrink around a network that fits nothing. The last stage tunes the common factor alone.
constexpr double kScalesDrawnFrom = 0.1;
constexpr double kScalesMoveFrom = 0.3;
constexpr double kTemperedUntil = 0.5;
constexpr double kMetricFixedFrom = 0.7;

// A field's z is about standard normal, so a few steps turn it by a right angle.
constexpr int kFieldSteps = 4;
// A series' scales get more steps in each sweep, since each costs a tenth as much.
constexpr int kSeriesScaleRounds = 3;
// The best for a random walk in one dimension (Gelman, Roberts and Gilks 1996).
constexpr double kFieldScaleAcceptance = 0.44;
// The first of those steps, times the root of the places; and the longest, which a family with no
// noise to learn would pass.
constexpr double kFirstFieldStep = 20;
constexpr double kLongestFieldLogStep = 1.5;
constexpr double kFirstFieldGain = 4;
// Of the running means from which its Gaussian approximation is made.
constexpr double kFieldLearningRate = 0.1;
// A warm-up may stay before its last stage until the chain is stationary. It looks again each time
// its length has grown by this factor.
constexpr double kWarmupGrowth = 1.57;
// It is if, from its third quarter to its last, the log-likelihood moved by fewer standard
// deviations than this. The scales wander too slowly for such a test to tell anything of them.
constexpr double kSettledLikelihood = 1.25;
// Noise that can take any shape would write off the rows that are hard to fit, before the weights
// have met them. So it starts out normal and even, and is let go gradually.
constexpr double kFirstTempering = 20;
// Single precision is given up if its error is a larger share of a step's kick.
constexpr double kTolerableRounding = 0.01;

}  // namespace bayesmlp::sampling
