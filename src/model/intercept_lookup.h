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
    for_each(first, rows, outputs, [intercepts](const int level, Scalar<V>& output) {
      output += static_cast<Scalar<V>>(intercepts[level]);
    });
  }

  void accumulate(const Panel<V> deltas, const int first, const int rows,
                  double* const gradient) const {
    for_each(first, rows, deltas,
             [gradient](const int level, const Scalar<V> delta) { gradient[level] += delta; });
  }

 private:
  // Lane by lane: neighbouring rows often share a level, and their sums would wait for each other.
  template <class Visit>
  BAYESMLP_INLINE void for_each(const int first, const int rows, const Panel<V> panel,
                                const Visit& visit) const {
    const std::ptrdiff_t step = panel.stride * kLanes<V>;
    for (int j = 0; j < data_.lookups; ++j) {
      const int* const levels = data_.levels + j * data_.stride + first;
      auto* const column = reinterpret_cast<Scalar<V>*>(panel.data + j % data_.grouped_outputs);
      for (int lane = 0; lane < kLanes<V>; ++lane) {
        Scalar<V>* cell = column + lane;
        for (int row = lane; row < rows; row += kLanes<V>, cell += step) visit(levels[row], *cell);
      }
    }
  }

  const Data data_;
};
