// Lets the fields follow the network, so that it is not held in place by them.
#pragma once

#include "model/field/field.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {

struct Following {
  std::vector<Field> fields;
  // The outputs from which they follow. While it is empty, they stay as they are.
  Vector anchor = {};

  // The fields' values under other `outputs`, to which their change is added.
  std::vector<Vector> follow(Vector& outputs) const {
    Vector change = outputs;
    add_scaled(-1, anchor, change);
    std::vector<Vector> each;
    for (const Field& field : fields) {
      field.add(1, each.emplace_back(field.following(change)), outputs);
      add_scaled(1, field.values, each.back());
    }
    return each;
  }

  // Makes that change last.
  void settle(Vector& outputs) {
    const std::vector<Vector> each = follow(outputs);
    for (std::size_t k = 0; k < fields.size(); ++k) fields[k].values = each[k];
    anchor.clear();
  }
};

// While there is an anchor, its error is that of the outputs which the fields have followed, plus
// their energy. Its values are always those with the fields as they were.
class FollowedEngine final : public Engine {
 public:
  FollowedEngine(std::unique_ptr<Engine> engine, const int layer, const Following& following)
      : engine_(std::move(engine)), layer_(layer), following_(following) {}

  double error_of(const double* const outputs, const Likelihood& likelihood, double* const deltas,
                  Vector* const by_derived) override {
    if (following_.anchor.empty()) {
      return engine_->error_of(outputs, likelihood, deltas, by_derived);
    }
    Vector followed(outputs, outputs + following_.anchor.size());
    const std::vector<Vector> each = following_.follow(followed);
    Vector own(followed.size());
    double total = engine_->error_of(followed.data(), likelihood, own.data(), by_derived);
    for (std::size_t k = 0; k < each.size(); ++k) {
      const Field& field = following_.fields[k];
      Vector pulls = field.place_sums(own);
      total += field.energy(each[k], &pulls);
      field.add(-1, field.solve(pulls), followed = Vector(own.size()));
      const std::size_t rows = field.curvatures().size();
      add_products(1, field.curvatures().data(), &followed[k * rows], &own[k * rows], rows);
    }
    if (deltas != nullptr) std::copy(own.begin(), own.end(), deltas);
    return total;
  }

  double gradient(const double* const weights, const Likelihood& likelihood, double* const gradient,
                  Vector* const by_derived) override {
    Vector outputs(following_.anchor.size());
    if (outputs.empty()) return engine_->gradient(weights, likelihood, gradient, by_derived);
    values(weights, layer_, outputs.data());
    const double total = error_of(outputs.data(), likelihood, outputs.data(), by_derived);
    carry_back(weights, outputs.data(), gradient);
    return total;
  }

  void carry_back(const double* const weights, const double* const deltas,
                  double* const gradient) override {
    engine_->carry_back(weights, deltas, gradient);
  }
  void values(const double* const weights, const int layer, double* const values) override {
    engine_->values(weights, layer, values);
  }
  void set_inputs(const double* const x) override { engine_->set_inputs(x); }
  void reload_rows() override { engine_->reload_rows(); }

 private:
  const std::unique_ptr<Engine> engine_;
  const int layer_;  // that of the outputs
  const Following& following_;
};

}  // namespace bayesmlp
