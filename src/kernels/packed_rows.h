// Kernel header: an engine's copy of its rows, with the rows across the lanes.

// Adjacent inputs that are no part of a factor.
struct InputRun {
  int first;
  int count;
  int column;  // in the packed inputs, after their column of ones
};

// The first run starts at the first input, even if it is then empty.
inline std::vector<InputRun> input_runs(const Data& data, const int inputs) {
  std::vector<InputRun> runs{{0, inputs, 1}};
  for (std::size_t f = 0; data.factors != nullptr && f < data.factors->size(); ++f) {
    const Factor& factor = (*data.factors)[f];
    const int after = factor.first + factor.columns();
    runs.back().count = factor.first - runs.back().first;
    runs.push_back({after, inputs - after, runs.back().column + runs.back().count});
  }
  runs.erase(std::remove_if(runs.begin() + 1, runs.end(),
                            [](const InputRun& run) { return run.count == 0; }),
             runs.end());
  return runs;
}

template <class V>
class PackedRows {
 public:
  // If there are fewer `groups` than the data need, each block must be loaded before it is used.
  PackedRows(const Data& data, const int inputs, const int groups)
      : runs(input_runs(data, inputs)),
        whole(groups == groups_for<V>(data.rows)),
        x(groups, runs.back().column + runs.back().count),
        targets(groups, data.responses),
        case_weights(groups, 1),
        data_(data) {
    for (int g = 0; g < groups; ++g) x.group(g)[0] = splat<V>(1);
    load();
  }

  void load() {
    if (!whole) return;
    load_inputs(0, data_.rows);
    load_responses(0, data_.rows);
  }

  // With the data's stride.
  void set_inputs(const double* const inputs) {
    data_.x = inputs;
    if (whole) load_inputs(0, data_.rows);
  }

  ConstView term_columns(const int first, const int rows) const {
    return data_.term_view().block(first, 0, rows, data_.terms->columns());
  }

  void load_inputs(const int first, const int rows) {
    for (const InputRun& run : runs) {
      if (run.count == 0) continue;
      pack(data_.x + run.first * data_.stride + first, data_.stride, rows, run.count,
           x.from(0, run.column));
    }
  }

  // Lanes past the last row get a case weight of zero.
  void load_responses(const int first, const int rows) {
    if (data_.targets != nullptr) {
      pack(data_.targets + first, data_.stride, rows, data_.responses, targets.from(0));
    }
    for (int g = 0; g < groups_for<V>(rows); ++g) *case_weights.group(g) = splat<V>(1);
    if (data_.weights != nullptr) pack(data_.weights + first, 0, rows, 1, case_weights.from(0));
    for (int row = rows; row % kLanes<V> != 0; ++row) {
      (*case_weights.group(row / kLanes<V>))[row % kLanes<V>] = 0;
    }
  }

  const std::vector<InputRun> runs;
  const bool whole;
  const PackedMatrix<V> x;  // a column of ones, then the runs
  const PackedMatrix<V> targets;
  const PackedMatrix<V> case_weights;

 private:
  Data data_;
};
