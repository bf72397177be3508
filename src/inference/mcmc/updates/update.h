// A chain runs a list of updates in turn. Each leaves the posterior as it is, and owns whatever
// state, adaptation and statistics it needs.
#pragma once

#include "model/problem.h"
#include "platform/archive.h"
#include "platform/random.h"

namespace bayesmlp {

struct Parameters {
  Vector weights;  // the network's, then its terms'
  Scales scales;
  Likelihood likelihood;
};

// What the updates share. Each keeps the outputs those of the parameters and inputs.
struct ChainState {
  const Problem& problem;
  Random& random;
  Parameters parameters;
  Vector local_precisions;  // a weight's precision over its block's
  std::unique_ptr<Engine> engine;
  Vector outputs;      // rows x outputs
  Vector inputs = {};  // in place of the problem's x, if an update changes them
  Following following = {};

  ConstView term_view() const {
    ConstView view = problem.data.term_view();
    if (!inputs.empty()) view.data = inputs.data();
    return view;
  }

  void write_fields() {
    for (const Field& field : following.fields) field.write(inputs, problem.data.stride);
  }

  void evaluate(const Vector& weights, Vector& values) const {
    engine->values(weights.data(), problem.architecture.hidden_layers(), values.data());
  }
};

// A stage of warm-up runs from zero to one. There, an update may adapt, or depart from the exact
// sampler. All kept draws are at this one.
constexpr double kSampling = 2;

class Update {
 public:
  explicit Update(ChainState& state) : state_(state) {}
  virtual ~Update() = default;

  // Returns how many sweeps through the list it wants in this draw.
  virtual int begin_draw(double /*stage*/) { return 1; }
  virtual void apply(double stage) = 0;
  virtual void end_warmup() {}

  // Appends to the kept draws whatever it has to say of this one.
  virtual void record(NamedVectors& /*draws*/) {}
  // All of its own that lasts from draw to draw.
  virtual void keep(Archive& /*archive*/) {}

 protected:
  ChainState& state_;
};

}  // namespace bayesmlp
