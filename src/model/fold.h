// The training rows of one cross-validation fold, standardised by their own centres and scales.
#pragma once

#include "model/problem.h"

namespace bayesmlp {

struct Scaling {
  Vector centers;
  Vector scales;
};

struct Fold {
  std::vector<int> rows;
  Scaling x;
  Scaling targets;
  Scaling offsets;
};

// Owns the rows to which its problem points.
class FoldProblem {
 public:
  FoldProblem(const Problem& whole, const Fold& fold) : problem_(whole), rows_(fold.rows) {
    const Data& data = whole.data;
    problem_.data = {static_cast<int>(rows_.size()),
                     data.responses,
                     static_cast<std::ptrdiff_t>(rows_.size()),
                     copy(data.x, data.stride, fold.x, x_),
                     copy(data.targets, data.stride, fold.targets, targets_),
                     copy(data.offsets, data.stride, fold.offsets, offsets_),
                     copy(data.weights, data.stride, {{0}, {1}}, weights_)};
  }
  FoldProblem(const FoldProblem&) = delete;
  FoldProblem& operator=(const FoldProblem&) = delete;

  const Problem& problem() const { return problem_; }

 private:
  const double* copy(const double* const from, const std::ptrdiff_t stride, const Scaling& scaling,
                     Vector& to) const {
    if (from == nullptr) return nullptr;
    for (std::size_t j = 0; j < scaling.scales.size(); ++j) {
      for (const int row : rows_) {
        to.push_back((from[j * stride + row] - scaling.centers[j]) / scaling.scales[j]);
      }
    }
    return to.data();
  }

  Problem problem_;
  const std::vector<int>& rows_;
  Vector x_;
  Vector targets_;
  Vector offsets_;
  Vector weights_;
};

}  // namespace bayesmlp
