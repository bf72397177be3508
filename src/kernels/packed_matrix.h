// Kernel header: a panel that owns its memory, and copies to and from ordinary matrices.

template <class V>
class PackedMatrix {
 public:
  PackedMatrix(const int groups, const int columns)
      : buffer_(sizeof(V) * groups * columns), panel_{static_cast<V*>(buffer_.data()), columns} {}
  PackedMatrix(const PackedMatrix&) = delete;
  PackedMatrix& operator=(const PackedMatrix&) = delete;

  BAYESMLP_INLINE Panel<V> from(const int first_group, const int first_column = 0) const {
    return panel_.from(first_group, first_column);
  }
  BAYESMLP_INLINE V* group(const int index) const { return panel_.group(index); }

 private:
  AlignedBuffer buffer_;
  Panel<V> panel_;
};

template <class V>
constexpr int groups_for(const int rows) {
  return (rows + kLanes<V> - 1) / kLanes<V>;
}

// As many doubles as Floats has lanes.
using WidenedFloats = double __attribute__((vector_size(2 * kVectorBytes)));

// Copies up to `count` lanes; any others are left as they are.
template <class V>
BAYESMLP_INLINE void read_lanes(const double* const from, const int count, V& to) {
  if (count < kLanes<V>) {
    for (int lane = 0; lane < count; ++lane) to[lane] = static_cast<Scalar<V>>(from[lane]);
  } else if constexpr (std::is_same_v<V, Floats>) {
    WidenedFloats wide;
    std::memcpy(&wide, from, sizeof wide);
    to = __builtin_convertvector(wide, Floats);
  } else {
    to = load<V>(from);
  }
}

template <class V>
BAYESMLP_INLINE void write_lanes(const V from, const int count, double* const to) {
  if (count < kLanes<V>) {
    for (int lane = 0; lane < count; ++lane) to[lane] = from[lane];
  } else if constexpr (std::is_same_v<V, Floats>) {
    const WidenedFloats wide = __builtin_convertvector(from, WidenedFloats);
    std::memcpy(to, &wide, sizeof wide);
  } else {
    store(from, to);
  }
}

// `matrix` is column-major, its columns `stride` apart. A null matrix leaves the panel alone.
template <class V>
void pack(const double* const matrix, const std::ptrdiff_t stride, const int rows,
          const int columns, const Panel<V> panel) {
  if (matrix == nullptr) return;
  for (int row = 0; row < rows; row += kLanes<V>) {
    V* const group = panel.group(row / kLanes<V>);
    for (int c = 0; c < columns; ++c) read_lanes(matrix + c * stride + row, rows - row, group[c]);
  }
}

template <class V>
void unpack(const Panel<V> panel, const int rows, const int columns, double* const matrix,
            const std::ptrdiff_t stride) {
  for (int row = 0; row < rows; row += kLanes<V>) {
    const V* const group = panel.group(row / kLanes<V>);
    for (int c = 0; c < columns; ++c) write_lanes(group[c], rows - row, matrix + c * stride + row);
  }
}

// `totals` has a vector for each of `count` sums, in groups of kLanes.
template <class V>
void sum_totals(const PackedMatrix<V>& totals, const int count, double* const out) {
  for (int i = 0; i < count; i += kLanes<V>) {
    write_lanes(sum_each(totals.group(i / kLanes<V>)), count - i, out + i);
  }
}
