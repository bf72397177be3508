// Kernel header: what the data's factors add to a layer's sums. Its tables have the units across
// the lanes, so a square of rows and units is transposed on the way in or out.

template <class V>
class FactorLookup {
 public:
  // A unit's weights for the inputs start `offset` places into its own. With no units it is idle.
  FactorLookup(const Data& data, const int units, const int offset, const int stride)
      : data_(data),
        units_(data.factors == nullptr ? 0 : units),
        offset_(offset),
        stride_(stride),
        chunks_(groups_for<V>(units_)),
        by_column_(total(&Factor::columns), chunks_),
        by_level_(total(&Factor::levels), chunks_),
        pulls_(total(&Factor::levels), chunks_) {}

  bool active() const { return units_ > 0; }

  void set_weights(const double* const weights) {
    for_factors([&](const Factor& factor, const int first_level) {
      for (int unit = 0; unit < units_; ++unit) {
        const double* const own = weights + place(factor, unit);
        Scalar<V>* const cells = reinterpret_cast<Scalar<V>*>(by_column_.group(0)) + unit;
        for (std::ptrdiff_t j = 0; j < factor.columns(); ++j) {
          cells[j * chunks_ * kLanes<V>] = static_cast<Scalar<V>>(own[j]);
        }
      }
      for (int c = 0; c < chunks_; ++c) {
        const Panel<V> columns = by_column_.from(0, c);
        const Panel<V> levels = by_level_.from(first_level, c);
        V base{};
        for (int j = 0; j < factor.columns(); ++j) {
          base += splat<V>(factor.base[j]) * *columns.group(j);
        }
        for (int level = 0; level < factor.levels; ++level) {
          *levels.group(level) = base;
          pulls_.group(first_level + level)[c] = V{};
        }
        for (const Factor::Entry& entry : factor.entries) {
          *levels.group(entry.level) += splat<V>(entry.excess) * *columns.group(entry.column);
        }
      }
    });
  }

  // Both take the `rows` rows from `first` on, whose sums or deltas start at the top of the panel.
  void add(const int first, const int rows, const Panel<V> sums) const {
    for_squares(first, rows,
                [&](const int* const levels, const int first_level, const int g, const int c) {
                  V square[kLanes<V>];
                  BAYESMLP_UNROLL
                  for (int lane = 0; lane < kLanes<V>; ++lane) {
                    square[lane] = by_level_.group(first_level + levels[lane])[c];
                  }
                  transpose(square);
                  V* const cells = sums.group(g) + c * kLanes<V>;
                  const int count = units_ - c * kLanes<V>;
                  BAYESMLP_UNROLL
                  for (int u = 0; u < kLanes<V>; ++u) {
                    if (u < count) cells[u] += square[u];
                  }
                });
  }

  void accumulate(const int first, const int rows, const Panel<V> deltas) {
    for_squares(first, rows,
                [&](const int* const levels, const int first_level, const int g, const int c) {
                  const V* const cells = deltas.group(g) + c * kLanes<V>;
                  const int count = units_ - c * kLanes<V>;
                  V square[kLanes<V>];
                  BAYESMLP_UNROLL
                  for (int u = 0; u < kLanes<V>; ++u) square[u] = u < count ? cells[u] : V{};
                  transpose(square);
                  BAYESMLP_UNROLL
                  for (int lane = 0; lane < kLanes<V>; ++lane) {
                    pulls_.group(first_level + levels[lane])[c] += square[lane];
                  }
                });
  }

  // The derivatives by the factors' weights, over all that has accumulated since set_weights().
  void write_gradient(double* const gradient) {
    for_factors([&](const Factor& factor, const int first_level) {
      for (int c = 0; c < chunks_; ++c) {
        const Panel<V> columns = by_column_.from(0, c);
        const Panel<V> levels = pulls_.from(first_level, c);
        V all{};
        for (int level = 0; level < factor.levels; ++level) all += *levels.group(level);
        for (int j = 0; j < factor.columns(); ++j) {
          *columns.group(j) = splat<V>(factor.base[j]) * all;
        }
        for (const Factor::Entry& entry : factor.entries) {
          *columns.group(entry.column) += splat<V>(entry.excess) * *levels.group(entry.level);
        }
      }
      for (int unit = 0; unit < units_; ++unit) {
        double* const own = gradient + place(factor, unit);
        const auto* const cells = reinterpret_cast<const Scalar<V>*>(by_column_.group(0)) + unit;
        for (std::ptrdiff_t j = 0; j < factor.columns(); ++j) {
          own[j] = cells[j * chunks_ * kLanes<V>];
        }
      }
    });
  }

 private:
  std::ptrdiff_t place(const Factor& factor, const int unit) const {
    return offset_ + static_cast<std::ptrdiff_t>(unit) * stride_ + factor.first;
  }

  template <class Count>
  int total(const Count count) const {
    int sum = 0;
    for_factors(
        [&](const Factor& factor, int /*first_level*/) { sum += std::invoke(count, factor); });
    return sum;
  }

  template <class Visit>
  void for_factors(const Visit& visit) const {
    if (!active()) return;
    int first_level = 0;
    for (const Factor& factor : *data_.factors) {
      visit(factor, first_level);
      first_level += factor.levels;
    }
  }

  // Lanes past the last row have the first level, and deltas of zero.
  template <class Visit>
  void for_squares(const int first, const int rows, const Visit& visit) const {
    for_factors([&](const Factor& factor, const int first_level) {
      for (int row = 0; row < rows; row += kLanes<V>) {
        const int* levels = &factor.level_of[data_.first_row + first + row];
        int padded[kLanes<V>] = {};
        if (rows - row < kLanes<V>) levels = std::copy_n(levels, rows - row, padded) - (rows - row);
        for (int c = 0; c < chunks_; ++c) visit(levels, first_level, row / kLanes<V>, c);
      }
    });
  }

  const Data data_;
  const int units_;
  const int offset_;
  const int stride_;
  const int chunks_;           // of kLanes units
  PackedMatrix<V> by_column_;  // one factor's weights, or their derivatives
  PackedMatrix<V> by_level_;   // what each level adds to the sums
  PackedMatrix<V> pulls_;      // the derivatives by that
};
