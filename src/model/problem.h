// Everything that a method needs in order to fit a network.
#pragma once

#include "model/engine.h"
#include "model/prior.h"

namespace bayesmlp {

struct Problem {
  Architecture architecture;
  Data data;
  Likelihood likelihood;  // with its starting or fixed parameters
  std::vector<ParameterPrior> parameter_priors;
  Prior prior;

  std::unique_ptr<Engine> engine(const Precision precision = Precision::kDouble) const {
    return make_engine(architecture, likelihood.family, data, precision);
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
