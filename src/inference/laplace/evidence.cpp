#include "inference/laplace/evidence.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>

#include "inference/family_parameters.h"
#include "inference/laplace/fields.h"
#include "inference/laplace/local_problem.h"
#include "inference/laplace/row_sample.h"
#include "inference/laplace/scales.h"
#include "inference/laplace/tuning.h"
#include "inference/optimisation/tuning.h"

namespace bayesmlp {

using namespace laplace;

namespace {

double determined_parameters(const Covariance& covariance, const Vector& shares) {
  return std::accumulate(shares.begin(), shares.end(), covariance.field_parameters);
}

// `sds` are the outputs', if they are known. Returns the largest change on the log scale.
double re_estimate_parameters(const Problem& problem, const Covariance& covariance,
                              const Vector& shares, const Vector& sds, Mode& mode) {
  if (!learns_parameters(problem)) return 0;
  const auto variances = [&] {
    Vector values = sds.empty() ? output_sds(problem, mode, covariance) : sds;
    for (double& value : values) value *= value;
    return values;
  };
  const Uncertainty uncertainty{determined_parameters(covariance, shares), variances};
  const Vector outputs = LocalProblem(problem, mode).problem().outputs(mode.weights);
  return estimate_parameters(problem, outputs, uncertainty, mode.likelihood);
}

// Under a log link, wider outputs have exponentially more curvature, which would narrow them again
// too far. So the step is then damped by about that gain. Returns the largest gap.
double renew_sds(const Vector& sds, Mode& mode) {
  const bool whole = mode.likelihood.rules().logistic;
  double largest = 0;
  for (std::size_t i = 0; i < sds.size(); ++i) {
    double& own = mode.output_sds[i];
    largest = std::max(largest, std::abs(sds[i] - own));
    own = whole ? sds[i] : own + std::min((sds[i] - own) / (1 + own), 1.0);
  }
  return largest;
}

Scales scales_at(const Start& start, const Problem& problem) {
  const Prior& prior = problem.prior;
  Scales scales = prior.start;
  const int first_output = problem.architecture.layers().back().first;
  for (int i = 0; i < problem.architecture.size(); ++i) {
    const int g = prior.block[i];
    const double factor = i < first_output ? start.inner_scales : start.output_scales;
    if (prior.shapes[g] > 0) scales.precisions[g] = prior.start.precisions[g] / (factor * factor);
  }
  return scales;
}

// Of the logarithms of the learned precisions and rates, up to a constant.
double log_density(const Prior& prior, const Scales& scales) {
  double total = 0;
  for (std::size_t g = 0; g < prior.shapes.size(); ++g) {
    if (prior.shapes[g] == 0) continue;
    const double standard = scales.precisions[g] * scales.rates[prior.pool[g]];
    total += prior.shapes[g] * std::log(standard) - standard;
  }
  for (std::size_t p = 0; p < prior.pool_shapes.size(); ++p) {
    if (prior.pool_shapes[p] == 0) continue;
    total +=
        prior.pool_shapes[p] * std::log(scales.rates[p]) - prior.pool_rates[p] * scales.rates[p];
  }
  return total;
}

// Which of the prior's scales a round re-estimates: none, only the terms', all but the output
// layer's, all, or all with a step towards a simpler network.
enum class Learning { kNone, kTerms, kInner, kAll, kSimpler };

// One run of descents and re-estimations.
class Candidate {
 public:
  Candidate(const Problem& problem, const bool textbook, const Start& start, Random& random)
      : scales(scales_at(start, problem)) {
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
    if (start.marginal) fit_marginal(problem, mode.likelihood);
    understate_noise(problem, kStartingSharpness, mode.likelihood);
    mode.regressions = scales.regressions;
    if (!textbook && !problem.likelihood.rules().quadratic) {
      mode.output_sds.resize(static_cast<std::size_t>(problem.data.rows) *
                             problem.architecture.outputs());
    }
    settle_fields(problem, mode);
  }

  bool failed() const { return covariance_ != nullptr && mode.search.status == Status::kFailed; }

  // Re-estimates from the last round's Gaussian, descends, and finds the new one. Returns the
  // largest change of an estimate.
  double advance(const Problem& problem, const Learning learning) {
    if (failed()) return 0;
    const double change = covariance_ == nullptr ? 1 : re_estimate(problem, learning);
    const bool linear = problem.architecture.hidden_layers() == 0;
    descend(problem, kRoundSearch, linear ? Precision::kDouble : Precision::kSingle, covariance_,
            mode);
    covariance_ = std::make_shared<Covariance>();
    log_evidence = -std::numeric_limits<double>::infinity();
    if (failed()) return 0;
    measure(problem);
    const double determined = determined_parameters(*covariance_, shares_);
    const double gain = averaging_gain(problem, mode, determined, sds_);
    lag = sds_.empty() ? 0 : determined / 2 - gain;
    log_evidence = mode.likelihood.log_normaliser(problem.data) - mode.search.value -
                   covariance_->log_determinant / 2 + gain + log_density(problem.prior, scales) +
                   fields_log_weight(mode);
    return change;
  }

  // Goes on with other rows.
  void move_to(const Problem& problem) {
    if (!mode.output_sds.empty()) mode.output_sds = output_sds(problem, mode, *covariance_);
    measure(problem);
    advance(problem, Learning::kNone);
  }

  Mode mode;
  Scales scales;
  double lag = 0;  // what the evidence loses because the error was averaged over other outputs
  double log_evidence = 0;  // with the scales' prior, and up to a constant

 private:
  void measure(const Problem& problem) {
    covariance_ = std::make_shared<Covariance>(outer_product_covariance(problem, mode));
    shares_ = determined_shares(mode, *covariance_);
    if (!mode.output_sds.empty()) sds_ = output_sds(problem, mode, *covariance_);
  }

  double re_estimate(const Problem& problem, const Learning learning) {
    const double change = std::max(
        re_estimate_parameters(problem, *covariance_, shares_, sds_, mode), renew_sds(sds_, mode));
    settle_fields(problem, mode);
    if (learning == Learning::kNone) return change;
    const double field_change = re_estimate_fields(problem, *covariance_, mode);
    Prior prior = problem.prior;
    const int first_held = learning == Learning::kTerms ? 0
                           : learning == Learning::kInner
                               ? problem.architecture.layers().back().first
                               : problem.architecture.size();
    for (int i = first_held; i < problem.architecture.size(); ++i) {
      prior.shapes[prior.block[i]] = prior.pool_shapes[prior.pool[prior.block[i]]] = 0;
    }
    Vector shares = shares_;
    if (learning == Learning::kSimpler) {
      for (int i = 0; i < problem.architecture.size(); ++i) shares[i] *= kSimplerStep;
    }
    return std::max(
        {change, field_change, re_estimate_scales(prior, *covariance_, shares, scales, mode)});
  }

  std::shared_ptr<const Covariance> covariance_;
  Vector shares_;
  Vector sds_;
};

// MacKay's rules take the Hessian as fixed, but a network's changes with its weights. They can then
// lead downhill, towards ever larger output weights that fit the noise. So this ends at the round
// of highest evidence, and soon after it.
void climb(const Problem& problem, const Learning learning, const int rounds, Candidate& best) {
  Candidate trial = best;
  for (int round = 0, idle = 0; round < rounds && idle < kIdleRounds; ++round) {
    trial.advance(problem, learning);
    if (trial.lag > kLargestLag) trial.advance(problem, Learning::kNone);
    const double gain = trial.log_evidence - best.log_evidence;
    idle = gain > kLeastGain ? 0 : idle + 1;
    if (gain > 0) best = trial;
  }
}

// Re-estimation has several fixed points: from a smooth start it may never find fine structure, and
// from a rough one it may keep fitting the noise. A short trial of each lets the evidence choose.
Candidate try_starts(const Problem& problem, const bool textbook, const double share_of_work,
                     Random& random) {
  const bool linear = problem.architecture.hidden_layers() == 0;
  const bool affordable = !linear && problem.architecture.size() <= kMostWeightsForTrials;
  const std::size_t trials = affordable ? kStarts.size() : 1;
  std::optional<Candidate> best;
  for (std::size_t trial = 0; trial < trials; ++trial) {
    Candidate candidate(problem, textbook, kStarts[trial], random);
    for (int round = 0; round < kWaitingRounds; ++round) {
      candidate.advance(problem, Learning::kNone);
    }
    if (!linear) climb(problem, Learning::kInner, kTrialRounds, candidate);
    if (!best || candidate.log_evidence > best->log_evidence) best = std::move(candidate);
    report_progress(share_of_work * (trial + 1.0) / (trials + 2.0));
  }
  if (linear) {
    for (int round = 0; round < kFurtherLinearRounds; ++round) {
      if (best->advance(problem, Learning::kAll) < kSettledChange) break;
    }
  } else {
    climb(problem, Learning::kSimpler, kFurtherRounds, *best);
    climb(problem, Learning::kAll, kFurtherRounds, *best);
  }
  return std::move(*best);
}

// The first sample takes one row in so many. A sample would miss some groups and places, and a
// linear model needs none.
int first_period(const Problem& problem) {
  bool allowed = problem.field == nullptr && problem.architecture.hidden_layers() > 0;
  problem.data.terms->for_each(
      [&](const Term& term, int /*first*/) { allowed = allowed && term.levels() == 0; });
  int counted = 0;
  for (int row = 0; row < problem.data.rows; ++row) counted += problem.data.weight(row) > 0 ? 1 : 0;
  int period = 1;
  while (allowed && counted / period / kSampleGrowth >= kSmallestSample) period *= kSampleGrowth;
  return period;
}

}  // namespace

Mode find_mode(const Problem& problem, const bool textbook, const bool exact, Random& random,
               Scales& scales) {
  int period = first_period(problem);
  Candidate best = try_starts(RowSample(problem, period).problem, textbook, 1.0 / period, random);
  while ((period /= kSampleGrowth) > 0 && !best.failed()) {
    const RowSample sample(problem, period);
    best.move_to(sample.problem);
    climb(sample.problem, Learning::kAll, kRoundsPerSample, best);
    report_progress(0.7 / period);
  }
  if (problem.architecture.hidden_layers() > 0) {
    for (int round = 0; round < kLastRounds; ++round) {
      if (best.advance(problem, Learning::kTerms) < kLastChange) break;
    }
  }
  scales = best.scales;
  if (!best.failed()) settle(problem, best.mode, exact);
  return best.mode;
}

void refresh_parameters(const Problem& problem, const bool outputs_known, Mode& mode) {
  if (!learns_parameters(problem) && mode.output_sds.empty()) return;
  for (int round = 0; round < kFurtherRounds; ++round) {
    if (mode.search.status == Status::kFailed) return;
    double change = 0;
    if (outputs_known) {
      change = estimate_parameters(problem, problem.outputs(mode.weights), {}, mode.likelihood);
    } else {
      const Covariance covariance = outer_product_covariance(problem, mode);
      const Vector sds = mode.output_sds.empty() ? Vector() : output_sds(problem, mode, covariance);
      const Vector shares = determined_shares(mode, covariance);
      change = std::max(re_estimate_parameters(problem, covariance, shares, sds, mode),
                        renew_sds(sds, mode));
    }
    settle(problem, mode, true);
    if (change < kSettledChange) return;
  }
}

}  // namespace bayesmlp
