// Factorises A, in the cheapest way that suits the problem.
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "inference/covariance.h"
#include "platform/factorisation.h"
#include "platform/linear_algebra.h"
#include "platform/tasks.h"

// Everything is factorised in units of the prior, where A = I + S H S with S = diag(deviations).

namespace bayesmlp {
namespace {

void scale_rows(const Vector& factors, Matrix& matrix) {
  for (int j = 0; j < matrix.columns(); ++j) {
    for (int i = 0; i < matrix.rows(); ++i) matrix(i, j) *= factors[i];
  }
}

// Replaces the matrix by the Cholesky factor of I + matrix, and records the log determinant.
bool factorise(Matrix& matrix, Covariance& covariance) {
  for (int i = 0; i < matrix.rows(); ++i) matrix(i, i) += 1;
  if (!cholesky(matrix.view())) return false;
  for (int i = 0; i < matrix.rows(); ++i) covariance.log_determinant += 2 * std::log(matrix(i, i));
  return true;
}

void require_factors(Matrix& matrix, Covariance& covariance) {
  if (!factorise(matrix, covariance)) {
    throw std::runtime_error("The curvature is too large to factorise.");
  }
}

void clip_spectrum(const Matrix& hessian, Covariance& covariance) {
  Spectrum parts = spectrum(hessian);
  for (int j = 0; j < hessian.columns(); ++j) {
    // Rounding alone leaves a flat direction on either side of zero.
    if (parts.values[j] < -1e-8) ++covariance.negative_eigenvalues;
    const double value = 1 + std::max(parts.values[j], 0.0);
    covariance.log_determinant += std::log(value);
    for (int i = 0; i < hessian.rows(); ++i) parts.vectors(i, j) /= std::sqrt(value);
  }
  covariance.root = std::move(parts.vectors);
}

Matrix in_prior_units(Matrix hessian, const Vector& deviations) {
  for (int j = 0; j < hessian.columns(); ++j) {
    for (int i = 0; i < hessian.rows(); ++i) hessian(i, j) *= deviations[i] * deviations[j];
  }
  return hessian;
}

Covariance from_weights(const Matrix& hessian, const Vector& deviations) {
  Covariance covariance;
  Matrix lower = hessian;
  if (factorise(lower, covariance)) {
    covariance.root = inverse_root(lower);
  } else {
    clip_spectrum(hessian, covariance);
  }
  scale_rows(deviations, covariance.root);
  return covariance;
}

Covariance from_rows(const Point& point, const Vector& deviations) {
  const int size = point.problem.size();
  const int rows = point.problem.data.rows * root_count(point.problem);
  Covariance covariance{Matrix(size, rows), deviations, Matrix(rows, rows)};
  Matrix& root = covariance.root;
  int filled = 0;
  for_each_root_block(point, [&](const View& block) {
    for (int n = 0; n < block.rows; ++n, ++filled) {
      for (int i = 0; i < size; ++i) root(i, filled) = block(n, i) * deviations[i];
    }
  });
  add_product(1, root.transposed(), root, covariance.gram_root.view(), Part::kLower);
  require_factors(covariance.gram_root, covariance);
  divide_by_transposed(root.view(), covariance.gram_root);
  scale_rows(deviations, root);
  return covariance;
}

// The outer product, as its part for the shared weights, each level's block side by side, and the
// coupling between the two.
struct Arrowhead {
  Matrix shared;
  Matrix levels;
  Matrix coupling;  // shared x the levels' parameters
};

Arrowhead arrowhead_at(const Point& point, const LevelBlocks& blocks, const Vector& deviations) {
  const std::vector<int> places = blocks.shared(point.problem.size());
  const int shared = static_cast<int>(places.size());
  const int outputs = point.problem.architecture.outputs();
  Arrowhead parts{Matrix(shared, shared), Matrix(blocks.width, blocks.size()),
                  Matrix(shared, blocks.size())};
  Vector own(blocks.width);
  for_each_block(point.problem, [&](const int first, CurvatureEngine& engine, const int rows) {
    LevelJacobian jacobian(point.problem, blocks, first, rows);
    Matrix roots = curvature_roots(point, engine, rows);
    for (int k = 0; k < root_count(point.problem); ++k) {
      jacobian.find(engine, point.weights, roots.view().block(0, k * outputs, rows, outputs));
      Matrix by_row(jacobian.by_shared().transposed());
      for (int row = 0; row < rows; ++row) {
        for (int i = 0; i < shared; ++i) by_row(i, row) *= deviations[places[i]];
      }
      add_product(1, by_row, by_row.transposed(), parts.shared.view(), Part::kLower);
      for (const LevelJacobian::Entry& entry : jacobian.entries()) {
        const int start = entry.level * blocks.width;
        for (int c = 0; c < blocks.width; ++c) {
          own[c] = jacobian.by_level(entry, c) * deviations[blocks.indices[start + c]];
        }
        for (int c = 0; c < blocks.width; ++c) {
          add_scaled(own[c], own.data(), parts.levels.column(start + c), blocks.width);
          add_scaled(own[c], by_row.column(entry.row), parts.coupling.column(start + c), shared);
        }
      }
    }
  });
  return parts;
}

// Eliminates the levels first, as lme4 does (Bates, Maechler, Bolker and Walker 2015). If a level's
// block has the inverse U U', the Schur complement has R R', and E = coupling U, then the root is R
// for the shared weights and -U E' R for the level's.
Covariance from_levels(const Point& point, const LevelBlocks& blocks, const Vector& deviations) {
  Arrowhead parts = arrowhead_at(point, blocks, deviations);
  const int shared = parts.shared.rows();
  const int width = blocks.width;
  Covariance covariance{Matrix(point.problem.size(), shared), {}, {}, blocks, parts.levels};
  Matrix carried(shared, blocks.size());  // E U'
  for (int start = 0; start < blocks.size(); start += width) {
    Matrix lower(parts.levels.view().block(0, start, width, width));
    require_factors(lower, covariance);
    const View coupling = parts.coupling.view().block(0, start, shared, width);
    divide_by_transposed(coupling, lower);
    const Matrix inverse = inverse_root(lower);
    const View own = covariance.level_roots.view().block(0, start, width, width);
    for (int j = 0; j < width; ++j) {
      for (int c = 0; c < width; ++c) {
        own(c, j) = inverse(c, j) * deviations[blocks.indices[start + c]];
      }
    }
    add_product(1, coupling, own.transposed(), carried.view().block(0, start, shared, width));
  }
  add_product(-1, parts.coupling, parts.coupling.transposed(), parts.shared.view(), Part::kLower);
  require_factors(parts.shared, covariance);
  const Matrix inverse = inverse_root(parts.shared);
  const Matrix by_level = product(carried.transposed(), inverse);
  const std::vector<int> places = blocks.shared(point.problem.size());
  for (int j = 0; j < shared; ++j) {
    double* const column = covariance.root.column(j);
    for (int i = 0; i < shared; ++i) column[places[i]] = inverse(i, j) * deviations[places[i]];
    for (int i = 0; i < blocks.size(); ++i) column[blocks.indices[i]] = -by_level(i, j);
  }
  return covariance;
}

// (rows x outputs) x weights: the Jacobian with the fields following. Their energy's curvature is
// added to `hessian`.
Matrix followed_jacobian(const Point& point, Matrix& hessian) {
  const int size = point.problem.size();
  Matrix jacobian = output_shifts(point.problem, point.weights, Matrix::identity(size));
  for (const Field& field : *point.problem.fields) {
    Matrix innovations(static_cast<int>(field.values.size()), size);
    for (int j = 0; j < size; ++j) {
      check_cancelled();
      Vector column(jacobian.column(j), jacobian.column(j + 1));
      const Vector shift = field.following(column);
      field.add(1, shift, column);
      std::copy(column.begin(), column.end(), jacobian.column(j));
      std::copy_n(field.innovations(shift).begin(), shift.size(), innovations.column(j));
    }
    add_product(1, innovations.transposed(), innovations, hessian.view(), Part::kLower);
  }
  return jacobian;
}

// The outer product with the fields eliminated, in a form that no error in their V can make
// indefinite.
Covariance from_fields(const Point& point, const Vector& deviations) {
  const Problem& problem = point.problem;
  const int size = problem.size();
  const int rows = problem.data.rows;
  const int outputs = problem.architecture.outputs();
  Matrix hessian(size, size);
  const Matrix jacobian = followed_jacobian(point, hessian);
  hessian.mirror_lower();
  const Matrix of_energy = hessian;
  for_each_block(problem, [&](const int first, CurvatureEngine& engine, const int count) {
    const Matrix roots = curvature_roots(point, engine, count);
    for (int r = 0; r < root_count(problem); ++r) {
      Matrix block(count, size);
      for (int i = 0; i < size * outputs; ++i) {
        add_products(1, roots.column(r * outputs + i % outputs),
                     jacobian.column(0) + static_cast<std::ptrdiff_t>(i) * rows + first,
                     block.column(i / outputs), count);
      }
      add_product(1, block.transposed(), block, hessian.view(), Part::kLower);
    }
  });
  hessian.mirror_lower();
  Covariance covariance = from_weights(in_prior_units(hessian, deviations), deviations);
  const Matrix spread = product(jacobian, covariance.root);
  covariance.with_fields = Matrix(rows, outputs * outputs);
  for (int pair = 0; pair < outputs * outputs; ++pair) {
    for (int j = 0; j < size; ++j) {
      add_products(1, spread.column(j) + pair / outputs * rows,
                   spread.column(j) + pair % outputs * rows, covariance.with_fields.column(pair),
                   rows);
    }
  }
  // The weights' shares have counted what the fields' prior, and not the data, tells of them.
  covariance.field_parameters =
      -dot(product(of_energy, covariance.root).values(), covariance.root.values());
  Vector variances(jacobian.rows());
  for (int k = 0; k < problem.field->outputs; ++k) {
    const Field& field = (*problem.fields)[k];
    field.add(1, field.variances(), variances);
    add_scaled(1, &variances[k * rows], covariance.with_fields.column(k * (outputs + 1)), rows);
    covariance.field_parameters += dot(&variances[k * rows], field.curvatures().data(), rows);
  }
  return covariance;
}

LevelBlocks usable_blocks(const Problem& problem, const HessianType type) {
  return type == HessianType::kOuterProduct ? find_level_blocks(problem) : LevelBlocks{};
}

double root_rows(const Problem& problem) {
  return static_cast<double>(problem.data.rows) * root_count(problem);
}

bool uses_rows_side(const Problem& problem, const HessianType type, const LevelBlocks& blocks) {
  return type == HessianType::kOuterProduct &&
         root_rows(problem) < 0.8 * (problem.size() - blocks.size());
}

}  // namespace

Covariance covariance_at(const Point& point, const HessianType type, const Vector& deviations) {
  if (point.problem.fields != nullptr) return from_fields(point, deviations);
  const LevelBlocks blocks = usable_blocks(point.problem, type);
  if (uses_rows_side(point.problem, type, blocks)) return from_rows(point, deviations);
  if (blocks.any()) return from_levels(point, blocks, deviations);
  return from_weights(in_prior_units(hessian(point, type), deviations), deviations);
}

double covariance_size(const Problem& problem, const HessianType type) {
  const LevelBlocks blocks = usable_blocks(problem, type);
  const double size = problem.size();
  if (problem.field != nullptr) return size * (size + root_rows(problem));
  if (uses_rows_side(problem, type, blocks)) {
    return root_rows(problem) * (size + root_rows(problem));
  }
  return size * (size - blocks.size() + blocks.width);
}

Covariance damped_covariance(const Point& point, const Vector& deviations) {
  const Matrix exact = in_prior_units(hessian(point, HessianType::kExact), deviations);
  Covariance covariance;
  for (int attempt = 0; attempt < 60; ++attempt) {
    Matrix lower = exact;
    for (int i = 0; i < lower.rows(); ++i) lower(i, i) += 0.03 * std::pow(6, attempt);
    if (!factorise(lower, covariance)) continue;
    covariance.root = inverse_root(lower);
    scale_rows(deviations, covariance.root);
    return covariance;
  }
  throw std::runtime_error("The curvature is too large to factorise.");
}

}  // namespace bayesmlp
