#include "inference/optimisation/optimiser.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "inference/optimisation/line_search.h"
#include "inference/optimisation/tuning.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {

using namespace optimising;

namespace {

void scale(const double factor, Vector& vector) {
  for (double& value : vector) value *= factor;
}

// Limited-memory BFGS, by the two-loop recursion (Nocedal and Wright 2006, section 7.2).
class Lbfgs {
 public:
  static constexpr double kFlatness = 0.9;

  bool has_memory() const { return count_ > 0; }
  void forget() { count_ = 0; }

  // Writes a descent direction and returns the step to try along it.
  double propose(Objective& objective, const Vector& gradient, Vector& direction) {
    direction = gradient;
    for (int age = 0; age < count_; ++age) {
      Pair& pair = recent(age);
      pair.coefficient = dot(pair.move, direction) / pair.curvature;
      add_scaled(-pair.coefficient, pair.change, direction);
    }
    objective.precondition(direction);
    scale(has_memory() ? -scale_ : -1, direction);
    for (int age = count_ - 1; age >= 0; --age) {
      const Pair& pair = recent(age);
      add_scaled(-pair.coefficient - dot(pair.change, direction) / pair.curvature, pair.move,
                 direction);
    }
    return 1;
  }

  void learn(Objective& objective, const Iterate& start, const Iterate& end, double /*step*/) {
    Pair& pair = recent(-1);
    pair.move = end.x;
    add_scaled(-1, start.x, pair.move);
    pair.change = end.gradient;
    add_scaled(-1, start.gradient, pair.change);
    pair.curvature = dot(pair.move, pair.change);
    if (!(pair.curvature > 0)) return;
    scaled_change_ = pair.change;
    objective.precondition(scaled_change_);
    scale_ = pair.curvature / dot(pair.change, scaled_change_);
    newest_ = (newest_ + 1) % kSlots;
    count_ = std::min(count_ + 1, kSlots - 1);
  }

 private:
  struct Pair {
    Vector move;
    Vector change;  // of the gradient
    double curvature = 0;
    double coefficient = 0;
  };

  Pair& recent(const int age) { return pairs_[(newest_ - age + kSlots) % kSlots]; }

  // One slot is always free, for a pair that may yet be discarded.
  static constexpr int kSlots = kRememberedPairs + 1;
  std::array<Pair, kSlots> pairs_;
  Vector scaled_change_;
  double scale_ = 1;
  int newest_ = 0;
  int count_ = 0;
};

// Polak-Ribiere directions, which restart by themselves when progress stalls.
class ConjugateGradients {
 public:
  static constexpr double kFlatness = 0.1;

  bool has_memory() const { return fall_ < 0; }
  void forget() { fall_ = 0; }

  double propose(Objective& objective, const Vector& gradient, Vector& direction) {
    scaled_ = gradient;
    objective.precondition(scaled_);
    const double square = dot(gradient, scaled_);
    if (has_memory()) {
      scale(std::max(0.0, (square - dot(previous_, scaled_)) / square_), direction);
    } else {
      direction.assign(gradient.size(), 0);
    }
    add_scaled(-1, scaled_, direction);
    previous_ = gradient;
    square_ = square;
    slope_ = dot(gradient, direction);
    // Expect the same first-order fall as last time.
    return has_memory() ? fall_ / slope_ : 1;
  }

  void learn(Objective& /*objective*/, const Iterate& /*start*/, const Iterate& /*end*/,
             const double step) {
    fall_ = step * slope_;
  }

 private:
  Vector scaled_;
  Vector previous_;
  double square_ = 0;
  double slope_ = 0;
  double fall_ = 0;
};

template <class Directions>
Minimum descend(Directions directions, Objective& objective, const Search& search, Vector& x) {
  Iterate here{x, Vector(x.size())};
  here.value = objective.evaluate(here.x, here.gradient);
  if (!std::isfinite(here.value + dot(here.gradient, here.gradient))) {
    return {here.value, 0, Status::kFailed};
  }
  Iterate next = here;
  Vector direction;
  double checkpoint = here.value;
  Minimum result{0, 0, Status::kIterationLimit};
  while (result.iterations < search.iterations) {
    double step = directions.propose(objective, here.gradient, direction);
    if (!directions.has_memory()) step = std::min(step, 1 / std::sqrt(dot(direction, direction)));
    step = dot(here.gradient, direction) < 0
               ? line_search(objective, here, direction, step, Directions::kFlatness, next)
               : 0;
    if (step == 0) {
      // If even the gradient leads no lower, this is the minimum, as far as rounding can tell.
      if (!directions.has_memory()) {
        result.status = Status::kConverged;
        break;
      }
      directions.forget();
      continue;
    }
    directions.learn(objective, here, next, step);
    std::swap(here, next);
    if (++result.iterations % kIterationsPerCheck != 0) continue;
    if (checkpoint - here.value <= search.tolerance * std::abs(here.value)) {
      result.status = Status::kConverged;
      break;
    }
    checkpoint = here.value;
  }
  x = here.x;
  result.value = here.value;
  return result;
}

}  // namespace

Minimum minimise(Objective& objective, const Search& search, Vector& x) {
  return search.optimiser == Optimiser::kLbfgs
             ? descend(Lbfgs(), objective, search, x)
             : descend(ConjugateGradients(), objective, search, x);
}

}  // namespace bayesmlp
