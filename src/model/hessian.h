// The error's curvature in the weights (Bishop 2006, section 5.4).
#pragma once

#include <functional>

#include "model/problem.h"
#include "platform/matrix.h"

namespace bayesmlp {

// A network's error at one place: `weights` and `likelihood` stand in for the problem's own.
struct Point {
  const Problem& problem;
  const Vector& weights;
  const Likelihood& likelihood;
};

enum class HessianType { kExact, kOuterProduct, kFiniteDifference };

Matrix hessian(const Point& point, HessianType type);

using BlockVisitor = std::function<void(int first_row, CurvatureEngine& engine, int rows)>;

// Visits blocks of rows whose Jacobians stay in the cache.
void for_each_block(const Problem& problem, const BlockVisitor& visit);

// rows x outputs: the error's expected curvature in each.
Matrix output_information(const Point& point);

// rows x outputs: the seeds that pick out one output.
Matrix output_seeds(int rows, int output, int outputs);

// One output's derivatives by the weights, for all of the engine's rows.
void output_jacobian(CurvatureEngine& engine, const Vector& weights, int output, int outputs,
                     const View& out);

// (rows x outputs) x columns: the linearised outputs' change for each column of `shifts`.
Matrix output_shifts(const Problem& problem, const Vector& weights, const ConstView& shifts);

// rows x outputs^2: for each of the engine's rows, a lower triangle C^(1/2).
Matrix curvature_roots(const Point& point, CurvatureEngine& engine, int rows);

// How many of its columns are not zero: a softmax has no curvature along a shift of all outputs.
int root_count(const Problem& problem);

// The outer-product Hessian is B' B, where B has a row of C^(1/2) J for each row and root. This
// calls visit() with each block of B's rows.
void for_each_root_block(const Point& point, const std::function<void(const View&)>& visit);

// Adds the point's rows to the matrix whose inverse is given, or with sign -1 takes them out, by
// rank-one updates. False if the result would not be positive definite.
bool update_inverse(const Point& point, double sign, Matrix& inverse);

}  // namespace bayesmlp
