#include "model/field/places.h"

#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>

namespace bayesmlp {
namespace {

// Keeps the covariance of places that all but coincide positive definite.
constexpr double kJitter = 1e-10;

Eigen::Map<Eigen::VectorXd> mapped(Vector& x) {
  return {x.data(), static_cast<Eigen::Index>(x.size())};
}

}  // namespace

Places::Places(const ConstView& coordinates, std::vector<std::vector<int>> neighbours,
               const bool manhattan) {
  const auto distance = [&](const int i, const int j) {
    double total = 0;
    for (int d = 0; d < coordinates.rows; ++d) {
      const double gap = std::abs(coordinates(d, i) - coordinates(d, j));
      total += manhattan ? gap : gap * gap;
    }
    return manhattan ? total : std::sqrt(total);
  };
  for (std::vector<int>& members : neighbours) {
    std::sort(members.begin(), members.end());
    members.push_back(count());
    columns_.insert(columns_.end(), members.begin(), members.end());
    starts_.push_back(static_cast<int>(columns_.size()));
    for (std::size_t a = 0; a < members.size(); ++a) {
      const auto end = columns_.begin() + starts_[members[a] + 1];
      for (std::size_t b = 0; b < a; ++b) {
        distances_.push_back(distance(members[a], members[b]));
        const auto entry = std::find(columns_.begin() + starts_[members[a]], end, members[b]);
        slots_.push_back(entry == end ? -1 : static_cast<int>(entry - columns_.begin()));
      }
    }
  }
}

auto Places::matrix(const Root& root) const {
  return Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>>(
      count(), count(), starts_.back(), starts_.data(), columns_.data(), root.data());
}

// A place's row is the last of the inverse Cholesky factor of its own and its neighbours'
// covariance.
Places::Root Places::prior_root(const double range) const {
  Root root(columns_.size());
  Vector lower;  // by rows, with the diagonal inverted
  const double* distance = distances_.data();
  for (int place = 0; place < count(); ++place) {
    const int size = starts_[place + 1] - starts_[place];
    lower.resize(static_cast<std::size_t>(size) * size);
    const auto at = [&](const int a, const int b) -> double& { return lower[a * size + b]; };
    for (int a = 0; a < size; ++a) {
      for (int b = 0; b <= a; ++b) {
        double rest = b < a ? std::exp(-std::min(*distance++ / range, 50.0)) : 1 + kJitter;
        for (int c = 0; c < b; ++c) rest -= at(a, c) * at(b, c);
        at(a, b) = b < a ? rest * at(b, b) : 1 / std::sqrt(std::max(rest, kJitter));
      }
    }
    double* const row = &root[starts_[place]];
    row[size - 1] = 1;
    for (int a = size - 1; a >= 0; --a) {
      row[a] *= at(a, a);
      for (int b = 0; b < a; ++b) row[b] -= at(a, b) * row[a];
    }
  }
  return root;
}

// An incomplete Cholesky factorisation, from the last place back (Schaefer, Katzfuss and Owhadi
// 2021). Rows that it has not reached hold what the data have told of their places so far.
Places::Root Places::posterior_root(const Root& prior, const double sd,
                                    const Vector& curvatures) const {
  Root root(prior.size());
  Vector told = curvatures;  // the diagonal of that
  std::size_t pairs = slots_.size();
  for (int place = count() - 1; place >= 0; --place) {
    const int last = starts_[place + 1] - starts_[place] - 1;
    const int* const members = &columns_[starts_[place]];
    const double* const own = &prior[starts_[place]];
    double* const row = &root[starts_[place]];
    const double variance = sd * sd;
    row[last] = std::sqrt(told[place] + own[last] * own[last] / variance);
    pairs -= static_cast<std::size_t>(last) * (last + 1) / 2;
    const int* slot = slots_.data() + pairs;
    for (int a = 0; a < last; ++a) {
      // Without the entries that are left out, it might not stay positive definite.
      double& other = told[members[a]];
      const double most = std::sqrt(told[place] * other);
      row[a] = (std::clamp(row[a], -most, most) + own[a] * own[last] / variance) / row[last];
      other = std::max(0.0, other + own[a] * own[a] / variance - row[a] * row[a]);
      for (int b = 0; b < a; ++b, ++slot) {
        if (*slot >= 0) root[*slot] += own[a] * own[b] / variance - row[a] * row[b];
      }
    }
  }
  return root;
}

Vector Places::times(const Root& root, const Vector& x) const {
  Vector result(x.size());
  mapped(result).noalias() = matrix(root) * Eigen::VectorXd::Map(x.data(), count());
  return result;
}

Vector Places::transposed_times(const Root& root, const Vector& x) const {
  Vector result(x.size());
  mapped(result).noalias() = matrix(root).transpose() * Eigen::VectorXd::Map(x.data(), count());
  return result;
}

Vector Places::solve(const Root& root, Vector x) const {
  auto values = mapped(x);
  matrix(root).triangularView<Eigen::Lower>().solveInPlace(values);
  return x;
}

Vector Places::transposed_solve(const Root& root, Vector x) const {
  auto values = mapped(x);
  matrix(root).transpose().triangularView<Eigen::Upper>().solveInPlace(values);
  return x;
}

double Places::log_determinant(const Root& root) const {
  double total = 0;
  for (int place = 0; place < count(); ++place) total += std::log(diagonal(root, place));
  return total;
}

}  // namespace bayesmlp
