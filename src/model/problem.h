// Everything that a method needs in order to fit a network.
#pragma once

#include "model/engine.h"
#include "model/field/following.h"
#include "model/missing/missing_inputs.h"
#include "model/priors/prior.h"
#include "model/priors/signs.h"

namespace bayesmlp {

// A direction in which the weights can move without changing any output, such as a bias against all
// of a term's intercepts.
struct Shift {
  std::vector<int> indices;
  Vector amounts;
};

struct Problem {
  Architecture architecture;
  Data data;
  Likelihood likelihood;  // with its starting or fixed parameters
  std::vector<ParameterPrior> parameter_priors;
  Prior prior;
  MissingInputs missing_inputs = {};
  std::vector<Shift> shifts = {};
  Signs signs = Signs();
  std::shared_ptr<const FieldShape> field = nullptr;
  std::vector<int> withheld = {};  // rows that the descent leaves out
  // Around a mode, the fields whose values are in x.
  const std::vector<Field>* fields = nullptr;

  // The network's weights, then the terms' parameters.
  int size() const { return architecture.size() + data.terms->size(); }
  int columns() const { return std::max(architecture.inputs(), data.terms->columns()); }

  std::unique_ptr<Engine> engine(const Precision precision = Precision::kDouble) const {
    return make_engine(architecture, likelihood.family, data, precision);
  }
  std::unique_ptr<Engine> engine(const Precision precision, const Following& following) const {
    if (field == nullptr) return engine(precision);
    return std::make_unique<FollowedEngine>(engine(precision), architecture.hidden_layers(),
                                            following);
  }
  std::unique_ptr<CurvatureEngine> curvature_engine() const {
    return make_curvature_engine(architecture, likelihood.family, data);
  }

  // rows x outputs, before the output function
  Vector outputs(const Vector& weights) const {
    Vector values(static_cast<std::size_t>(data.rows) * architecture.outputs());
    engine()->values(weights.data(), architecture.hidden_layers(), values.data());
    return values;
  }
};

}  // namespace bayesmlp
