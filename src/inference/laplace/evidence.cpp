#include "inference/laplace/evidence.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "inference/family_parameters.h"
#include "inference/laplace/tuning.h"
#include "inference/optimisation/tuning.h"
#include "model/row_sample.h"

namespace bayesmlp {

using namespace laplace;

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

// Returns the largest change on the log scale.
double re_estimate_parameters(const Problem& problem, const Covariance& covariance,
                              const Vector& shares, Mode& mode) {
  if (!learns_parameters(problem)) return 0;
  const Uncertainty uncertainty{std::accumulate(shares.begin(), shares.end(), 0.0),
                                [&] { return output_variances(problem, mode, covariance); }};
  return estimate_parameters(problem, problem.outputs(mode.weights), uncertainty, mode.likelihood);
}

// Rounding can leave a share just below zero.
Vector positive_shares(const Mode& mode, const Covariance& covariance) {
  Vector shares = determined_shares(mode, covariance.variances());
  for (double& share : shares) share = std::max(share, 0.0);
  return shares;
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
  const Vector before = mode.precisions;
  const Prior& prior = problem.prior;
  const Vector shares = positive_shares(mode, covariance);
  const bool adapts = problem.architecture.hidden_layers() > 0 && learns_parameters(problem);
  const double freedom = adapts ? kAdaptiveFreedom : 1;
  const Vector counts = prior.block_sums([&](const std::size_t i) { return freedom * shares[i]; });
  const double change = re_estimate_parameters(problem, covariance, shares, mode);
  if (scales_too) {
    const auto bounded = [&](const std::size_t g, const double shape, const double rate) {
      return std::max(shape / rate, least_precisions.empty() ? 0 : least_precisions[g]);
    };
    update_scales(prior, counts, prior.block_squares(mode.weights), scales, bounded,
                  std::divides<>());
  }
  mode.precisions = prior.weight_precisions(scales);
  return std::max(change, largest_log_ratio(before, mode.precisions));
}

Scales scales_at(const Start& start, const Problem& problem) {
  const Prior& prior = problem.prior;
  Scales scales = prior.start;
  const std::size_t first_output = problem.architecture.layers().back().first;
  for (std::size_t i = 0; i < prior.block.size(); ++i) {
    const int g = prior.block[i];
    const double factor = i < first_output ? start.inner_scales : start.output_scales;
    if (prior.shapes[g] > 0) scales.precisions[g] = prior.start.precisions[g] / (factor * factor);
  }
  return scales;
}

// One run of descents and re-estimations.
class Candidate {
 public:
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
    const std::size_t first_output = problem.architecture.layers().back().first;
    for (std::size_t i = 0; i < mode.weights.size(); ++i) {
      if (i >= first_output) {
        mode.weights[i] = std::min(mode.weights[i], optimising::kWidestStartingOutput);
      }
      mode.weights[i] *= start.weights * random.normal();
    }
    std::fill(mode.weights.begin() + problem.architecture.size(), mode.weights.end(), 0);
    understate_noise(problem, kStartingSharpness, mode.likelihood);
  }

  // Goes on, with other rows, from where a hidden layer's search ended.
  Candidate(const Problem& problem, const Vector& least_precisions, Mode earlier, Scales found)
      : mode(std::move(earlier)),
        scales(std::move(found)),
        problem_(problem),
        least_precisions_(least_precisions),
        objective_(problem, Precision::kSingle),
        rounds_(kWaitingRounds) {
    objective_.preconditioner = preconditioner_from(outer_product_covariance(problem, mode));
  }

  void advance() {
    if (finished_) return;
    descend(objective_, kRoundSearch, mode);
    finished_ = mode.search.status == Status::kFailed;
    if (finished_) return;
    Covariance covariance = outer_product_covariance(problem_, mode);
    log_evidence = mode.likelihood.log_normaliser(problem_.data) - mode.search.value -
                   covariance.log_determinant / 2;
    const bool scales_too = ++rounds_ > kWaitingRounds;
    const double change =
        re_estimate(problem_, covariance, scales_too, least_precisions_, scales, mode);
    finished_ = scales_too && change < kSettledChange;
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

// Re-estimation has several fixed points: from a smooth start it may never find fine structure, and
// from a rough one it may keep fitting the noise. A short trial of each lets the evidence choose.
Mode try_starts(const Problem& problem, const Vector& least_precisions, const double share_of_work,
                Random& random, Scales& scales) {
  const int further_rounds =
      problem.architecture.hidden_layers() > 0 ? kFurtherRounds : kFurtherLinearRounds;
  const bool affordable = problem.architecture.hidden_layers() > 0 &&
                          problem.architecture.size() <= kMostWeightsForTrials;
  const std::size_t trials = affordable ? kStarts.size() : 1;
  const double total = kTrialRounds * trials + further_rounds * 2.0;
  int done = 0;
  const auto advance = [&](const int rounds, Candidate& candidate) {
    for (int round = 0; round < rounds; ++round) {
      candidate.advance();
      report_progress(share_of_work * ++done / total);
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
  return best->mode;
}

}  // namespace

Mode find_mode(const Problem& problem, const Vector& least_precisions, Random& random,
               Scales& scales) {
  int period = first_period(problem, kSmallestModeSample);
  Mode mode = try_starts(RowSample(problem, period).problem(), least_precisions, 1.0 / period,
                         random, scales);
  while (period > 1 && mode.search.status != Status::kFailed) {
    period /= kSampleGrowth;
    const RowSample sample(problem, period);
    Candidate candidate(sample.problem(), least_precisions, mode, scales);
    for (int round = 0; round < kRoundsPerSample; ++round) candidate.advance();
    mode = candidate.mode;
    scales = candidate.scales;
    report_progress(0.7 / period);
  }
  if (mode.search.status != Status::kFailed) settle(problem, mode);
  return mode;
}

void refresh_parameters(const Problem& problem, const bool outputs_known, Mode& mode) {
  for (int round = 0; round < kFurtherRounds && learns_parameters(problem); ++round) {
    if (mode.search.status == Status::kFailed) return;
    double change = 0;
    if (outputs_known) {
      change = estimate_parameters(problem, problem.outputs(mode.weights), {}, mode.likelihood);
    } else {
      const Covariance covariance = outer_product_covariance(problem, mode);
      change = re_estimate_parameters(problem, covariance, positive_shares(mode, covariance), mode);
    }
    settle(problem, mode);
    if (change < kSettledChange) return;
  }
}

}  // namespace bayesmlp
