// Kernel header: the forward and backward passes over one block of rows, which stays in the cache
// between the two.

// Whose units' values are stored.
enum class Keep { kOneBlock, kAllRows };

template <class V>
class BlockNetwork {
 public:
  // Rows from group `first` on.
  struct Block {
    int first;
    int groups;
    int row;
    int rows;
    int slot;  // its first group in `values`
  };

  BlockNetwork(const Architecture& architecture, const std::string& family, const Data& data,
               const Keep keep = Keep::kOneBlock)
      : layers(architecture.layers()),
        last(architecture.hidden_layers()),
        outputs(architecture.outputs()),
        size(architecture.size()),
        rows(data.rows),
        groups(groups_for<V>(rows)),
        columns(layer_columns(layers)),
        block_groups(std::min(groups, kBlockGroups)),
        activation(activation_kernels<V>(architecture.activation())),
        family(family_kernels<V>(family)),
        x(groups, 1 + architecture.inputs()),
        targets(groups, data.responses),
        offsets(data.offsets == nullptr ? 0 : groups, outputs),
        case_weights(groups, 1),
        has_offsets(data.offsets != nullptr),
        lookup(data),
        kept_groups(keep == Keep::kAllRows ? groups : block_groups),
        values(kept_groups, columns.back()),
        deltas(1, outputs),
        parameters(groups_for<V>(size), 1),
        totals(groups_for<V>(size), kLanes<V>) {
    pack(data.x, data.stride, rows, architecture.inputs(), x.from(0, 1));
    pack(data.targets, data.stride, rows, data.responses, targets.from(0));
    pack(data.offsets, data.stride, rows, outputs, offsets.from(0));
    // Lanes past the last row keep a case weight of zero.
    for (int row = 0; row < rows; ++row) {
      (*case_weights.group(row / kLanes<V>))[row % kLanes<V>] =
          static_cast<Scalar<V>>(data.weight(row));
    }
    for (int g = 0; g < groups; ++g) x.group(g)[0] = splat<V>(1);
    for (int g = 0; g < kept_groups; ++g) {
      for (int l = 0; l < last; ++l) values.group(g)[columns[l]] = splat<V>(1);
    }
  }

  Block block_at(const int first) const {
    const int count = std::min(block_groups, groups - first);
    const int row = first * kLanes<V>;
    return {first, count, row, std::min(count * kLanes<V>, rows - row), first % kept_groups};
  }

  template <class Visit>
  void for_blocks(const Visit& visit) const {
    for (int first = 0; first < groups; first += block_groups) visit(block_at(first));
  }

  void set_inputs(const double* const inputs) {
    pack(inputs, rows, rows, layers.front().inputs, x.from(0, 1));
  }

  void set_weights(const double* const weights) {
    pack(weights, 0, size, 1, parameters.from(0));
    intercepts = weights + size;
  }

  // A layer's units within a matrix that is laid out like `values`.
  Panel<V> units(const PackedMatrix<V>& matrix, const int l) const {
    return matrix.from(0, columns[l] + 1);
  }

  Panel<V> units(const Block& block, const int l) const {
    return values.from(block.slot, columns[l] + 1);
  }

  // What feeds a layer: a column of ones, then the units or inputs below.
  Panel<V> sources(const Block& block, const int l) const {
    return l == 0 ? x.from(block.first) : values.from(block.slot, columns[l - 1]);
  }

  // Views of a flat weight vector as one layer's matrices.
  template <bool kBias>
  Coefficients<V, kBias> upward(const PackedMatrix<V>& flat, const int l) const {
    const Layer& layer = layers[l];
    return {scalars(flat) + layer.first + 1, layer.inputs, layer.units, 1, layer.stride};
  }
  Coefficients<V, false> downward(const PackedMatrix<V>& flat, const int l) const {
    const Layer& layer = layers[l];
    return {scalars(flat) + layer.first + 1, layer.units, layer.inputs, layer.stride, 1};
  }

  // out = the weighted sums that reach layer l under the weights `flat`.
  void weighted_sums(const Block& block, const PackedMatrix<V>& flat, const int l,
                     const Panel<V> out) const {
    const Layer& layer = layers[l];
    combine<Assign>(sources(block, l).from(0, 1), upward<true>(flat, l), out, block.groups);
    if (layer.skips == 0) return;
    const Coefficients<V, false> skip{scalars(flat) + layer.first + 1 + layer.inputs, layer.skips,
                                      layer.units, 1, layer.stride};
    combine<Add>(x.from(block.first, 1), skip, out, block.groups);
  }

  void forward(const Block& block) {
    for (int l = 0; l < last; ++l) {
      activation.forward(sources(block, l).from(0, 1), upward<true>(parameters, l), units(block, l),
                         block.groups);
    }
    const Panel<V> top = units(block, last);
    weighted_sums(block, parameters, last, top);
    lookup.add(intercepts, block.row, block.rows, top);
    if (!has_offsets) return;
    for (int g = 0; g < block.groups; ++g) {
      for (int k = 0; k < outputs; ++k) top.group(g)[k] += offsets.group(block.first + g)[k];
    }
  }

  // Comes before any call of cases() or score() with this likelihood.
  void derive(const Likelihood& likelihood) {
    if (family.rules.derive != nullptr) {
      family.rules.derive(likelihood.constants, likelihood.parameters, derived);
    }
  }

  Cases<V> cases(const Block& block, const int g, const Likelihood& likelihood) const {
    return {units(block, last).group(g), targets.group(block.first + g), outputs, likelihood,
            derived.data()};
  }

  // Returns the block's error and replaces the outputs by its derivatives. `pulls` is as in Cases.
  double score(const Block& block, const Likelihood& likelihood, V* const pulls = nullptr) {
    V total{};
    for (int g = 0; g < block.groups; ++g) {
      const V weight = *case_weights.group(block.first + g);
      Cases<V> group = cases(block, g, likelihood);
      group.pulls = pulls;
      group.weight = weight;
      const V error = family.error(group, deltas.group(0));
      // Lanes that do not count may hold anything, even NaN.
      total += weight > 0 ? weight * error : V{};
      V* const top = units(block, last).group(g);
      for (int k = 0; k < outputs; ++k) top[k] = weight > 0 ? weight * deltas.group(0)[k] : V{};
    }
    return sum_lanes(total);
  }

  // Adds layer_deltas' * sources to layer l's totals; the first block starts them afresh.
  void accumulate_layer(const Block& block, const int l, const Panel<V> layer_deltas) {
    const Layer& layer = layers[l];
    const bool fresh = block.first == 0;
    accumulate<V>({layer_deltas, sources(block, l), layer_totals(l, 0), block.groups, fresh},
                  layer.units, 1 + layer.inputs);
    if (layer.skips == 0) return;
    accumulate<V>({layer_deltas, x.from(block.first, 1), layer_totals(l, 1 + layer.inputs),
                   block.groups, fresh},
                  layer.units, layer.skips);
  }

  // Follows score(). Each layer's values are replaced by its deltas once they have been used.
  void backward(const Block& block) {
    for (int l = last; l >= 0; --l) {
      accumulate_layer(block, l, units(block, l));
      if (l > 0) propagate(block, l);
    }
  }

  // From layer l's deltas to those of the layer below.
  void propagate(const Block& block, const int l) {
    activation.backward(units(block, l), downward(parameters, l), units(block, l - 1),
                        block.groups);
  }

  Panel<V> layer_totals(const int l, const int first_source) const {
    return {totals.group(0) + layers[l].first + first_source, layers[l].stride};
  }

  // Where score() adds the derivatives by the family's derived values. Follows derive().
  V* fresh_pulls() {
    if (!pulls_) pulls_ = std::make_unique<PackedMatrix<V>>(1, derived.size());
    for (std::size_t i = 0; i < derived.size(); ++i) pulls_->group(0)[i] = V{};
    return pulls_->group(0);
  }

  void sum_pulls(Vector& by_derived) const {
    by_derived.resize(derived.size());
    for (std::size_t i = 0; i < derived.size(); ++i) by_derived[i] = sum_lanes(pulls_->group(0)[i]);
  }

  // Enough to spread the cost of loading and storing the totals.
  static constexpr int kBlockGroups = 32;

  const std::vector<Layer> layers;
  const int last;  // the output layer's index
  const int outputs;
  const int size;
  const int rows;
  const int groups;
  const std::vector<int> columns;  // where each layer starts in `values`, and the end
  const int block_groups;
  const ActivationKernels<V> activation;
  const FamilyKernels<V> family;
  const PackedMatrix<V> x;
  const PackedMatrix<V> targets;
  const PackedMatrix<V> offsets;
  const PackedMatrix<V> case_weights;
  const bool has_offsets;
  const InterceptLookup<V> lookup;
  const double* intercepts = nullptr;
  const int kept_groups;
  PackedMatrix<V> values;  // for each layer, a column of ones and then its units
  PackedMatrix<V> deltas;
  PackedMatrix<V> parameters;
  PackedMatrix<V> totals;  // a vector per weight, whose lanes add up to its derivative
  Vector derived;

 private:
  static const Scalar<V>* scalars(const PackedMatrix<V>& flat) {
    return reinterpret_cast<const Scalar<V>*>(flat.group(0));
  }

  static std::vector<int> layer_columns(const std::vector<Layer>& layers) {
    std::vector<int> starts{0};
    for (const Layer& layer : layers) starts.push_back(starts.back() + 1 + layer.units);
    return starts;
  }

  std::unique_ptr<PackedMatrix<V>> pulls_;
};
