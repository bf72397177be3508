#include "inference/mcmc/chain.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "inference/mcmc/hamiltonian/scaled_geometry.h"
#include "inference/mcmc/updates/descent.h"
#include "inference/mcmc/updates/family_draws.h"
#include "inference/mcmc/updates/field_draws.h"
#include "inference/mcmc/updates/imputations.h"
#include "inference/mcmc/updates/prior_scales.h"
#include "inference/mcmc/updates/term_parameters.h"

namespace bayesmlp {
namespace {

// The registry of updates, in the order in which they run.
std::vector<std::unique_ptr<Update>> updates_for(ChainState& state, const MovePlan& plan) {
  std::vector<std::unique_ptr<Update>> updates;
  updates.push_back(std::make_unique<Shifts>(state));
  updates.push_back(std::make_unique<PriorScales>(state));
  updates.push_back(std::make_unique<TermScales>(state));
  if (state.problem.missing_inputs.count > 0) {
    updates.push_back(std::make_unique<Imputations>(state));
  }
  // Each of these draws takes several passes over the rows, so short moves do not get one each.
  const double family_share = plan.rotated ? sampling::kManyRowsFamilyShare : 2 * plan.pace;
  const double waiter_draws = plan.rotated ? family_share : sampling::kWaiterDraws;
  updates.push_back(std::make_unique<FamilyDraws>(state, family_share, waiter_draws));
  std::shared_ptr<Metric> metric;
  if (plan.descent > 0) {
    metric = std::make_shared<Metric>(state.problem);
    const int batch = plan.batch(state.problem.data.rows);
    updates.push_back(
        std::make_unique<Descent>(state, metric, plan.descent, batch, plan.handover()));
  }
  std::unique_ptr<Geometry> geometry;
  if (plan.rotated) {
    geometry = std::make_unique<RotatedGeometry>(state, metric);
  } else {
    geometry = std::make_unique<ScaledGeometry>(state);
  }
  const bool has_field = state.problem.field != nullptr;
  if (has_field) updates.push_back(std::make_unique<FieldDraws>(state));
  updates.push_back(std::make_unique<HamiltonianMove>(state, plan, std::move(geometry)));
  if (has_field) updates.push_back(std::make_unique<FieldSettling>(state));
  return updates;
}

}  // namespace

Chain::Chain(const Problem& problem, const MovePlan& plan, Random& random)
    : state_{problem,
             random,
             {Vector(problem.size()), problem.prior.start, problem.likelihood},
             Vector(problem.size(), 1),
             problem.engine(Precision::kDouble, state_.following),
             Vector(static_cast<std::size_t>(problem.data.rows) * problem.architecture.outputs())},
      updates_(updates_for(state_, plan)) {}

void Chain::start(Parameters parameters) {
  state_.parameters = std::move(parameters);
  evaluate();
}

void Chain::evaluate() {
  state_.evaluate(state_.parameters.weights, state_.outputs);
  if (!std::isfinite(log_likelihood())) {
    throw std::runtime_error(
        "The likelihood overflowed at a chain's start. Use standardize = TRUE, and check any "
        "offset and prior scales.");
  }
}

void Chain::draw(const double stage) {
  int sweeps = 1;
  for (const auto& update : updates_) sweeps = std::max(sweeps, update->begin_draw(stage));
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (const auto& update : updates_) update->apply(stage);
  }
}

void Chain::end_warmup() {
  for (const auto& update : updates_) update->end_warmup();
}

double Chain::log_likelihood() const {
  const Likelihood& likelihood = state_.parameters.likelihood;
  const Data& data = state_.problem.data;
  return likelihood.log_normaliser(data) +
         likelihood.rules().output_penalty(data, likelihood.constants, state_.outputs) -
         state_.engine->error_of(state_.outputs.data(), likelihood);
}

void Chain::record(NamedVectors& draws) {
  const auto append = [&](const char* const name, const Vector& values) {
    draws[name].insert(draws[name].end(), values.begin(), values.end());
  };
  append("weights", state_.parameters.weights);
  append("precisions", state_.parameters.scales.precisions);
  append("rates", state_.parameters.scales.rates);
  append("regressions", state_.parameters.scales.regressions);
  append("family_parameters", state_.parameters.likelihood.parameters);
  append("log_likelihood", {log_likelihood()});
  for (const auto& update : updates_) update->record(draws);
}

void Chain::keep(Archive& archive) {
  auto& [weights, scales, likelihood] = state_.parameters;
  archive("weights", weights);
  archive("precisions", scales.precisions);
  archive("rates", scales.rates);
  archive("regressions", scales.regressions);
  archive("family_parameters", likelihood.parameters);
  archive("tempering", likelihood.tempering);
  for (const auto& update : updates_) update->keep(archive);
  if (archive.restores()) evaluate();
}

}  // namespace bayesmlp
