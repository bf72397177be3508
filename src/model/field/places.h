// Vecchia's (1988) approximation of a Gaussian process with an exponential kernel. The places are
// in a fixed order, and each one's value depends only on a few earlier neighbours'. The precision
// matrix is then L' L for a sparse lower triangle L.
#pragma once

#include "model/architecture.h"
#include "platform/matrix.h"

namespace bayesmlp {

class Places {
 public:
  // A sparse lower triangle's values. Each row has those of the neighbours, and then its own.
  using Root = Vector;

  // `coordinates` has a column for each place. Distances are Euclidean unless they are `manhattan`.
  Places(const ConstView& coordinates, std::vector<std::vector<int>> neighbours, bool manhattan);

  int count() const { return static_cast<int>(starts_.size()) - 1; }
  bool is_series() const { return columns_.size() < 2 * starts_.size(); }

  // L, for a variance of one.
  Root prior_root(double range) const;
  // V, such that V' V is about L' L / sd^2 + diag(curvatures). It is exact for a series.
  Root posterior_root(const Root& prior, double sd, const Vector& curvatures) const;

  Vector times(const Root& root, const Vector& x) const;
  Vector transposed_times(const Root& root, const Vector& x) const;
  Vector solve(const Root& root, Vector x) const;
  Vector transposed_solve(const Root& root, Vector x) const;

  double diagonal(const Root& root, const int place) const { return root[starts_[place + 1] - 1]; }
  double log_determinant(const Root& root) const;

 private:
  auto matrix(const Root& root) const;

  std::vector<int> starts_{0};
  std::vector<int> columns_;
  // For each place, and each pair among its neighbours and itself: their distance, and where a
  // root has their entry, or -1.
  Vector distances_;
  std::vector<int> slots_;
};

}  // namespace bayesmlp
