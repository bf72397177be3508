#include "inference/laplace/fields.h"

#include <algorithm>
#include <cmath>

#include "inference/laplace/local_problem.h"
#include "inference/laplace/tuning.h"
#include "platform/tasks.h"

namespace bayesmlp {

using namespace laplace;

namespace {

// The posterior of one field's scales around a mode. The weights are integrated out too, as in
// restricted maximum likelihood, by way of a few `shifts` from their own posterior.
class ScalePosterior {
 public:
  ScalePosterior(const Problem& problem, const Mode& mode, const int k, const ConstView& shifts)
      : local_(problem, mode),
        likelihood_(mode.likelihood),
        field_(mode.fields[k]),
        engine_(local_.problem().engine()),
        outputs_(local_.problem().outputs(mode.weights)),
        changes_(output_shifts(local_.problem(), mode.weights, shifts)) {
    const auto at = [&](const int sd, const int range) {
      return log_density(field_at(sd * kScaleNudge, range * kScaleNudge)) / kScaleNudge;
    };
    const double middle = at(0, 0);
    const double ups[] = {at(1, 0), at(0, 1)};
    const double downs[] = {at(-1, 0), at(0, -1)};
    double curvatures[2];
    for (int j = 0; j < 2; ++j) {
      slopes_[j] = (ups[j] - downs[j]) / 2;
      curvatures[j] = (2 * middle - ups[j] - downs[j]) / kScaleNudge;
      roots_[j] = std::sqrt(std::max(curvatures[j], kLeastScaleInformation));
    }
    const double both = (2 * middle - at(1, 1) - at(-1, -1)) / kScaleNudge;
    const double cross = (both - curvatures[0] - curvatures[1]) / 2 / roots_[0] / roots_[1];
    // With no curvature along a ridge, a step along it would have no end.
    const double most = std::max(0.0, 1 - kLeastScaleInformation / roots_[0] / roots_[1]);
    overlap_ = std::clamp(cross, -most, most);
  }

  // The field at its mode once these are added to the scales.
  Field field_at(const double sd, const double range) const {
    Field field = field_;
    field.approximate({field.scales().sd + sd, field.scales().range + range}, field.curvatures());
    field.values = field.centre(*engine_, likelihood_, field_.values, outputs_, outputs_);
    return field;
  }

  Field newton_step() const {
    const double by_sd = slopes_[0] / roots_[0];
    const double by_range = slopes_[1] / roots_[1];
    const double sd = (by_sd - overlap_ * by_range) / (1 - overlap_ * overlap_) / roots_[0];
    const double range = (by_range - overlap_ * by_sd) / (1 - overlap_ * overlap_) / roots_[1];
    const double length = std::max(1.0, std::hypot(sd, range) / kLongestScaleStep);
    return field_at(sd / length, range / length);
  }

  Field draw(Random& random) const {
    const double range = random.normal() / std::sqrt(1 - overlap_ * overlap_);
    return field_at((random.normal() - overlap_ * range) / roots_[0], range / roots_[1]);
  }

  Vector change(const int shift) const {
    return {changes_.column(shift), changes_.column(shift + 1)};
  }

 private:
  double log_density(const Field& field) const {
    Vector outputs = outputs_;
    field.add(-1, field_.values, outputs);
    field.add(1, field.values, outputs);
    double total = field.log_weight() - field.potential(*engine_, likelihood_, outputs);
    const int probes = std::min(kScaleProbes, changes_.columns());
    for (int j = 0; j < probes; ++j) total -= field.cost_of(change(j)) / probes;
    return total;
  }

  const LocalProblem local_;
  const Likelihood& likelihood_;
  const Field field_;
  const std::unique_ptr<Engine> engine_;
  const Vector outputs_;
  const Matrix changes_;
  // The gradient; and the curvature, as the roots of its diagonal and a correlation.
  double slopes_[2];
  double roots_[2];
  double overlap_;
};

// Returns by how much the potential fell.
double step_field(Engine& engine, const Likelihood& likelihood, Field& field, Vector& outputs) {
  const double before = field.potential(engine, likelihood, outputs);
  Vector step = field.centre(engine, likelihood, field.values, outputs, outputs);
  add_scaled(-1, field.values, step);
  // Each length but the first takes back half of what is left.
  for (int halvings = 0; halvings < kMostFieldHalvings; ++halvings) {
    const double length = halvings == 0 ? 1 : -std::ldexp(1, -halvings);
    add_scaled(length, step, field.values);
    field.add(length, step, outputs);
    const double gain = before - field.potential(engine, likelihood, outputs);
    if (gain >= 0) return gain;
  }
  return 0;
}

}  // namespace

void settle_fields(const Problem& problem, Mode& mode) {
  if (problem.field == nullptr) return;
  for (int k = static_cast<int>(mode.fields.size()); k < problem.field->outputs; ++k) {
    mode.fields.emplace_back(*problem.field, k);
  }
  double gain = kSettledFields;
  for (int round = 0; round < kMostFieldRounds && gain >= kSettledFields; ++round) {
    const LocalProblem local(problem, mode);
    const Matrix information = output_information(local.at(mode));
    const auto engine = local.problem().engine();
    Vector outputs = local.problem().outputs(mode.weights);
    gain = 0;
    for (int k = 0; k < problem.field->outputs; ++k) {
      Field& field = mode.fields[k];
      field.approximate(field.scales(), {information.column(k), information.column(k + 1)});
      gain += step_field(*engine, mode.likelihood, field, outputs);
    }
  }
}

double re_estimate_fields(const Problem& problem, const Covariance& covariance, Mode& mode) {
  double largest = 0;
  for (std::size_t k = 0; k < mode.fields.size(); ++k) {
    // The same numbers in every round, or the estimates would not settle.
    Random random(0, 0);
    const FieldScales before = mode.fields[k].scales();
    mode.fields[k] =
        ScalePosterior(problem, mode, static_cast<int>(k), covariance.draws(kScaleProbes, random))
            .newton_step();
    const FieldScales& after = mode.fields[k].scales();
    largest =
        std::max({largest, std::abs(after.sd - before.sd), std::abs(after.range - before.range)});
  }
  return largest;
}

double fields_log_weight(const Mode& mode) {
  double total = 0;
  for (const Field& field : mode.fields) total += field.log_weight();
  return total;
}

Vector draw_fields(const Problem& problem, const Mode& mode, const ConstView& shifts,
                   Random& random) {
  std::vector<Vector> each(shifts.columns);
  for (int k = 0; k < problem.field->outputs; ++k) {
    const ScalePosterior posterior(problem, mode, k, shifts);
    Field middle = mode.fields[k];
    Vector noise(middle.values.size());
    for (int j = 0; j < shifts.columns; ++j) {
      check_cancelled();
      if (j % kDrawsOfEachScale == 0) middle = posterior.draw(random);
      // Draws come in opposite pairs, so that their mean is the mode.
      for (double& own : noise) own = j % 2 == 0 ? random.normal() : -own;
      const Vector values = middle.values;
      add_scaled(1, middle.spread(noise), middle.values);
      add_scaled(1, middle.following(posterior.change(j)), middle.values);
      middle.record(each[j]);
      middle.values = values;
    }
  }
  Vector draws;
  for (const Vector& own : each) draws.insert(draws.end(), own.begin(), own.end());
  return draws;
}

}  // namespace bayesmlp
