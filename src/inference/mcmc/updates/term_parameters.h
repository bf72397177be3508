// Steps for the terms' parameters, in directions that Hamiltonian moves travel slowly.
#pragma once

#include <cmath>

#include "inference/mcmc/tuning.h"
#include "inference/mcmc/updates/update.h"
#include "inference/slice.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {

// The likelihood is flat along each of the problem's shifts, so the prior alone decides these
// draws.
class Shifts final : public Update {
 public:
  using Update::Update;

  void apply(double /*stage*/) override {
    Parameters& parameters = state_.parameters;
    for (const auto& [indices, amounts] : state_.problem.shifts) {
      double precision = 0;
      double pull = 0;
      for (std::size_t j = 0; j < indices.size(); ++j) {
        const int block = state_.problem.prior.block[indices[j]];
        const double weighted = amounts[j] * parameters.scales.precisions[block];
        precision += weighted * amounts[j];
        pull += weighted * parameters.weights[indices[j]];
      }
      const double distance = state_.random.normal() / std::sqrt(precision) - pull / precision;
      for (std::size_t j = 0; j < indices.size(); ++j) {
        parameters.weights[indices[j]] += distance * amounts[j];
      }
    }
  }
};

// Draws each learned scale of the terms with its parameters in units of it, which frees a scale
// that is near zero (Yu and Meng 2011).
class TermScales final : public Update {
 public:
  using Update::Update;

  void apply(const double stage) override {
    if (problem_.data.terms->size() == 0 || stage <= sampling::kScalesMoveFrom) return;
    // The terms' blocks are the prior's last.
    for (int b = prior_.block[first_]; b <= prior_.block.back(); ++b) {
      if (prior_.shapes[b] > 0) draw(b);
    }
  }

 private:
  void draw(const int block) {
    Parameters& parameters = state_.parameters;
    Vector own(problem_.data.terms->size());
    for (std::size_t j = 0; j < own.size(); ++j) {
      if (prior_.block[first_ + j] == block) own[j] = parameters.weights[first_ + j];
    }
    Matrix added(problem_.data.rows, problem_.architecture.outputs());
    problem_.data.terms->add_by_parameters(problem_.data.term_view(), own.data(), added.view());

    const Vector before = state_.outputs;
    const double start = std::log(parameters.scales.precisions[block]);
    double position = start;
    const auto growth = [&] { return std::expm1((start - position) / 2); };
    const auto log_density = [&](const double log_precision) {
      position = log_precision;
      state_.outputs = before;
      add_scaled(growth(), added.values(), state_.outputs);
      return prior_.shapes[block] * position -
             parameters.scales.rates[prior_.pool[block]] * std::exp(position) -
             state_.engine->error_of(state_.outputs.data(), parameters.likelihood);
    };
    slice_sample(log_density, start, state_.random);
    parameters.scales.precisions[block] = std::exp(position);
    add_scaled(growth(), own.data(), &parameters.weights[first_], own.size());
  }

  const Problem& problem_ = state_.problem;
  const Prior& prior_ = problem_.prior;
  const int first_ = problem_.architecture.size();
};

}  // namespace bayesmlp
