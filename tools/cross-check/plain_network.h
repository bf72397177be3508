// A slow, obvious network and its error, with no vector types.
#pragma once

#include <algorithm>
#include <cmath>

#include "model/problem.h"

namespace bayesmlp::plain {

inline double activate(const std::string& name, const double a) {
  if (name == "tanh") return std::tanh(a);
  if (name == "logistic") return 1 / (1 + std::exp(-a));
  if (name == "softplus") return std::log1p(std::exp(a));
  return name == "relu" ? std::max(a, 0.0) : a;
}

inline Vector outputs(const Problem& problem, const Vector& weights, const int row) {
  const Architecture& network = problem.architecture;
  Vector x(network.inputs());
  for (int j = 0; j < network.inputs(); ++j) x[j] = problem.data.x[j * problem.data.stride + row];
  Vector below = x;
  auto weight = weights.begin();
  for (const Layer& layer : network.layers()) {
    below.insert(below.end(), x.begin(), x.begin() + layer.skips);
    Vector units(layer.units);
    for (double& unit : units) {
      unit = *weight++;
      for (const double source : below) unit += *weight++ * source;
      if (&layer != &network.layers().back()) unit = activate(network.activation(), unit);
    }
    below = units;
  }
  return below;
}

// Up to a constant, with all of a family's parameters at one.
inline double row_error(const std::string& family, const Vector& o, const Vector& y) {
  if (family == "heteroscedastic") {
    const double variance = std::exp(2 * o[1]) + 0.003 * 0.003;
    return (std::pow(y[0] - o[0], 2) / variance + std::log(variance)) / 2;
  }
  if (family == "zero_inflated") {
    const double plain = std::exp(y[0] * o[0]) / std::pow(1 + std::exp(o[0]), y[0] + 1);
    return std::log1p(std::exp(o[1])) - std::log(plain + (y[0] == 0 ? std::exp(o[1]) : 0));
  }
  double exponentials = 0;
  for (const double output : o) exponentials += std::exp(output);
  double total = 0;
  for (std::size_t k = 0; k < o.size(); ++k) {
    const double square = std::pow(y[k] - o[k], 2);
    const double softplus = std::log1p(std::exp(o[k]));
    if (family == "gaussian") total += square / 2;
    if (family == "student") total += std::log1p(square);
    if (family == "multilabel") total += softplus - y[k] * o[k];
    if (family == "categorical") total += y[k] * (std::log(exponentials) - o[k]);
    if (family == "poisson") total += std::exp(o[k]) - y[k] * o[k];
    if (family == "negative_binomial") total += (y[k] + 1) * softplus - y[k] * o[k];
    if (family == "tweedie") total += 2 * (std::exp(o[k] / 2) + y[k] * std::exp(-o[k] / 2));
    if (family == "gamma") total += o[k] + y[k] * std::exp(-o[k]);
  }
  return total;
}

inline double error(const Problem& problem, const Vector& weights) {
  const Data& data = problem.data;
  double total = 0;
  Vector y(data.responses);
  for (int row = 0; row < data.rows; ++row) {
    for (int k = 0; k < data.responses; ++k) y[k] = data.targets[k * data.stride + row];
    total += row_error(problem.likelihood.family, outputs(problem, weights, row), y);
  }
  return total;
}

}  // namespace bayesmlp::plain
