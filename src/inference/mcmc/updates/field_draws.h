// Moves of the fields, of their scales and of the noise with them; see model/field/field.h.
#pragma once

#include "inference/mcmc/updates/update.h"

namespace bayesmlp {

// It comes just before the Hamiltonian move, and leaves the fields following the network.
class FieldDraws final : public Update {
 public:
  explicit FieldDraws(ChainState& state);

  void apply(double stage) override;
  void record(NamedVectors& draws) override;
  void keep(Archive& archive) override;

 private:
  // What warm-up learns for one field.
  struct Tuning {
    Vector reference;  // its usual values
    double log_angle = 0;
    Vector log_steps;  // of its scales, by direction
  };

  void learn_approximation();
  Vector curvatures(int k, const Likelihood& likelihood) const;
  Vector centre(int k, const Field& field, const Likelihood& likelihood) const;
  double move_values(int k);
  void move_scales(int k, double gain);

  std::vector<Field>& fields_ = state_.following.fields;
  std::vector<Tuning> tunings_;
  // rows x outputs. The curvatures are over the likelihood's information.
  Vector usual_outputs_;
  Vector usual_curvatures_;
  int tuned_ = 0;
};

// It comes just after that move.
class FieldSettling final : public Update {
 public:
  using Update::Update;

  void apply(double /*stage*/) override {
    state_.following.settle(state_.outputs);
    state_.write_fields();
    // A restored chain would not repeat the rounding of the sums.
    state_.evaluate(state_.parameters.weights, state_.outputs);
  }
};

}  // namespace bayesmlp
