// What a family says about its response and its own parameters. Nothing else knows what they mean.
#pragma once

#include <functional>
#include <string>

#include "model/architecture.h"
#include "model/data.h"
#include "platform/random.h"

namespace bayesmlp {

// A parameter's excess over `least` is Gamma(shape, rate). A shape of zero marks a fixed value.
struct ParameterPrior {
  double shape;
  double rate;
  double least;
  int sharpening;  // 1 if a larger value means less noise, -1 if more, and otherwise 0

  bool learned() const { return shape > 0; }
};

// What the parameters are drawn or estimated from.
struct Given {
  const Data& data;
  const Vector& outputs;  // rows x outputs
  const std::vector<ParameterPrior>& priors;
};

// How unsure the outputs are. By default they count as known.
struct Uncertainty {
  double determined = 0;  // the number of well-determined weights
  std::function<Vector()> variances = [] { return Vector(); };  // rows x outputs, or empty
};

struct FamilyRules {
  using Draw = void (*)(const Given& given, Random& random, Vector& parameters);
  using Estimate = void (*)(const Given& given, const Uncertainty& uncertainty, Vector& parameters);

  int (*responses)(int outputs);  // the columns of targets
  int (*parameter_count)(int outputs);
  // The part of the rows' log-likelihood that depends on the parameters but is not in the error.
  double (*log_normaliser)(const Data& data, const Vector& parameters);
  // The error's typical curvature in one output, to within a factor that the parameters do not
  // affect. Step sizes follow it.
  double (*information)(const Data& data, const Vector& parameters, int output);
  // Null, unless the family has something better than the forms in inference/family_parameters.h.
  Draw draw;
  Estimate estimate;
};

// The base of every family's struct: the rules of a family with no parameters.
struct Family {
  static int responses(const int outputs) { return outputs; }
  static int parameter_count(int /*outputs*/) { return 0; }
  static double log_normaliser(const Data& /*data*/, const Vector& /*parameters*/) { return 0; }
  static double information(const Data& /*data*/, const Vector& /*parameters*/, int /*output*/) {
    return 1;
  }
  static constexpr FamilyRules::Draw draw = nullptr;
  static constexpr FamilyRules::Estimate estimate = nullptr;
};

FamilyRules family_rules(const std::string& family);

}  // namespace bayesmlp
