// A Gaussian process that adds to one output. It has a value u at each place, and is no part of the
// weights: the engines see it as an offset.
//
// Its prior has the precision Q. With W for the rows' curvatures, its posterior given the rest has
// about the precision A = Q + W = V' V. So z = V (u - centre) is about standard normal whatever the
// weights, the noise and the process's own scales, and these are all moved with z held. Any V
// leaves such moves exact. For Gaussian noise and an exact V, they integrate the process out.
#pragma once

#include "model/engine.h"
#include "model/field/places.h"

namespace bayesmlp {

// The logarithms of a field's standard deviation and of its range.
struct FieldScales {
  double sd;
  double range;
};

// What the fields of a problem's first `outputs` share. Their priors are the penalised-complexity
// ones of Fuglstad, Simpson, Lindgren and Rue (2019), under which both the standard deviation and
// range^-power are exponential.
struct FieldShape {
  Places places;
  std::vector<int> place_of;  // each row
  int outputs;
  int column;  // of x: the first output's offset
  double sd_rate;
  double range_rate;
  double range_power;
  FieldScales start;
};

class Field {
 public:
  Field(const FieldShape& shape, int output);

  // `curvatures` are W, by row.
  void approximate(const FieldScales& scales, Vector curvatures);
  const FieldScales& scales() const { return scales_; }
  const Vector& curvatures() const { return curvatures_; }

  // The negative log prior of values `at`, but for its constant; and its gradient.
  double energy(const Vector& at, Vector* pulls = nullptr) const;
  // The rest of the log density of the scales and of z.
  double log_weight() const;

  // V x, V^-1 x, V'^-1 x and A^-1 x
  Vector standardise(const Vector& x) const { return places().times(posterior_, x); }
  Vector spread(Vector x) const { return places().solve(posterior_, std::move(x)); }
  Vector gather(Vector x) const { return places().transposed_solve(posterior_, std::move(x)); }
  Vector solve(Vector x) const { return spread(gather(std::move(x))); }

  // These take all of the outputs, as rows x outputs, and work on the field's own.
  Vector place_sums(const Vector& outputs) const;
  void add(double factor, const Vector& by_place, Vector& outputs) const;
  // How the values follow a `change` in the rest of the outputs, if z is held.
  Vector following(const Vector& change) const;

  // The error of the `outputs`, which include the values, plus their energy; and its gradient.
  double potential(Engine& engine, const Likelihood& likelihood, const Vector& outputs,
                   Vector* gradient = nullptr) const;
  // A Newton step from `reference` values, under which the outputs were `usual` and would now be
  // `current`.
  Vector centre(Engine& engine, const Likelihood& likelihood, const Vector& reference,
                const Vector& usual, const Vector& current) const;

  // Roughly, the share of the rows' curvature that is left once the values follow.
  double remaining_share() const;
  // The quadratic rise in the potential from a `change`, which the values follow.
  double cost_of(Vector change) const;
  // L x over the standard deviation, which the prior makes standard normal.
  Vector innovations(const Vector& x) const;
  // The diagonal of A^-1, from a few draws.
  Vector variances() const;

  // Writes the offset into a copy of the problem's `x`, whose columns are `stride` apart.
  void write(Vector& x, std::ptrdiff_t stride) const;
  // Appends the scales and then the values.
  void record(Vector& draws) const;

  Vector values;

 private:
  const Places& places() const { return shape_->places; }

  const FieldShape* shape_;
  int output_;
  std::size_t first_;  // of its rows, among all of the outputs
  FieldScales scales_;
  Vector curvatures_;
  Vector place_curvatures_;
  Places::Root prior_;
  Places::Root posterior_;
};

}  // namespace bayesmlp
