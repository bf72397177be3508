// Vector and matrix operations on the vector kernels, since R's BLAS is often the slow reference
// one.
#pragma once

#include <cstddef>
#include <vector>

#include "platform/matrix.h"

namespace bayesmlp {

double dot(const double* a, const double* b, std::size_t size);
inline double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return dot(a.data(), b.data(), a.size());
}

// out += factor * a
void add_scaled(double factor, const double* a, double* out, std::size_t size);
inline void add_scaled(const double factor, const std::vector<double>& a,
                       std::vector<double>& out) {
  add_scaled(factor, a.data(), out.data(), out.size());
}

// out += factor * a * b, element by element
void add_products(double factor, const double* a, const double* b, double* out, std::size_t size);
inline void add_products(const double factor, const std::vector<double>& a,
                         const std::vector<double>& b, std::vector<double>& out) {
  add_products(factor, a.data(), b.data(), out.data(), out.size());
}

// With kLower, entries above the diagonal may or may not be updated.
enum class Part { kAll, kLower };

// out += factor * a * b. On a task's thread, a long product can be cancelled.
void add_product(double factor, const ConstView& a, const ConstView& b, const View& out,
                 Part part = Part::kAll);

inline Matrix product(const ConstView& a, const ConstView& b) {
  Matrix result(a.rows, b.columns);
  add_product(1, a, b, result.view());
  return result;
}

}  // namespace bayesmlp
