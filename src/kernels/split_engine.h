// Kernel header: the SplitEngine. Its passes meet in sums over all rows, so it keeps every row's
// units between them.

template <class V>
class FusedSplitEngine final : public SplitEngine {
  using Block = typename BlockNetwork<V>::Block;

 public:
  FusedSplitEngine(const Architecture& free, const int held, const std::string& family,
                   const Data& data)
      : net_(free, family, data, Keep::kRowsAndUnits),
        width_(1 + held),
        held_factors_(data, held, 1, free.layers().front().stride),
        features_(net_.groups, width_),
        row_weights_(net_.groups, 1),
        scratch_(net_.block_groups, std::max(net_.outputs, kTileUnits)),
        totals_(groups_for<V>(width_ * std::max(net_.outputs, kTileUnits)), kLanes<V>),
        scalars_(groups_for<V>(width_ * std::max(net_.outputs, 1 + free.inputs())), 1),
        sums_(static_cast<std::size_t>(width_) * kTileUnits) {
    for (int g = 0; g < net_.groups; ++g) features_.group(g)[0] = splat<V>(1);
  }

  void set_inputs(const double* const x) override { net_.packed.set_inputs(x); }

  void hold(const double* const held_weights, const double* const row_weights) override {
    const FlushSubnormals flush(std::is_same_v<V, Floats>);
    const Layer& layer = net_.layers.front();
    const Scalar<V>* const weights = as_scalars(held_weights, (width_ - 1) * layer.stride);
    const Panel<V> inputs = net_.packed.x.from(0);
    const Panel<V> held = features_.from(0, 1);
    const Coefficients<V, true> leading{weights + 1, net_.packed.runs.front().count, width_ - 1, 1,
                                        layer.stride};
    if (held_factors_.active()) {
      combine<Assign>(inputs.from(0, 1), leading, held, net_.groups);
      for (auto run = net_.packed.runs.begin() + 1; run != net_.packed.runs.end(); ++run) {
        const Coefficients<V, false> others{weights + 1 + run->first, run->count, width_ - 1, 1,
                                            layer.stride};
        combine<Add>(inputs.from(0, run->column), others, held, net_.groups);
      }
      held_factors_.set_weights(held_weights);
      held_factors_.add(0, net_.rows, held);
      net_.activation.activate(held, width_ - 1, net_.groups);
    } else {
      for (int g = 0; g < groups_for<V>((width_ - 1) * layer.stride); ++g) {
        *scalars_.group(g) *= splat<V>(net_.activation.gain);
      }
      net_.activation.forward(inputs.from(0, 1), leading, held, net_.groups);
    }
    pack(row_weights, net_.rows, net_.rows, 1, row_weights_.from(0));
  }

  void cross_features(const View& out) override {
    const FlushSubnormals flush(std::is_same_v<V, Floats>);
    net_.for_blocks([&](const Block& block) {
      for (int first = 0; first < width_; first += kTileUnits) {
        const int count = std::min(kTileUnits, width_ - first);
        const int rest = width_ - first;
        const Panel<V> features = features_.from(block.first, first);
        weigh(block, features, count);
        accumulate<V>({scratch_.from(0), features, {totals_.group(0), rest}, block.groups, true},
                      count, rest);
        sum_totals(totals_, count * rest, sums_.data());
        for (int j = 0; j < count; ++j) {
          add_scaled(1, sums_.data() + j * rest, &out(first, first + j), rest);
        }
      }
    });
  }

  void forward(const double* const free_weights, double* const overlaps) override {
    const FlushSubnormals flush(std::is_same_v<V, Floats>);
    net_.set_weights(free_weights);
    net_.for_blocks([&](const Block& block) {
      net_.forward(block);
      weigh(block, net_.units(block, net_.last), net_.outputs);
      add_overlaps(block, scratch_.from(0));
    });
    sum_totals(totals_, width_ * net_.outputs, overlaps);
  }

  void score(const double* const coefficients, const Likelihood& likelihood,
             double* const by_coefficients, Vector* const by_derived) override {
    const FlushSubnormals flush(std::is_same_v<V, Floats>);
    const auto matrix = by_output(coefficients);
    net_.derive(likelihood);
    V* const pulls = by_derived != nullptr ? net_.fresh_pulls() : nullptr;
    net_.for_blocks([&](const Block& block) {
      const Panel<V> top = net_.units(block, net_.last);
      add_columns(features_.from(block.first), matrix, top, block.groups);
      net_.score(block, likelihood, pulls);
      add_overlaps(block, top);
    });
    sum_totals(totals_, width_ * net_.outputs, by_coefficients);
    if (by_derived != nullptr) net_.sum_pulls(*by_derived);
  }

  void backward(const double* const absorbed, double* const gradient) override {
    const FlushSubnormals flush(std::is_same_v<V, Floats>);
    const auto matrix = by_output(absorbed);
    net_.for_blocks([&](const Block& block) {
      const Panel<V> top = net_.units(block, net_.last);
      for (int g = 0; g < block.groups; ++g) std::fill_n(scratch_.group(g), net_.outputs, V{});
      add_columns(features_.from(block.first), matrix, scratch_.from(0), block.groups);
      for (int g = 0; g < block.groups; ++g) {
        const V row_weights = *row_weights_.group(block.first + g);
        for (int k = 0; k < net_.outputs; ++k)
          top.group(g)[k] -= row_weights * scratch_.group(g)[k];
      }
      net_.accumulate_terms(block, top, gradient);
      net_.backward(block);
    });
    net_.write_gradient(gradient);
  }

 private:
  const Scalar<V>* as_scalars(const double* const values, const int count) {
    pack(values, 0, count, 1, scalars_.from(0));
    return reinterpret_cast<const Scalar<V>*>(scalars_.group(0));
  }

  Coefficients<V, false> by_output(const double* const values) {
    return {as_scalars(values, width_ * net_.outputs), width_, net_.outputs, 1, width_};
  }

  // Into the scratch.
  void weigh(const Block& block, const Panel<V> from, const int columns) {
    for (int g = 0; g < block.groups; ++g) {
      const V row_weights = *row_weights_.group(block.first + g);
      for (int j = 0; j < columns; ++j) scratch_.group(g)[j] = row_weights * from.group(g)[j];
    }
  }

  void add_overlaps(const Block& block, const Panel<V> by_output) {
    accumulate<V>({by_output,
                   features_.from(block.first),
                   {totals_.group(0), width_},
                   block.groups,
                   block.first == 0},
                  net_.outputs, width_);
  }

  BlockNetwork<V> net_;
  const int width_;
  FactorLookup<V> held_factors_;
  PackedMatrix<V> features_;
  PackedMatrix<V> row_weights_;
  PackedMatrix<V> scratch_;
  PackedMatrix<V> totals_;
  PackedMatrix<V> scalars_;
  Vector sums_;
};

inline std::unique_ptr<SplitEngine> make_fused_split_engine(const Architecture& free,
                                                            const int held,
                                                            const std::string& family,
                                                            const Data& data,
                                                            const Precision precision) {
  if (precision == Precision::kSingle) {
    return std::make_unique<FusedSplitEngine<Floats>>(free, held, family, data);
  }
  return std::make_unique<FusedSplitEngine<Doubles>>(free, held, family, data);
}
