// What a family says about its response and its own parameters. Nothing else knows what they mean.
#pragma once

#include <functional>
#include <string>

#include "model/architecture.h"
#include "model/data.h"
#include "platform/random.h"

namespace bayesmlp {

// A parameter's excess over `least` is Gamma(shape, rate). A shape of zero marks a fixed value.
//
// A parameter that `moves` is too tightly bound to the weights to be drawn given them, so it joins
// their Hamiltonian steps. The logarithms of all such parameters are normal around zero, with one
// precision that is Gamma(shape, rate). Each density is also multiplied by exp(-(log / reach)^4).
struct ParameterPrior {
  double shape;
  double rate;
  double least;
  double reach;
  int sharpening;  // 1 if a larger value means less noise, -1 if more, and otherwise 0
  bool moves;
  bool waits;  // whether it keeps its starting value through early warm-up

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

// `constants` are what the family took from the training response, such as knots. Where only
// outputs are wanted, they may be left out.
struct FamilyRules {
  using Derive = void (*)(const Vector& constants, const Vector& parameters, Vector& derived);
  using NoisePrecision = double (*)(const Vector& parameters);
  using Draw = void (*)(const Given& given, Random& random, Vector& parameters);
  using Estimate = void (*)(const Given& given, const Uncertainty& uncertainty, Vector& parameters);

  int (*responses)(int outputs, const Vector& constants);  // the columns of targets
  int (*parameter_count)(int outputs, const Vector& constants);
  // What the kernels need of the parameters, worked out once for all rows. May be null.
  Derive derive;
  // The part of the rows' log-likelihood that depends on the parameters but is not in the error.
  double (*log_normaliser)(const Data& data, const Vector& parameters);
  // The error's typical curvature in one output, to within a factor that the parameters do not
  // affect. Step sizes follow it.
  double (*information)(const Data& data, const Vector& parameters, int output);
  // The precision of the noise as a whole, where a narrow part of it sets the information. May be
  // null.
  NoisePrecision noise_precision;
  // What the error includes besides the likelihood, given rows x outputs.
  double (*output_penalty)(const Data& data, const Vector& constants, const Vector& outputs);
  // Null, unless the family has something better than the forms in inference/family_parameters.h.
  Draw draw;
  Estimate estimate;
  // Whether the error is quadratic in the outputs, and whether it depends only on their
  // differences.
  bool quadratic;
  bool relative;
  // Whether it is made of logistic functions, so that its curvature is bounded however unsure they
  // are.
  bool logistic;
};

// The base of every family's struct: the rules of a family with no parameters.
struct Family {
  static int responses(const int outputs, const Vector& /*constants*/) { return outputs; }
  static int parameter_count(int /*outputs*/, const Vector& /*constants*/) { return 0; }
  static constexpr FamilyRules::Derive derive = nullptr;
  static double log_normaliser(const Data& /*data*/, const Vector& /*parameters*/) { return 0; }
  static double information(const Data& /*data*/, const Vector& /*parameters*/, int /*output*/) {
    return 1;
  }
  static constexpr FamilyRules::NoisePrecision noise_precision = nullptr;
  static double output_penalty(const Data& /*data*/, const Vector& /*constants*/,
                               const Vector& /*outputs*/) {
    return 0;
  }
  static constexpr FamilyRules::Draw draw = nullptr;
  static constexpr FamilyRules::Estimate estimate = nullptr;
  static constexpr bool kSeparable = false;  // whether the error is a sum over single outputs
  static constexpr bool kQuadratic = false;
  static constexpr bool kRelative = false;
  static constexpr bool kLogistic = false;
};

// Before a family's name, this names the family of model/families/averaged.h.
constexpr const char* kAveraged = "averaged ";

FamilyRules family_rules(const std::string& family);

}  // namespace bayesmlp
