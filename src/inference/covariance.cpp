#include "inference/covariance.h"

#include <algorithm>
#include <cmath>

#include "platform/factorisation.h"
#include "platform/linear_algebra.h"

namespace bayesmlp {
namespace {

Matrix normal_matrix(const int rows, const int columns, Random& random) {
  Matrix normals(rows, columns);
  std::generate_n(normals.column(0), normals.values().size(), [&] { return random.normal(); });
  return normals;
}

// A matrix with a row for each weight, split so that a LevelJacobian can multiply it.
class LevelMatrix {
 public:
  LevelMatrix(const Matrix& whole, const LevelBlocks& blocks)
      : whole_(whole), width_(blocks.width), by_level_(whole.columns(), blocks.size()) {
    if (!blocks.any() || whole.columns() == 0) return;
    const std::vector<int> places = blocks.shared(whole.rows());
    shared_ = Matrix(static_cast<int>(places.size()), whole.columns());
    for (int j = 0; j < whole.columns(); ++j) {
      for (int i = 0; i < shared_.rows(); ++i) shared_(i, j) = whole(places[i], j);
      for (int i = 0; i < blocks.size(); ++i) by_level_(j, i) = whole(blocks.indices[i], j);
    }
  }

  Matrix after(const LevelJacobian& jacobian) const {
    if (whole_.columns() == 0) return {};
    Matrix result = product(jacobian.by_shared(), width_ > 0 ? shared_ : whole_);
    Vector own(whole_.columns());
    for (const LevelJacobian::Entry& entry : jacobian.entries()) {
      std::fill(own.begin(), own.end(), 0);
      for (int c = 0; c < width_; ++c) {
        add_scaled(jacobian.by_level(entry, c), by_level_.column(entry.level * width_ + c),
                   own.data(), own.size());
      }
      for (int j = 0; j < result.columns(); ++j) result(entry.row, j) += own[j];
    }
    return result;
  }

 private:
  const Matrix& whole_;
  const int width_;
  Matrix shared_;
  Matrix by_level_;  // transposed
};

// width x entries: each entry's derivatives times its level's root.
Matrix level_projections(const LevelJacobian& jacobian, const Matrix& level_roots) {
  const int width = level_roots.rows();
  Matrix projections(width, static_cast<int>(jacobian.entries().size()));
  Vector own(width);
  for (int e = 0; e < projections.columns(); ++e) {
    const LevelJacobian::Entry& entry = jacobian.entries()[e];
    for (int c = 0; c < width; ++c) own[c] = jacobian.by_level(entry, c);
    for (int j = 0; j < width; ++j) {
      projections(j, e) = dot(own.data(), level_roots.column(entry.level * width + j), width);
    }
  }
  return projections;
}

// Adds the `sign` times each row's product of the two.
void add_row_products(const double sign, const Matrix& a, const Matrix& b, double* const sums) {
  for (int j = 0; j < a.columns(); ++j) {
    add_products(sign, a.column(j), b.column(j), sums, a.rows());
  }
}

}  // namespace

Vector Covariance::variances() const {
  Vector result(root.rows());
  add_products(1, deviations.data(), deviations.data(), result.data(), deviations.size());
  add_row_products(from_rows() ? -1 : 1, root, root, result.data());
  add_row_products(1, widening, widening, result.data());
  for (int j = 0; j < blocks.size(); ++j) {
    const int* const places = &blocks.indices[j - j % blocks.width];
    for (int c = 0; c < blocks.width; ++c) result[places[c]] += std::pow(level_roots(c, j), 2);
  }
  return result;
}

void Covariance::multiply(Vector& vector) const {
  Vector result(vector.size());
  for (std::size_t i = 0; i < deviations.size(); ++i) {
    result[i] = deviations[i] * deviations[i] * vector[i];
  }
  for (int j = 0; j < root.columns(); ++j) {
    const double along = dot(root.column(j), vector.data(), vector.size());
    add_scaled(from_rows() ? -along : along, root.column(j), result.data(), vector.size());
  }
  for (int j = 0; j < widening.columns(); ++j) {
    add_scaled(dot(widening.column(j), vector.data(), vector.size()), widening.column(j),
               result.data(), vector.size());
  }
  // The levels' roots are upper triangular.
  for (int start = 0; start < blocks.size(); start += blocks.width) {
    const int* const places = &blocks.indices[start];
    for (int j = 0; j < blocks.width; ++j) {
      const double* const column = level_roots.column(start + j);
      double along = 0;
      for (int c = 0; c <= j; ++c) along += column[c] * vector[places[c]];
      for (int c = 0; c <= j; ++c) result[places[c]] += along * column[c];
    }
  }
  vector.swap(result);
}

Matrix Covariance::matrix(const int count) const {
  Matrix result(count, count);
  for (int i = 0; i < count && from_rows(); ++i) result(i, i) = deviations[i] * deviations[i];
  const auto add = [&](const double sign, const ConstView& whole) {
    const ConstView first = whole.block(0, 0, count, whole.columns);
    if (whole.columns > 0) {
      add_product(sign, first, first.transposed(), result.view(), Part::kLower);
    }
  };
  add(from_rows() ? -1 : 1, root);
  add(1, widening);
  result.mirror_lower();
  for (int j = 0; j < blocks.size(); ++j) {
    const int* const places = &blocks.indices[j - j % blocks.width];
    for (int a = 0; a < blocks.width; ++a) {
      for (int b = 0; b < blocks.width && places[a] < count; ++b) {
        if (places[b] >= count) continue;
        result(places[a], places[b]) += level_roots(a, j) * level_roots(b, j);
      }
    }
  }
  return result;
}

// From the rows' side, a prior draw S z is corrected as if noisy outputs e had been observed:
// S z - root (root' S^-1 z + L^-1 e).
Matrix Covariance::draws(const int count, Random& random) const {
  Matrix normals = normal_matrix(from_rows() ? root.rows() : root.columns(), count, random);
  Matrix shifts = from_rows() ? normals : product(root, normals);
  if (from_rows()) {
    for (int j = 0; j < count; ++j) {
      for (int i = 0; i < root.rows(); ++i) {
        shifts(i, j) *= deviations[i];
        normals(i, j) *= deviations[i] > 0 ? 1 / deviations[i] : 0;
      }
    }
    Matrix corrections = normal_matrix(count, root.columns(), random);
    divide_by_transposed(corrections.view(), gram_root);
    add_product(1, normals.transposed(), root, corrections.view());
    add_product(-1, root, corrections.transposed(), shifts.view());
  }
  for (int draw = 0; draw < count; ++draw) {
    for (int j = 0; j < blocks.size(); ++j) {
      const int* const places = &blocks.indices[j - j % blocks.width];
      const double normal = random.normal();
      for (int c = 0; c < blocks.width; ++c) shifts(places[c], draw) += normal * level_roots(c, j);
    }
  }
  if (widening.columns() > 0) {
    add_product(1, widening, normal_matrix(widening.columns(), count, random), shifts.view());
  }
  return shifts;
}

void Covariance::of_outputs(const Problem& problem, const Vector& weights, const View& out) const {
  // One output's Jacobian, times each part of the covariance's root.
  struct Projections {
    Matrix prior;
    Matrix root;
    Matrix widening;
    Matrix levels;
  };
  const int outputs = problem.architecture.outputs();
  const LevelMatrix split_root(root, blocks);
  const LevelMatrix split_widening(widening, blocks);
  for_each_block(problem, [&](const int first, CurvatureEngine& engine, const int rows) {
    LevelJacobian jacobian(problem, blocks, first, rows);
    std::vector<Projections> each;
    for (int k = 0; k < outputs; ++k) {
      jacobian.find(engine, weights, output_seeds(rows, k, outputs).view());
      each.push_back({Matrix(rows, static_cast<int>(deviations.size())), split_root.after(jacobian),
                      split_widening.after(jacobian), level_projections(jacobian, level_roots)});
      for (int i = 0; i < each[k].prior.columns(); ++i) {
        add_scaled(deviations[i], jacobian.by_shared().column(i), each[k].prior.column(i), rows);
      }
      for (int m = 0; m <= k; ++m) {
        double* const sums = out.column(m * outputs + k) + first;
        std::fill_n(sums, rows, 0.0);
        add_row_products(1, each[k].prior, each[m].prior, sums);
        add_row_products(from_rows() ? -1 : 1, each[k].root, each[m].root, sums);
        add_row_products(1, each[k].widening, each[m].widening, sums);
        for (int e = 0; e < each[k].levels.columns(); ++e) {
          sums[jacobian.entries()[e].row] +=
              dot(each[k].levels.column(e), each[m].levels.column(e), blocks.width);
        }
        if (m != k) std::copy_n(sums, rows, out.column(k * outputs + m) + first);
      }
    }
  });
}

}  // namespace bayesmlp
