#include "model/hessian.h"

#include <algorithm>
#include <cmath>

#include "platform/linear_algebra.h"
#include "platform/tasks.h"

namespace bayesmlp {
namespace {

// Not a power of two, so that a Jacobian's columns do not compete for the same cache sets.
constexpr int kBlockRows = 248;

// Replaces each row's C, stored as outputs^2 columns, by a lower-triangular L with C = L L'. A
// softmax's C is singular, which leaves a column of zeros.
void take_roots(const View& curvatures, const int outputs) {
  for (int row = 0; row < curvatures.rows; ++row) {
    const auto at = [&](const int i, const int j) -> double& {
      return curvatures(row, j * outputs + i);
    };
    for (int j = 0; j < outputs; ++j) {
      const double negligible = 1e-13 * at(j, j);
      for (int i = 0; i < j; ++i) at(i, j) = 0;
      for (int i = j; i < outputs; ++i) {
        for (int k = 0; k < j; ++k) at(i, j) -= at(i, k) * at(j, k);
      }
      const double inverse = at(j, j) <= std::abs(negligible) ? 0 : 1 / std::sqrt(at(j, j));
      for (int i = j; i < outputs; ++i) at(i, j) *= inverse;
    }
  }
}

Matrix outer_product(const Point& point) {
  const int size = point.problem.size();
  Matrix result(size, size);
  for_each_root_block(point, [&](const View& roots) {
    add_product(1, roots.transposed(), roots, result.view(), Part::kLower);
  });
  return result;
}

// J' C J with the exact C, which need not have a root.
Matrix exact_outer_product(const Point& point) {
  const int size = point.problem.size();
  const int outputs = point.problem.architecture.outputs();
  Matrix result(size, size);
  Matrix plain;
  Matrix curved;
  for_each_block(point.problem, [&](int /*first*/, CurvatureEngine& engine, const int rows) {
    if (plain.rows() != rows) plain = curved = Matrix(rows, size);
    Matrix curvatures(rows, outputs * outputs);
    engine.output_curvatures(point.weights.data(), point.likelihood, Curvature::kExact,
                             curvatures.view());
    for (int k = 0; k < outputs; ++k) {
      output_jacobian(engine, point.weights, k, outputs, plain.view());
      engine.jacobian(point.weights.data(), curvatures.view().block(0, k * outputs, rows, outputs),
                      curved.view(), nullptr);
      add_product(1, plain.transposed(), curved, result.view(), Part::kLower);
    }
  });
  return result;
}

// With one hidden layer the remainder links only weights of the same unit, so one product that
// moves a given input's weight in every unit at once yields all those weights' columns.
void add_one_layer_remainder(const Point& point, CurvatureEngine& engine, Matrix& lower) {
  const Layer& hidden = point.problem.architecture.layers().front();
  const Layer& output = point.problem.architecture.layers().back();
  Vector product(point.weights.size());
  for (int i = 0; i < hidden.stride; ++i) {
    check_cancelled();
    Vector direction(product.size());
    for (int j = 0; j < hidden.units; ++j) direction[j * hidden.stride + i] = 1;
    engine.hessian_times(point.weights.data(), point.likelihood, direction.data(),
                         HessianPart::kRemainder, product.data());
    for (int j = 0; j < hidden.units; ++j) {
      const int column = j * hidden.stride + i;
      for (int row = column; row < (j + 1) * hidden.stride; ++row) {
        lower(row, column) += product[row];
      }
      for (int k = 0; k < output.units; ++k) {
        const int row = output.first + k * output.stride + 1 + j;
        lower(row, column) += product[row];
      }
    }
  }
}

Matrix exact(const Point& point) {
  const Problem& problem = point.problem;
  const auto engine = problem.curvature_engine();
  if (problem.architecture.hidden_layers() <= 1) {
    Matrix result = exact_outer_product(point);
    if (problem.architecture.hidden_layers() == 1) add_one_layer_remainder(point, *engine, result);
    return result;
  }
  // In a deeper network the remainder is dense, and a product for each column costs no more.
  const int size = problem.size();
  Matrix result = Matrix::identity(size);
  for (int j = 0; j < size; ++j) {
    check_cancelled();
    engine->hessian_times(point.weights.data(), point.likelihood, result.column(j),
                          HessianPart::kWhole, result.column(j));
  }
  return result;
}

Matrix finite_difference(const Point& point) {
  const int size = point.problem.size();
  const auto engine = point.problem.engine();
  Matrix result(size, size);
  Vector moved = point.weights;
  Vector behind(size);
  for (int j = 0; j < size; ++j) {
    check_cancelled();
    // Near the cube root of the rounding error, which balances it against the O(step^2) error.
    const double step = 1e-5 * std::max(1.0, std::abs(moved[j]));
    moved[j] = point.weights[j] + step;
    engine->gradient(moved.data(), point.likelihood, result.column(j));
    moved[j] = point.weights[j] - step;
    engine->gradient(moved.data(), point.likelihood, behind.data());
    moved[j] = point.weights[j];
    for (int i = 0; i < size; ++i) result(i, j) = (result(i, j) - behind[i]) / (2 * step);
    for (int i = 0; i < j; ++i) result(j, i) = (result(j, i) + result(i, j)) / 2;
  }
  return result;
}

}  // namespace

Matrix hessian(const Point& point, const HessianType type) {
  Matrix result = type == HessianType::kExact          ? exact(point)
                  : type == HessianType::kOuterProduct ? outer_product(point)
                                                       : finite_difference(point);
  result.mirror_lower();
  return result;
}

void for_each_block(const Problem& problem, const BlockVisitor& visit) {
  for (int first = 0; first < problem.data.rows; first += kBlockRows) {
    check_cancelled();
    const Data rows = problem.data.slice(first, std::min(kBlockRows, problem.data.rows - first));
    visit(first, *make_curvature_engine(problem.architecture, problem.likelihood.family, rows),
          rows.rows);
  }
}

Matrix output_information(const Point& point) {
  const int outputs = point.problem.architecture.outputs();
  Matrix diagonal(point.problem.data.rows, outputs);
  for_each_block(point.problem, [&](const int first, CurvatureEngine& engine, const int rows) {
    Matrix curvatures(rows, outputs * outputs);
    engine.output_curvatures(point.weights.data(), point.likelihood, Curvature::kExpected,
                             curvatures.view());
    for (int k = 0; k < outputs; ++k) {
      std::copy_n(curvatures.column(k * (outputs + 1)), rows, &diagonal(first, k));
    }
  });
  return diagonal;
}

Matrix output_seeds(const int rows, const int output, const int outputs) {
  Matrix seeds(rows, outputs);
  std::fill_n(seeds.column(output), rows, 1.0);
  return seeds;
}

void output_jacobian(CurvatureEngine& engine, const Vector& weights, const int output,
                     const int outputs, const View& out) {
  engine.jacobian(weights.data(), output_seeds(out.rows, output, outputs).view(), out, nullptr);
}

Matrix output_shifts(const Problem& problem, const Vector& weights, const ConstView& shifts) {
  const int rows = problem.data.rows;
  const int outputs = problem.architecture.outputs();
  Matrix result(rows * outputs, shifts.columns);
  for_each_block(problem, [&](const int first, CurvatureEngine& engine, const int count) {
    Matrix jacobian(count, problem.size());
    for (int k = 0; k < outputs; ++k) {
      output_jacobian(engine, weights, k, outputs, jacobian.view());
      add_product(1, jacobian, shifts,
                  result.view().block(k * rows + first, 0, count, shifts.columns));
    }
  });
  return result;
}

Matrix curvature_roots(const Point& point, CurvatureEngine& engine, const int rows) {
  const int outputs = point.problem.architecture.outputs();
  Matrix roots(rows, outputs * outputs);
  engine.output_curvatures(point.weights.data(), point.likelihood, Curvature::kExpected,
                           roots.view());
  take_roots(roots.view(), outputs);
  return roots;
}

int root_count(const Problem& problem) {
  return problem.architecture.outputs() - (problem.likelihood.rules().relative ? 1 : 0);
}

void for_each_root_block(const Point& point, const std::function<void(const View&)>& visit) {
  const int outputs = point.problem.architecture.outputs();
  Matrix block;
  for_each_block(point.problem, [&](int /*first*/, CurvatureEngine& engine, const int rows) {
    if (block.rows() != rows) block = Matrix(rows, point.problem.size());
    Matrix roots = curvature_roots(point, engine, rows);
    for (int k = 0; k < root_count(point.problem); ++k) {
      engine.jacobian(point.weights.data(), roots.view().block(0, k * outputs, rows, outputs),
                      block.view(), nullptr);
      visit(block.view());
    }
  });
}

// H^-1 <- H^-1 - sign H^-1 b b' H^-1 / (1 + sign b' H^-1 b), for each row b. Within a block the
// updates are applied to the vectors H^-1 b, and to the matrix only at the end, as one product.
bool update_inverse(const Point& point, const double sign, Matrix& inverse) {
  const int size = inverse.rows();
  bool definite = true;
  for_each_root_block(point, [&](const View& block) {
    const Matrix rows(block.transposed());
    Matrix updates = product(inverse, rows);
    for (int n = 0; n < rows.columns() && definite; ++n) {
      double* const update = updates.column(n);
      for (int m = 0; m < n; ++m) {
        add_scaled(-sign * dot(updates.column(m), rows.column(n), size), updates.column(m), update,
                   size);
      }
      const double denominator = 1 + sign * dot(update, rows.column(n), size);
      definite = denominator > 1e-12;
      const double shrink = 1 / std::sqrt(denominator);
      for (int i = 0; i < size; ++i) update[i] *= shrink;
    }
    if (!definite) return;
    add_product(-sign, updates, updates.transposed(), inverse.view(), Part::kLower);
    inverse.mirror_lower();
  });
  return definite;
}

}  // namespace bayesmlp
