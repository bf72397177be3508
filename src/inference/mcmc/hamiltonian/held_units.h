// Moves some of a hidden layer's units while the others make up for them.
//
// A network's posterior is a thin ridge: most changes to a unit spoil the fit, which keeps steps
// short. So a move holds most units' incoming weights, which makes those units fixed features F,
// and lets their outgoing weights c follow the free units' outputs g by ridge regression:
//
//   c = L'^-1 (u - L^-1 F' W g),   L L' = F' W F + P,
//
// with W about the error's curvature by row, and P about the prior's precisions. The sampler moves
// u in place of c. For any F, W and P that the move does not change, this is a shear, with a
// constant Jacobian, so the chain is exact. The free units then feel only the misfit that the
// features cannot absorb, and u is about standard normal.
#pragma once

#include <array>

#include "model/problem.h"
#include "platform/random.h"

namespace bayesmlp {

// The error's curvature in output k at row i, over the family's typical information, is about
// rows[i] x outputs[k]. `rows` includes the case weights.
struct RowWeights {
  Vector rows;
  Vector outputs;
};

RowWeights measure_row_weights(const Problem& problem, const Vector& weights,
                               const Likelihood& likelihood);

class HeldUnits {
 public:
  HeldUnits(const Problem& problem, int count);

  // Frees the units whose turn it is.
  void choose(Random& random);

  // What lasts from move to move.
  void keep(Archive& archive);

  // Indices of weights: those that the free network has, less its output biases, then the
  // terms'; c; and the held units' incoming weights.
  const std::vector<int>& free() const { return free_; }
  const std::vector<int>& following() const { return following_; }
  const std::vector<int>& fixed() const { return fixed_; }

  // `precisions` is P.
  void hold(const Vector& weights, const Vector& precisions, const RowWeights& row_weights,
            const Likelihood& likelihood, Precision precision);

  // Changes the precision that hold() chose.
  void use(Precision precision);
  void set_inputs(const double* x) { inputs_ = x; }

  // Comes before each of the next three.
  void forward(const double* free_weights);
  void find_position(const Vector& coefficients, double* u) const;
  void find_coefficients(const double* u, Vector& coefficients) const;

  // Of the error plus the prior's energy for c, whose derivatives are `pulls`.
  void gradient(const Vector& coefficients, const Vector& pulls, const Likelihood& likelihood,
                double* by_free, double* by_u, Vector* by_derived);

 private:
  const Problem& problem_;
  const int count_;
  const int always_free_;  // monotone units, whose outgoing weights have signs and so cannot follow
  const int width_;        // of F
  const Architecture network_;  // the free one
  std::array<std::unique_ptr<SplitEngine>, 2> engines_;
  SplitEngine* engine_ = nullptr;
  const double* inputs_ = nullptr;
  std::vector<int> queue_;  // of units
  std::vector<int> free_;
  std::vector<int> following_;
  std::vector<int> fixed_;
  Vector held_weights_;
  Vector row_weights_;
  Vector informations_;          // by output: W over the rows' weights
  std::vector<Matrix> factors_;  // by output: L
  Vector weights_;               // the free network's
  Vector derivatives_;
  Vector shifts_;  // L^-1 F' W g
  Vector absorbed_;
};

}  // namespace bayesmlp
