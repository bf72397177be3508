#include "inference/evidence.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "inference/noise.h"

namespace bayesmlp {
namespace {

// rows x outputs
Vector output_variances(const Problem& problem, const Mode& mode, const Covariance& covariance) {
  const int outputs = problem.architecture.outputs();
  Matrix covariances(problem.data.rows, outputs * outputs);
  covariance.of_outputs(problem, mode.weights, covariances.view());
  Vector variances;
  for (int k = 0; k < outputs; ++k) {
    const double* const column = covariances.column(k * outputs + k);
    variances.insert(variances.end(), column, column + problem.data.rows);
  }
  return variances;
}

void estimate_noise(const Problem& problem, const Covariance& covariance, const double determined,
                    Mode& mode) {
  const Data& data = problem.data;
  const NoisePrior& prior = problem.noise_prior;
  Vector& precisions = mode.likelihood.noise_precisions;
  if (precisions.empty() || prior.shape + prior.df_shape == 0) return;
  const Vector outputs = problem.outputs(mode.weights);
  const bool by_row = precisions.size() > 1 || mode.likelihood.is_student();
  const Vector variances = by_row ? output_variances(problem, mode, covariance) : Vector();
  if (mode.likelihood.is_student()) {
    return estimate_student_noise(problem, outputs, variances, mode.likelihood);
  }

  for (std::size_t k = 0; k < precisions.size(); ++k) {
    // Output k uses beta_k tr(A^-1 H_k) of the well-determined parameters; a lone output uses all.
    double used = by_row ? 0 : determined;
    for (int row = 0; row < data.rows && by_row; ++row) {
      used += precisions[k] * data.weight(row) * variances[k * data.rows + row];
    }
    precisions[k] = (std::max(data.total_weight() - used, 0.0) + 2 * prior.shape) /
                    (data.squared_error(outputs.data(), k) + 2 * prior.rate);
  }
}

double largest_log_ratio(const Vector& a, const Vector& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    largest = std::max(largest, std::abs(std::log(a[i] / b[i])));
  }
  return largest;
}

// MacKay's rules are the Gibbs steps' means, with well-determined parameters counted in place of
// weights. Returns the largest change on the log scale.
double re_estimate(const Problem& problem, const Covariance& covariance, const bool scales_too,
                   const Vector& least_precisions, Scales& scales, Mode& mode) {
  const Mode before = mode;
  const Prior& prior = problem.prior;
  const Vector shares = determined_shares(mode, covariance.variances());
  const Vector counts =
      prior.group_sums([&](const std::size_t i) { return std::max(shares[i], 0.0); });
  estimate_noise(problem, covariance, std::accumulate(counts.begin(), counts.end(), 0.0), mode);
  if (scales_too) {
    update_scales(prior, counts, prior.group_squares(mode.weights), scales, std::divides<>());
    for (std::size_t g = 0; g < least_precisions.size(); ++g) {
      scales.precisions[g] = std::max(scales.precisions[g], least_precisions[g]);
    }
  }
  mode.precisions = prior.weight_precisions(scales);
  return std::max(
      largest_log_ratio(before.precisions, mode.precisions),
      largest_log_ratio(before.likelihood.noise_precisions, mode.likelihood.noise_precisions));
}

constexpr int kRoundIterations = 40;
constexpr int kWaitingRounds = 2;
constexpr int kTrialRounds = 6;
constexpr int kMostWeightsForTrials = 1000;

// Where a candidate starts, in multiples of the prior's scales.
struct Start {
  double weights;
  double inner_scales;
  double output_scales;
};

// Smooth, middling and rough; then nearly linear units whose large output weights cancel, which is
// how a network best fits a very smooth function.
constexpr std::array<Start, 4> kStarts{
    {{1.5, 0.7, 0.7}, {1.5, 1.7, 1.7}, {1.5, 4, 4}, {0.5, 0.3, 15}}};

Scales scales_at(const Start& start, const Problem& problem) {
  const Prior& prior = problem.prior;
  Scales scales = prior.start;
  const std::size_t first_output = problem.architecture.layers().back().first;
  for (std::size_t i = 0; i < prior.group.size(); ++i) {
    const int g = prior.group[i];
    const double factor = i < first_output ? start.inner_scales : start.output_scales;
    if (prior.shapes[g] > 0) scales.precisions[g] = prior.start.precisions[g] / (factor * factor);
  }
  return scales;
}

// One run of descents and re-estimations.
class Candidate {
 public:
  // The noise starts small.
  Candidate(const Problem& problem, const Vector& least_precisions, const Start& start,
            Random& random)
      : scales(scales_at(start, problem)),
        problem_(problem),
        least_precisions_(least_precisions),
        objective_(problem, problem.architecture.hidden_layers() > 0 ? Precision::kSingle
                                                                     : Precision::kDouble) {
    const Prior& prior = problem.prior;
    mode = {deviations_of(prior.weight_precisions(prior.start)), prior.weight_precisions(scales),
            problem.likelihood};
    for (double& weight : mode.weights) weight *= start.weights * random.normal();
    if (problem.noise_prior.shape == 0) return;
    for (double& precision : mode.likelihood.noise_precisions) precision *= 10;
  }

  // The scales wait a few rounds, or they would shrink around a network that fits nothing yet.
  void advance() {
    if (finished_) return;
    descend(objective_, {Optimiser::kLbfgs, kRoundIterations, 1e-8}, mode);
    finished_ = mode.search.status == Status::kFailed;
    if (finished_) return;
    Covariance covariance = outer_product_covariance(problem_, mode);
    log_evidence = problem_.data.total_weight() * mode.likelihood.log_normaliser() -
                   mode.search.value - covariance.log_determinant / 2;
    const bool scales_too = ++rounds_ > kWaitingRounds;
    const double change =
        re_estimate(problem_, covariance, scales_too, least_precisions_, scales, mode);
    finished_ = scales_too && change < 1e-6;
    objective_.preconditioner = preconditioner_from(std::move(covariance));
  }

  Mode mode;
  Scales scales;
  double log_evidence = -std::numeric_limits<double>::infinity();  // up to a constant

 private:
  const Problem& problem_;
  const Vector& least_precisions_;
  PenalisedError objective_;
  int rounds_ = 0;
  bool finished_ = false;
};

}  // namespace

// Re-estimation has several fixed points: from a smooth start it may never find fine structure, and
// from a rough one it may keep fitting the noise. A short trial of each lets the evidence choose.
Mode find_mode(const Problem& problem, const Vector& least_precisions, Random& random,
               Scales& scales) {
  // Without a hidden layer rounds are cheap, and their fixed point is unique, so it is reached.
  const int further_rounds = problem.architecture.hidden_layers() > 0 ? 10 : 30;
  const bool affordable = problem.architecture.hidden_layers() > 0 &&
                          problem.architecture.size() <= kMostWeightsForTrials;
  const std::size_t trials = affordable ? kStarts.size() : 1;
  const double total = kTrialRounds * trials + further_rounds * 2.0;
  int done = 0;
  const auto advance = [&](const int rounds, Candidate& candidate) {
    for (int round = 0; round < rounds; ++round) {
      candidate.advance();
      report_progress(++done / total);
    }
  };

  std::unique_ptr<Candidate> best;
  for (std::size_t trial = 0; trial < trials; ++trial) {
    auto candidate = std::make_unique<Candidate>(problem, least_precisions, kStarts[trial], random);
    advance(kTrialRounds, *candidate);
    if (!best || candidate->log_evidence > best->log_evidence) best = std::move(candidate);
  }
  advance(further_rounds, *best);
  scales = best->scales;
  Mode mode = best->mode;
  best.reset();
  if (mode.search.status != Status::kFailed) settle(problem, mode);
  return mode;
}

}  // namespace bayesmlp
