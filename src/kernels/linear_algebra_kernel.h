// Kernel header for linear_algebra.h.

constexpr std::size_t kWidth = kLanes<Doubles>;

inline double dot_kernel(const double* const a, const double* const b, const std::size_t size) {
  Doubles even{};
  Doubles odd{};
  std::size_t i = 0;
  for (; i + 2 * kWidth <= size; i += 2 * kWidth) {
    even += load<Doubles>(a + i) * load<Doubles>(b + i);
    odd += load<Doubles>(a + i + kWidth) * load<Doubles>(b + i + kWidth);
  }
  double sum = sum_lanes(even + odd);
  for (; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

inline void add_scaled_kernel(const double factor, const double* const a, double* const out,
                              const std::size_t size) {
  std::size_t i = 0;
  for (; i + kWidth <= size; i += kWidth) {
    store(load<Doubles>(out + i) + factor * load<Doubles>(a + i), out + i);
  }
  for (; i < size; ++i) out[i] += factor * a[i];
}

inline void add_products_kernel(const double factor, const double* const a, const double* const b,
                                double* const out, const std::size_t size) {
  std::size_t i = 0;
  for (; i + kWidth <= size; i += kWidth) {
    store(load<Doubles>(out + i) + factor * load<Doubles>(a + i) * load<Doubles>(b + i), out + i);
  }
  for (; i < size; ++i) out[i] += factor * a[i] * b[i];
}

// A product's tile fills the registers; its operands are packed to stay in the caches.
constexpr int kTileVectors = 3;
constexpr int kTileRows = kTileVectors * kWidth;
constexpr int kTileColumns = kVectorBytes == 64 ? 8 : 4;
constexpr int kPackedDepth = 256;
constexpr int kPackedRows = 192;

// Cuts the rows into strips of kHeight, each stored column by column and padded with zeros.
template <int kHeight>
void pack_strips(const ConstView& matrix, double* to) {
  for (int top = 0; top < matrix.rows; top += kHeight) {
    const int height = std::min(kHeight, matrix.rows - top);
    for (int j = 0; j < matrix.columns; ++j, to += kHeight) {
      const double* const from = matrix.data + top * matrix.row_step + j * matrix.column_step;
      if (height == kHeight && matrix.row_step == 1) {
        std::memcpy(to, from, sizeof(double) * kHeight);
      } else {
        for (int i = 0; i < kHeight; ++i) to[i] = i < height ? from[i * matrix.row_step] : 0;
      }
    }
  }
}

inline void add_tile(const double factor, const double* a, const double* b, const int depth,
                     const View& out) {
  Doubles sums[kTileColumns][kTileVectors];
  BAYESMLP_UNROLL
  for (auto& column : sums) {
    BAYESMLP_UNROLL
    for (Doubles& sum : column) sum = Doubles{};
  }
  for (int k = 0; k < depth; ++k, a += kTileRows, b += kTileColumns) {
    BAYESMLP_UNROLL
    for (int j = 0; j < kTileColumns; ++j) {
      BAYESMLP_UNROLL
      for (int v = 0; v < kTileVectors; ++v) sums[j][v] += load<Doubles>(a + v * kWidth) * b[j];
    }
  }
  double tile[kTileColumns][kTileRows];
  BAYESMLP_UNROLL
  for (int j = 0; j < kTileColumns; ++j) {
    BAYESMLP_UNROLL
    for (int v = 0; v < kTileVectors; ++v) store(sums[j][v], tile[j] + v * kWidth);
  }
  for (int j = 0; j < out.columns; ++j) add_scaled_kernel(factor, tile[j], out.column(j), out.rows);
}

inline void add_product_kernel(const double factor, const ConstView& a, const ConstView& b,
                               const View& out, const Part part) {
  const std::size_t depth_bytes = sizeof(double) * std::min(kPackedDepth, a.columns);
  AlignedBuffer left_buffer(depth_bytes * (std::min(kPackedRows, out.rows) + kTileRows));
  AlignedBuffer right_buffer(depth_bytes * (out.columns + kTileColumns));
  auto* const left = static_cast<double*>(left_buffer.data());
  auto* const right = static_cast<double*>(right_buffer.data());
  for (int k = 0; k < a.columns; k += kPackedDepth) {
    const int depth = std::min(kPackedDepth, a.columns - k);
    pack_strips<kTileColumns>(b.transposed().block(0, k, out.columns, depth), right);
    for (int top = 0; top < out.rows; top += kPackedRows) {
      check_cancelled();
      const int bottom = std::min(top + kPackedRows, out.rows);
      pack_strips<kTileRows>(a.block(top, k, bottom - top, depth), left);
      for (int j = 0; j < out.columns; j += kTileColumns) {
        for (int i = top; i < bottom; i += kTileRows) {
          if (part == Part::kLower && i + kTileRows <= j) continue;
          add_tile(factor, left + (i - top) * depth, right + static_cast<std::ptrdiff_t>(j) * depth,
                   depth,
                   out.block(i, j, std::min(kTileRows, bottom - i),
                             std::min(kTileColumns, out.columns - j)));
        }
      }
    }
  }
}
