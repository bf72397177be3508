// The training rows of one cross-validation fold, standardised by their own centres and scales.
#pragma once

#include "model/problem.h"

namespace bayesmlp {

// As standardise() in R: a column with a positive width is compressed first.
struct Scaling {
  Vector centers;
  Vector scales;
  Vector origins;
  Vector widths;  // may be empty

  double apply(const std::size_t j, const double value) const {
    const bool compressed = !widths.empty() && widths[j] > 0;
    return ((compressed ? std::asinh((value - origins[j]) / widths[j]) : value) - centers[j]) /
           scales[j];
  }
};

struct Fold {
  std::vector<int> rows;
  Vector weights;  // of those rows
  Scaling x;       // with the terms' columns
  Scaling targets;
  Vector fills;  // the standardised values of those rows' missing inputs, column by column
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
                     fold.weights.data(),
                     data.terms};
    auto fill = fold.fills.begin();
    for (double& value : x_) {
      if (std::isnan(value) && fill != fold.fills.end()) value = *fill++;
    }
    problem_.data.factors =
        find_factors(x_.data(), problem_.data.rows, whole.architecture.inputs());
  }
  FoldProblem(const FoldProblem&) = delete;
  FoldProblem& operator=(const FoldProblem&) = delete;

  const Problem& problem() const { return problem_; }

 private:
  const double* copy(const double* const from, const std::ptrdiff_t stride, const Scaling& scaling,
                     Vector& to) const {
    if (from == nullptr) return nullptr;
    to.reserve(scaling.scales.size() * rows_.size());
    for (std::size_t j = 0; j < scaling.scales.size(); ++j) {
      for (const int row : rows_) {
        to.push_back(scaling.apply(j, from[j * stride + row]));
      }
    }
    return to.data();
  }

  Problem problem_;
  const std::vector<int>& rows_;
  Vector x_;
  Vector targets_;
};

}  // namespace bayesmlp
