// Kernel header: the two matrix products of a layer, on rows that lie across the vector lanes.

// A matrix stored by groups of kLanes rows; one group's columns are adjacent vectors.
template <class V>
struct Panel {
  V* data;
  std::ptrdiff_t stride;

  BAYESMLP_INLINE V* group(const std::ptrdiff_t index) const { return data + index * stride; }
  BAYESMLP_INLINE Panel from(const std::ptrdiff_t first_group, const int first_column) const {
    return {group(first_group) + first_column, stride};
  }
};

// The scalars that turn a panel's columns into new ones. With kBias, each new column starts from
// the scalar that comes just before its first coefficient.
template <class V, bool kBias>
struct Coefficients {
  const Scalar<V>* data;
  int inputs;
  int outputs;
  std::ptrdiff_t input_step;
  std::ptrdiff_t output_step;
};

// A tile's sums fill three quarters of the 16 or 32 vector registers.
constexpr int kTileUnits = 4;
constexpr int kTileGroups = kVectorBytes == 64 ? 6 : 3;
constexpr int kTileSources = kVectorBytes == 64 ? 6 : 3;

// The sums of kUnits new columns, from `first_unit` on, in the first kGroups groups.
template <int kGroups, int kUnits, class V, bool kBias>
BAYESMLP_INLINE void sum_tile(const Panel<V> in, const Coefficients<V, kBias>& coefficients,
                              const int first_unit, V (&sums)[kGroups][kUnits]) {
  const std::ptrdiff_t unit_step = coefficients.output_step;
  const Scalar<V>* weight = coefficients.data + first_unit * unit_step;
  BAYESMLP_UNROLL
  for (int u = 0; u < kUnits; ++u) {
    BAYESMLP_UNROLL
    for (int g = 0; g < kGroups; ++g) sums[g][u] = kBias ? weight[u * unit_step - 1] - V{} : V{};
  }
  for (int i = 0; i < coefficients.inputs; ++i, weight += coefficients.input_step) {
    BAYESMLP_UNROLL
    for (int u = 0; u < kUnits; ++u) {
      BAYESMLP_UNROLL
      for (int g = 0; g < kGroups; ++g) sums[g][u] += weight[u * unit_step] * in.group(g)[i];
    }
  }
}

template <int kGroups, int kUnits, class Finish, class V, bool kBias>
BAYESMLP_INLINE void combine_tile(const Panel<V> in, const Coefficients<V, kBias>& coefficients,
                                  const int first_unit, const Panel<V> out) {
  V sums[kGroups][kUnits];
  sum_tile(in, coefficients, first_unit, sums);
  BAYESMLP_UNROLL
  for (int g = 0; g < kGroups; ++g) {
    BAYESMLP_UNROLL
    for (int u = 0; u < kUnits; ++u) Finish::apply(sums[g][u], out.group(g)[first_unit + u]);
  }
}

template <int kGroups, class Finish, class V, bool kBias>
void combine_strip(const Panel<V> in, const Coefficients<V, kBias> coefficients,
                   const Panel<V> out) {
  int unit = 0;
  for (; unit + kTileUnits <= coefficients.outputs; unit += kTileUnits) {
    combine_tile<kGroups, kTileUnits, Finish>(in, coefficients, unit, out);
  }
  for (; unit < coefficients.outputs; ++unit) {
    combine_tile<kGroups, 1, Finish>(in, coefficients, unit, out);
  }
}

// Calls Finish::apply(sum, cell) for each cell of out, with sum taken from in * coefficients.
template <class Finish, class V, bool kBias>
void combine(const Panel<V> in, const Coefficients<V, kBias>& coefficients, const Panel<V> out,
             const int groups) {
  int g = 0;
  for (; g + kTileGroups <= groups; g += kTileGroups) {
    combine_strip<kTileGroups, Finish>(in.from(g, 0), coefficients, out.from(g, 0));
  }
  for (; g < groups; ++g) combine_strip<1, Finish>(in.from(g, 0), coefficients, out.from(g, 0));
}

struct Assign {
  template <class V>
  static BAYESMLP_INLINE void apply(const V sum, V& cell) {
    cell = sum;
  }
};

struct Add {
  template <class V>
  static BAYESMLP_INLINE void apply(const V sum, V& cell) {
    cell += sum;
  }
};

// Lane-wise totals of left' * right, a row per column of left. `fresh` overwrites the old totals.
template <class V>
struct CrossProduct {
  Panel<V> left;
  Panel<V> right;
  Panel<V> totals;
  int groups;
  bool fresh;
};

template <int kLeft, int kRight, class V>
BAYESMLP_INLINE void cross_tile(const CrossProduct<V>& product, const int left, const int right) {
  const Panel<V> totals = product.totals.from(left, right);
  V sums[kLeft][kRight];
  BAYESMLP_UNROLL
  for (int l = 0; l < kLeft; ++l) {
    BAYESMLP_UNROLL
    for (int r = 0; r < kRight; ++r) sums[l][r] = product.fresh ? V{} : totals.group(l)[r];
  }
  const V* a = product.left.data + left;
  const V* b = product.right.data + right;
  for (int g = 0; g < product.groups; ++g, a += product.left.stride, b += product.right.stride) {
    BAYESMLP_UNROLL
    for (int l = 0; l < kLeft; ++l) {
      BAYESMLP_UNROLL
      for (int r = 0; r < kRight; ++r) sums[l][r] += a[l] * b[r];
    }
  }
  BAYESMLP_UNROLL
  for (int l = 0; l < kLeft; ++l) {
    BAYESMLP_UNROLL
    for (int r = 0; r < kRight; ++r) totals.group(l)[r] = sums[l][r];
  }
}

// Covers the columns from `right` on with tiles of width kRight, then with ever narrower ones.
template <int kLeft, int kRight, class V>
BAYESMLP_INLINE void cross_strip(const CrossProduct<V>& product, const int left, int right,
                                 const int right_columns) {
  for (; right + kRight <= right_columns; right += kRight) {
    cross_tile<kLeft, kRight>(product, left, right);
  }
  if constexpr (kRight > 1) {
    cross_strip<kLeft, std::min(kRight - 1, 4)>(product, left, right, right_columns);
  }
}

template <class V>
void accumulate(const CrossProduct<V> product, const int left_columns, const int right_columns) {
  int left = 0;
  for (; left + kTileUnits <= left_columns; left += kTileUnits) {
    cross_strip<kTileUnits, kTileSources>(product, left, 0, right_columns);
  }
  for (; left + 2 <= left_columns; left += 2)
    cross_strip<2, kTileSources + kTileSources / 3>(product, left, 0, right_columns);
  if (left < left_columns) cross_strip<1, 8>(product, left, 0, right_columns);
}
