// The posterior of the weights given their scales, in a basis that follows its curvature. On many
// rows the data pin most weights down, so Gibbs steps serve for the scales.
#pragma once

#include "inference/mcmc/adaptation/kronecker_basis.h"
#include "inference/mcmc/hamiltonian/geometry.h"
#include "inference/moving_parameters.h"

namespace bayesmlp {

// What the descent has learned of the posterior's shape. It is fixed before any draw is kept.
// Vectors have the weights, and then the family's moving parameters.
struct Metric {
  explicit Metric(const Problem& problem);

  Vector lengths;  // each one's typical prior standard deviation
  // Of values over their lengths. Weights with signs are not turned, so that their walls stay
  // square to the axes.
  KroneckerBasis basis;
  Vector curvatures;  // the error's, along that basis
};

// A position is the weights and the logarithms of the moving parameters, over their lengths, and
// rotated.
class RotatedPosterior final : public Target {
 public:
  RotatedPosterior(ChainState& state, const Metric& metric);

  // Takes up the state, and writes its position.
  void begin_move(Precision precision, Vector& position);
  // Finds the outputs, as energy() does, for end_move() to keep.
  void evaluate(const Vector& position);
  // The prior's, by coordinate.
  Vector prior_curvatures() const;
  // By the values over their lengths, before rotation. The error is that of `engine`, times `gain`.
  void unrotated_gradient(Engine& engine, double gain, const Vector& position, Vector& gradient);

  std::size_t size() const override { return metric_.lengths.size(); }
  std::size_t network_size() const override { return problem_.architecture.size(); }
  double energy(const Vector& position) override;
  double known_energy(const Vector& position, const Vector& outputs) override;
  void gradient(const Vector& position, Vector& gradient) override;
  void end_move(const Vector& position) override;
  void use(Precision precision) override { precision_ = precision; }

 private:
  void find_weights(const Vector& position);

  ChainState& state_;
  const Problem& problem_;
  const Metric& metric_;
  std::unique_ptr<Engine> fast_;  // made when it is first needed
  Precision precision_ = Precision::kSingle;
  MovingParameters parameters_;
  Likelihood likelihood_;
  Vector precisions_;  // the prior's, of each weight's innovation
  Vector weights_;
  Vector scratch_;
  Vector outputs_;
};

class RotatedGeometry final : public Geometry {
 public:
  RotatedGeometry(ChainState& state, std::shared_ptr<const Metric> metric)
      : problem_(state.problem), metric_(std::move(metric)), posterior_(state, *metric_) {}

  Target& target() override { return posterior_; }
  double first_log_factor() const override;
  const Vector& begin_move(double stage, Precision precision, double factor,
                           Vector& position) override;

 private:
  const Problem& problem_;
  const std::shared_ptr<const Metric> metric_;
  RotatedPosterior posterior_;
  Vector sizes_;
};

}  // namespace bayesmlp
