#include "inference/evidence.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "inference/knob.h"

namespace bayesmlp {
namespace {

// How many well-determined parameters each output uses: beta_k tr(A^-1 H_k).
Vector parameters_by_output(const Problem& problem, const Mode& mode, const Covariance& covariance,
                            const double total) {
  const int outputs = problem.architecture.outputs();
  if (outputs == 1) return {total};
  Matrix covariances(problem.data.rows, outputs * outputs);
  covariance.of_outputs(problem, mode.weights, covariances.view());
  Vector counts(outputs);
  for (int k = 0; k < outputs; ++k) {
    for (int row = 0; row < problem.data.rows; ++row) {
      counts[k] += problem.data.weight(row) * covariances(row, k * outputs + k);
    }
    counts[k] *= mode.likelihood.noise_precisions[k];
  }
  return counts;
}

void estimate_noise(const Problem& problem, const Covariance& covariance, const double determined,
                    Mode& mode) {
  const NoisePrior& prior = problem.noise_prior;
  if (prior.shape == 0 || mode.likelihood.noise_precisions.empty()) return;
  const Vector used = parameters_by_output(problem, mode, covariance, determined);
  Matrix outputs(problem.data.rows, problem.architecture.outputs());
  problem.engine()->values(mode.weights.data(), problem.architecture.hidden_layers(), outputs.column(0));
  for (int k = 0; k < outputs.columns(); ++k) {
    const double freedom = std::max(problem.data.total_weight() - used[k], 0.0);
    mode.likelihood.noise_precisions[k] =
        (freedom + 2 * prior.shape) / (problem.data.squared_error(outputs.column(0), k) + 2 * prior.rate);
  }
}

double largest_log_ratio(const Vector& a, const Vector& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::max(largest, std::abs(std::log(a[i] / b[i])));
  return largest;
}

// MacKay's rules are the Gibbs steps' means, with well-determined parameters counted in place of
// weights. Returns the largest change on the log scale.
double re_estimate(const Problem& problem, const Covariance& covariance, const bool scales_too,
                   Scales& scales, Mode& mode) {
  const Mode before = mode;
  const Prior& prior = problem.prior;
  const Vector shares = determined_shares(mode, covariance.variances());
  const Vector counts = prior.group_sums([&](const std::size_t i) { return std::max(shares[i], 0.0); });
  estimate_noise(problem, covariance, std::accumulate(counts.begin(), counts.end(), 0.0), mode);
  if (scales_too) update_scales(prior, counts, prior.group_squares(mode.weights), scales, std::divides<>());
  mode.precisions = prior.weight_precisions(scales);
  return std::max(largest_log_ratio(before.precisions, mode.precisions),
                  largest_log_ratio(before.likelihood.noise_precisions, mode.likelihood.noise_precisions));
}

// One run of descents and re-estimations.
class Candidate {
 public:
  // Learned scales start `roughness` times their prior's, and the noise starts small.
  Candidate(const Problem& problem, const double roughness, Random& random)
      : scales(problem.prior.start), problem_(problem), objective_(problem) {
    mode = {deviations_of(problem.prior.weight_precisions(scales)), {}, problem.likelihood};
    for (double& weight : mode.weights) weight *= knob("init", 1.5) * random.normal();
    for (std::size_t g = 0; g < scales.precisions.size(); ++g) {
      if (problem.prior.shapes[g] > 0) scales.precisions[g] /= roughness * roughness;
    }
    mode.precisions = problem.prior.weight_precisions(scales);
    if (problem.noise_prior.shape == 0) return;
    for (double& precision : mode.likelihood.noise_precisions) precision *= knob("b0", 10);
  }

  // The scales wait a few rounds, or they would shrink around a network that fits nothing yet.
  void advance() {
    if (finished_) return;
    descend(objective_, {Optimiser::kLbfgs, static_cast<int>(knob("its", 40)), 1e-8}, mode);
    finished_ = mode.search.status == Status::kFailed;
    if (finished_) return;
    Covariance covariance = outer_product_covariance(problem_, mode);
    log_evidence = problem_.data.total_weight() * mode.likelihood.log_normaliser() - mode.search.value -
                   covariance.log_determinant / 2;
    const bool scales_too = ++rounds_ > knob("wait", 3);
    finished_ = re_estimate(problem_, covariance, scales_too, scales, mode) < 1e-6 && scales_too;
    objective_.preconditioner = preconditioner_from(std::move(covariance));
  }

  Mode mode;
  Scales scales;
  double log_evidence = -std::numeric_limits<double>::infinity();  // up to a constant

 private:
  const Problem& problem_;
  PenalisedError objective_;
  int rounds_ = 0;
  bool finished_ = false;
};

}  // namespace

// Re-estimation has several fixed points: from a smooth start it may never find fine structure, and
// from a rough one it may keep fitting the noise. A short trial of each lets the evidence choose.
Mode find_mode(const Problem& problem, Random& random, Scales& scales) {
  const int kTrialRounds = knob("trial", 8);
  const int kFurtherRounds = knob("rounds", 14);
  const bool affordable = problem.architecture.hidden_layers() > 0 && problem.architecture.size() <= 1000;
  const Vector roughnesses = affordable ? Vector{knob("r1", 0.7), knob("r2", 1.7), knob("r3", 4)} : Vector{knob("r1", 0.7)};
  const double total = kTrialRounds * roughnesses.size() + kFurtherRounds * 2.0;
  int done = 0;
  const auto advance = [&](const int rounds, Candidate& candidate) {
    for (int round = 0; round < rounds; ++round) {
      candidate.advance();
      report_progress(++done / total);
    }
  };

  std::unique_ptr<Candidate> best;
  for (const double roughness : roughnesses) {
    auto candidate = std::make_unique<Candidate>(problem, roughness, random);
    advance(kTrialRounds, *candidate);
    if (!best || candidate->log_evidence > best->log_evidence) best = std::move(candidate);
  }
  advance(kFurtherRounds, *best);
  scales = best->scales;
  Mode mode = best->mode;
  best.reset();
  if (mode.search.status != Status::kFailed) settle(problem, mode);
  return mode;
}

}  // namespace bayesmlp
