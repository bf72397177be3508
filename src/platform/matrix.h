// Dense matrices of doubles.
#pragma once

#include <cstddef>
#include <vector>

namespace bayesmlp {

// Any strided matrix, read only.
struct ConstView {
  const double* data;
  int rows;
  int columns;
  std::ptrdiff_t row_step;
  std::ptrdiff_t column_step;

  double operator()(const int i, const int j) const { return data[i * row_step + j * column_step]; }
  const double* column(const int j) const { return data + j * column_step; }
  ConstView transposed() const { return {data, columns, rows, column_step, row_step}; }
  ConstView block(const int i, const int j, const int height, const int width) const {
    return {data + i * row_step + j * column_step, height, width, row_step, column_step};
  }
};

// Part of a column-major matrix.
struct View {
  double* data;
  int rows;
  int columns;
  std::ptrdiff_t stride;

  double* column(const int j) const { return data + j * stride; }
  double& operator()(const int i, const int j) const { return column(j)[i]; }
  View block(const int i, const int j, const int height, const int width) const {
    return {column(j) + i, height, width, stride};
  }
  operator ConstView() const { return {data, rows, columns, 1, stride}; }
  ConstView transposed() const { return ConstView(*this).transposed(); }
};

// Column-major, starting as zeros.
class Matrix {
 public:
  Matrix() = default;
  Matrix(const int rows, const int columns)
      : values_(static_cast<std::size_t>(rows) * columns), rows_(rows), columns_(columns) {}

  explicit Matrix(const ConstView& from) : Matrix(from.rows, from.columns) {
    for (int j = 0; j < columns_; ++j) {
      for (int i = 0; i < rows_; ++i) (*this)(i, j) = from(i, j);
    }
  }

  static Matrix identity(const int size, const double diagonal = 1) {
    Matrix matrix(size, size);
    for (int i = 0; i < size; ++i) matrix(i, i) = diagonal;
    return matrix;
  }

  int rows() const { return rows_; }
  int columns() const { return columns_; }
  const std::vector<double>& values() const { return values_; }
  double* column(const int j) { return values_.data() + static_cast<std::ptrdiff_t>(j) * rows_; }
  const double* column(const int j) const {
    return values_.data() + static_cast<std::ptrdiff_t>(j) * rows_;
  }
  double& operator()(const int i, const int j) { return column(j)[i]; }
  double operator()(const int i, const int j) const { return column(j)[i]; }

  View view() { return {values_.data(), rows_, columns_, rows_}; }
  operator ConstView() const { return {values_.data(), rows_, columns_, 1, rows_}; }
  ConstView transposed() const { return ConstView(*this).transposed(); }

  void mirror_lower() {
    for (int j = 0; j < columns_; ++j) {
      for (int i = j + 1; i < rows_; ++i) (*this)(j, i) = (*this)(i, j);
    }
  }

 private:
  std::vector<double> values_;
  int rows_ = 0;
  int columns_ = 0;
};

}  // namespace bayesmlp
