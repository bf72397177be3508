// A single-precision engine for a few rows at a time, which it takes in a random order.
#pragma once

#include <algorithm>

#include "model/problem.h"

namespace bayesmlp {

class RowBatch {
 public:
  // `x` stands in for the problem's, and is laid out like it.
  RowBatch(const Problem& problem, const double* const x, const int most)
      : whole_(problem.data),
        batch_(whole_),
        run_(1 + most / kFewestRuns),
        x_(static_cast<std::size_t>(most) * problem.columns()),
        targets_(static_cast<std::size_t>(most) * whole_.responses),
        weights_(most, 1) {
    std::vector<bool> is_withheld(whole_.rows);
    for (const int row : problem.withheld) is_withheld[row] = true;
    for (int row = 0; row < whole_.rows; ++row) {
      if (whole_.weight(row) > 0 && !is_withheld[row]) order_.push_back(row);
    }
    for (int start = 0; start < counted(); start += run_) starts_.push_back(start);
    whole_.x = x;
    batch_.stride = most;
    batch_.rows = std::min(most, counted());
    batch_.x = x_.data();
    batch_.targets = targets_.data();
    batch_.weights = weights_.data();
    std::vector<bool> is_dense(problem.columns(), true);
    if (whole_.factors != nullptr) {
      batch_.factors = factors_ = std::make_shared<std::vector<Factor>>(*whole_.factors);
      for (const Factor& factor : *factors_) {
        std::fill_n(is_dense.begin() + factor.first, factor.columns(), false);
      }
    }
    for (int j = 0; j < problem.columns(); ++j) {
      if (is_dense[j]) dense_.push_back(j);
    }
    engine_ =
        make_engine(problem.architecture, problem.likelihood.family, batch_, Precision::kSingle);
  }
  RowBatch(const RowBatch&) = delete;
  RowBatch& operator=(const RowBatch&) = delete;

  // A batch's error times this estimates the whole's.
  double gain() const { return static_cast<double>(counted()) / rows(); }

  // No row comes twice until too few are left for a batch.
  Engine& next(Random& random) {
    const int runs = static_cast<int>(starts_.size());
    if (used_ + (rows() + run_ - 1) / run_ > runs) used_ = 0;
    std::vector<int> chosen(rows());
    for (int i = 0; i < rows(); ++used_) {
      const int place = used_ + static_cast<int>(random.uniform() * (runs - used_));
      std::swap(starts_[used_], starts_[place]);
      for (int k = starts_[used_]; k < starts_[used_] + run_ && i < rows(); ++k, ++i) {
        chosen[i] = order_[k < counted() ? k : k - counted()];
        weights_[i] = whole_.weight(chosen[i]);
      }
    }
    const auto gather = [&](const auto* const from, auto* const to) {
      for (int i = 0; i < rows(); ++i) to[i] = from[chosen[i]];
    };
    for (const int j : dense_) gather(whole_.x + j * whole_.stride, &x_[j * batch_.stride]);
    for (int j = 0; j < whole_.responses; ++j) {
      gather(whole_.targets + j * whole_.stride, &targets_[j * batch_.stride]);
    }
    for (std::size_t f = 0; factors_ != nullptr && f < factors_->size(); ++f) {
      gather((*whole_.factors)[f].level_of.data(), (*factors_)[f].level_of.data());
    }
    engine_->reload_rows();
    return *engine_;
  }

 private:
  int rows() const { return batch_.rows; }
  int counted() const { return static_cast<int>(order_.size()); }

  Data whole_;
  Data batch_;
  // Adjacent rows are quicker to fetch, but may be alike, so a batch has about this many runs of
  // them.
  static constexpr int kFewestRuns = 500;
  const int run_;
  std::vector<int> order_;   // the rows that count
  std::vector<int> starts_;  // of the runs, among those
  int used_ = 0;
  std::vector<int> dense_;  // the columns that belong to no factor
  Vector x_;
  Vector targets_;
  Vector weights_;
  std::shared_ptr<std::vector<Factor>> factors_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace bayesmlp
