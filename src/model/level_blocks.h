// The parameters of one wide factor or grouping. A row touches only those of its own level, so
// their part of the outer-product Hessian has a small block for each level, and is otherwise zero.
#pragma once

#include "model/problem.h"

namespace bayesmlp {

struct LevelBlocks {
  int width = 0;             // each level's parameters
  std::vector<int> indices;  // width x levels: their places among the weights
  // Of x: a factor's first indicator, or the column that numbers a term's levels.
  int column = 0;
  bool is_factor = false;

  bool any() const { return width > 0; }
  int size() const { return static_cast<int>(indices.size()); }
  int levels() const { return any() ? size() / width : 0; }

  // The places of all other weights.
  std::vector<int> shared(int weights) const;
};

// Those with the most parameters, if there are any. A factor's columns must be zero at other
// levels.
LevelBlocks find_level_blocks(const Problem& problem);

// The Jacobian of a block of rows, without its zeros.
class LevelJacobian {
 public:
  // A row's derivative by parameter c of this level is `value` times by_level(row, c).
  struct Entry {
    int row;
    int level;
    double value;
  };

  LevelJacobian(const Problem& problem, const LevelBlocks& blocks, int first_row, int rows);

  // As CurvatureEngine::jacobian().
  void find(CurvatureEngine& engine, const Vector& weights, const View& seeds);

  ConstView by_shared() const { return ConstView(values_).block(0, 0, values_.rows(), shared_); }
  double by_level(const Entry& entry, const int c) const {
    return entry.value * values_(entry.row, level_columns_[c]);
  }
  // Training rows have one each at most. Others may lie between a factor's levels.
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  const int shared_;
  std::vector<int> places_;  // each weight's column in `values_`, or -1
  std::vector<int> level_columns_;
  std::vector<Entry> entries_;
  Matrix values_;
};

}  // namespace bayesmlp
