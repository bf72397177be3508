// The posterior of the weights and their scales, in the coordinates in which the sampler moves.
#pragma once

#include <optional>

#include "inference/moving_parameters.h"
#include "inference/sampling/hamiltonian.h"
#include "inference/sampling/held_units.h"
#include "model/problem.h"
#include "platform/tasks.h"

namespace bayesmlp {

struct Parameters {
  Vector weights;  // the network's, then any intercepts of groups
  Scales scales;
  Likelihood likelihood;
};

// A position holds each free weight over its prior standard deviation, then the u of any held
// units, then the log precisions of the moving groups, then the logarithms of the family's moving
// parameters. A Gibbs step can hardly shift the precision of a large group, which its weights pin
// down; here the precision carries its weights along.
//
// Step sizes must follow the scales, yet stay fixed during a move. So they follow an anchor, an
// auxiliary variable that is drawn around each moving log precision and then conditioned on.
//
// Energies are always in double precision, so single-precision gradients leave the sampler exact.
class Posterior final : public Potential {
 public:
  // `held` is the number of units that each move holds.
  Posterior(const Problem& problem, int held);

  const std::vector<int>& moving_groups() const { return moving_; }
  std::size_t size() const { return first_parameter() + parameters_.size(); }

  // Each coordinate's place among all weights, moving groups and moving parameters, in that order.
  const std::vector<int>& places() const { return places_; }
  // The coordinates from the first up to the second are the held units' u.
  std::size_t first_following() const { return weights_.size(); }
  std::size_t first_scale() const { return weights_.size() + coefficients_.size(); }

  // Fixes whatever does not move, draws the anchors and writes the position of `parameters`.
  // A weight's precision is its group's times its `tightness`.
  void begin_move(const Parameters& parameters, const Vector& tightness, const Emphasis& emphasis,
                  Precision precision, Random& random, Vector& position);
  // Takes the position of the last call of energy(position).
  void end_move(const Vector& position, Parameters& parameters);

  // By group: the anchor as a precision, or the precision itself if the group does not move.
  const Vector& anchored_precisions() const { return anchored_; }

  double energy(const Vector& position) override;
  void gradient(const Vector& position, Vector& gradient) override;

  // The energy of a position whose outputs are known.
  double energy(const Vector& position, const Vector& outputs);

  // rows x outputs, from the last call of energy(position) or evaluate().
  const Vector& outputs() const { return outputs_; }
  const Vector& evaluate(const Vector& weights);
  Engine& exact_engine() { return *exact_; }
  // `x` must outlive this object.
  void set_inputs(const double* x);
  // Of the gradients, for the rest of this move.
  void use(Precision precision);

  // The mean squares of the error's derivatives, by each weight and each other coordinate,
  // since the move began.
  Vector mean_squared_derivatives() const;

  // What lasts from move to move.
  void keep(Archive& archive) {
    if (held_) held_->keep(archive);
  }

 private:
  // Adjacent free weights. Many of one group, such as a factor's or a term's intercepts, take
  // vector steps; the others are in runs of kMixed.
  static constexpr int kMixed = -1;
  struct Run {
    int group;
    std::size_t first;
    std::size_t end;
  };

  std::size_t first_parameter() const { return first_scale() + moving_.size(); }
  void hold_units(const Vector& tightness, const Emphasis& emphasis, Precision precision);
  void find_runs();
  void find_weights(const Vector& position);
  void find_coefficients(const Vector& position);
  void error_gradient();

  const Problem& problem_;
  const double anchor_spread_;
  const std::unique_ptr<Engine> exact_;
  std::unique_ptr<Engine> fast_;
  Engine* engine_ = nullptr;  // for gradients, unless units are held
  std::optional<HeldUnits> held_;
  std::vector<int> moving_;
  std::vector<int> places_;
  std::vector<Run> runs_;
  MovingParameters parameters_;
  Likelihood likelihood_;
  Vector rates_;
  Vector anchors_;
  Vector anchored_;
  // By group.
  Vector deviations_;
  Vector pulls_;
  Vector held_counts_;
  Vector fixed_squares_;  // of the held units' incoming weights, times their tightness
  Vector held_squares_;   // with their outgoing weights too
  // By coordinate, up to the first scale.
  std::vector<int> groups_;
  Vector widths_;   // the prior's standard deviation, over the group's
  Vector weights_;  // the free ones
  Vector coefficients_;
  Vector coefficient_pulls_;
  Vector all_weights_;
  Vector outputs_;
  Vector derivatives_;
  Vector squares_;
  int gradients_ = 0;
};

}  // namespace bayesmlp
