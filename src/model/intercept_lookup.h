// Kernel header: the groups' intercepts, which are looked up by index and added to the outputs.

template <class V>
class InterceptLookup {
 public:
  explicit InterceptLookup(const Data& data) : data_(data) {}

  int size() const { return data_.intercepts; }

  // Both take the `rows` rows from `first` on, whose outputs or deltas start at the top of the
  // panel.
  void add(const double* const intercepts, const int first, const int rows,
           const Panel<V> outputs) const {
    for (int j = 0; j < data_.lookups; ++j) {
      const int* const levels = data_.levels + j * data_.stride + first;
      V* cell = outputs.data + j % data_.grouped_outputs;
      int row = 0;
      for (; row + kLanes<V> <= rows; row += kLanes<V>, cell += outputs.stride) {
        *cell += gather(intercepts, levels + row, std::make_index_sequence<kLanes<V>>());
      }
      for (int lane = 0; row + lane < rows; ++lane) {
        (*cell)[lane] += static_cast<Scalar<V>>(intercepts[levels[row + lane]]);
      }
    }
  }

  // Lane by lane: neighbouring rows often share a level, and their sums would wait for each other.
  void accumulate(const Panel<V> deltas, const int first, const int rows,
                  double* const gradient) const {
    const std::ptrdiff_t step = deltas.stride * kLanes<V>;
    for (int j = 0; j < data_.lookups; ++j) {
      const int* const levels = data_.levels + j * data_.stride + first;
      const auto* const column =
          reinterpret_cast<const Scalar<V>*>(deltas.data + j % data_.grouped_outputs);
      for (int lane = 0; lane < kLanes<V>; ++lane) {
        std::ptrdiff_t cell = lane;
        for (int row = lane; row < rows; row += kLanes<V>, cell += step) {
          gradient[levels[row]] += column[cell];
        }
      }
    }
  }

 private:
  template <std::size_t... kLane>
  static BAYESMLP_INLINE V gather(const double* const values, const int* const indices,
                                  std::index_sequence<kLane...> /*lanes*/) {
    if constexpr (std::is_same_v<V, Floats>) {
      return __builtin_convertvector(WidenedFloats{values[indices[kLane]]...}, Floats);
    } else {
      return V{values[indices[kLane]]...};
    }
  }

  const Data data_;
};
