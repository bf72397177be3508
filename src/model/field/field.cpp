#include "model/field/field.h"

#include <algorithm>
#include <cmath>

#include "platform/linear_algebra.h"

namespace bayesmlp {

Field::Field(const FieldShape& shape, const int output)
    : values(shape.places.count()),
      shape_(&shape),
      output_(output),
      first_(output * shape.place_of.size()),
      scales_(shape.start) {}

void Field::approximate(const FieldScales& scales, Vector curvatures) {
  if (prior_.empty() || scales.range != scales_.range) {
    prior_ = places().prior_root(std::exp(scales.range));
  }
  scales_ = scales;
  curvatures_ = std::move(curvatures);
  place_curvatures_.assign(values.size(), 0);
  for (std::size_t row = 0; row < curvatures_.size(); ++row) {
    place_curvatures_[shape_->place_of[row]] += curvatures_[row];
  }
  posterior_ = places().posterior_root(prior_, std::exp(scales.sd), place_curvatures_);
}

Vector Field::innovations(const Vector& x) const {
  Vector result(x.size());
  add_scaled(std::exp(-scales_.sd), places().times(prior_, x), result);
  return result;
}

double Field::energy(const Vector& at, Vector* const pulls) const {
  const Vector own = innovations(at);
  if (pulls != nullptr) {
    add_scaled(std::exp(-scales_.sd), places().transposed_times(prior_, own), *pulls);
  }
  return dot(own, own) / 2;
}

double Field::log_weight() const {
  const double roughness = -shape_->range_power * scales_.range;
  return places().log_determinant(prior_) - places().log_determinant(posterior_) +
         (1.0 - places().count()) * scales_.sd - shape_->sd_rate * std::exp(scales_.sd) +
         roughness - shape_->range_rate * std::exp(roughness);
}

Vector Field::place_sums(const Vector& outputs) const {
  Vector sums(values.size());
  for (std::size_t row = 0; row < shape_->place_of.size(); ++row) {
    sums[shape_->place_of[row]] += outputs[first_ + row];
  }
  return sums;
}

void Field::add(const double factor, const Vector& by_place, Vector& outputs) const {
  for (std::size_t row = 0; row < shape_->place_of.size(); ++row) {
    outputs[first_ + row] += factor * by_place[shape_->place_of[row]];
  }
}

Vector Field::following(const Vector& change) const {
  Vector pulls(change.size());
  add_products(-1, curvatures_.data(), &change[first_], &pulls[first_], curvatures_.size());
  return solve(place_sums(pulls));
}

double Field::potential(Engine& engine, const Likelihood& likelihood, const Vector& outputs,
                        Vector* const gradient) const {
  if (gradient == nullptr) return engine.error_of(outputs.data(), likelihood) + energy(values);
  Vector deltas(outputs.size());
  const double error = engine.error_of(outputs.data(), likelihood, deltas.data());
  *gradient = place_sums(deltas);
  return error + energy(values, gradient);
}

Vector Field::centre(Engine& engine, const Likelihood& likelihood, const Vector& reference,
                     const Vector& usual, const Vector& current) const {
  Vector outputs = current;
  std::copy_n(&usual[first_], curvatures_.size(), &outputs[first_]);
  Vector deltas(outputs.size());
  engine.error_of(outputs.data(), likelihood, deltas.data());
  add_scaled(-1, current, outputs);
  add_products(-1, curvatures_.data(), &outputs[first_], &deltas[first_], curvatures_.size());
  Vector gradient = place_sums(deltas);
  energy(reference, &gradient);
  Vector result = reference;
  add_scaled(-1, solve(gradient), result);
  return result;
}

double Field::remaining_share() const {
  double remaining = 0;
  double total = 0;
  for (int place = 0; place < places().count(); ++place) {
    const double sd = std::exp(scales_.sd) / places().diagonal(prior_, place);
    remaining += place_curvatures_[place] / (1 + place_curvatures_[place] * sd * sd);
    total += place_curvatures_[place];
  }
  return total > 0 ? remaining / total : 1;
}

double Field::cost_of(Vector change) const {
  const Vector shift = following(change);
  add(1, shift, change);
  double total = energy(shift);
  for (std::size_t row = 0; row < curvatures_.size(); ++row) {
    total += curvatures_[row] * change[first_ + row] * change[first_ + row] / 2;
  }
  return total;
}

// Only the part that comes from earlier places needs the draws.
Vector Field::variances() const {
  constexpr int kDraws = 32;
  Random random(0, 0);
  Vector result(values.size());
  Vector normals(result);
  for (int draw = 0; draw < kDraws; ++draw) {
    for (double& normal : normals) normal = random.normal();
    const Vector drawn = spread(normals);
    for (int place = 0; place < places().count(); ++place) {
      const double sd = 1 / places().diagonal(posterior_, place);
      result[place] += (sd * sd + std::pow(drawn[place] - sd * normals[place], 2)) / kDraws;
    }
  }
  return result;
}

void Field::write(Vector& x, const std::ptrdiff_t stride) const {
  std::transform(shape_->place_of.begin(), shape_->place_of.end(),
                 x.begin() + (shape_->column + output_) * stride,
                 [&](const int place) { return values[place]; });
}

void Field::record(Vector& draws) const {
  draws.insert(draws.end(), {scales_.sd, scales_.range});
  draws.insert(draws.end(), values.begin(), values.end());
}

}  // namespace bayesmlp
