// Kernel header: the forward and backward passes over one block of rows, which stays in the cache
// between the two.

template <class V>
class BlockNetwork {
 public:
  // Rows from group `first` on.
  struct Block {
    int first;
    int groups;
    int row;
    int rows;
    int source;  // its first group in `packed`
  };

  // If it `streams`, it packs each block anew, to spare a copy of its rows.
  BlockNetwork(const Architecture& architecture, const std::string& family, const Data& data,
               const bool streams = false)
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
        packed(data, architecture.inputs(), streams ? block_groups : groups),
        terms(data.terms),
        values(block_groups, columns.back()),
        deltas(1, outputs),
        parameters(groups_for<V>(size), 1),
        gained(groups_for<V>(size), 1),
        totals(groups_for<V>(size), kLanes<V>),
        first_factors_(data, layers.front().units, 1, layers.front().stride),
        skip_factors_(data, layers.back().skips > 0 ? outputs : 0,
                      layers.back().first + 1 + layers.back().inputs, layers.back().stride),
        term_values_(terms->count() > 0 ? block_groups * kLanes<V> : 0, outputs) {
    for (int g = 0; g < block_groups; ++g) {
      for (int l = 0; l < last; ++l) values.group(g)[columns[l]] = splat<V>(1);
    }
  }

  Block block_at(const int first) const {
    const int count = std::min(block_groups, groups - first);
    const int row = first * kLanes<V>;
    return {first, count, row, std::min(count * kLanes<V>, rows - row), packed.whole ? first : 0};
  }

  void set_weights(const double* const weights) {
    pack(weights, 0, size, 1, parameters.from(0));
    for (int g = 0; g < groups_for<V>(layers.back().first); ++g) {
      *gained.group(g) = splat<V>(activation.gain) * *parameters.group(g);
    }
    first_factors_.set_weights(weights);
    skip_factors_.set_weights(weights);
    term_parameters_ = weights + size;
  }

  // A layer's units within a matrix that is laid out like `values`.
  Panel<V> units(const PackedMatrix<V>& matrix, const int l) const {
    return matrix.from(0, columns[l] + 1);
  }

  // What feeds a layer: a column of ones, then the units or inputs below.
  Panel<V> sources(const Block& block, const int l) const {
    return l == 0 ? packed.x.from(block.source) : values.from(0, columns[l - 1]);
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

  // out = the weighted sums that reach layer l under the weights `flat`, but for the factors' part.
  void weighted_sums(const Block& block, const PackedMatrix<V>& flat, const int l,
                     const Panel<V> out) const {
    Coefficients<V, true> weights = upward<true>(flat, l);
    weights.inputs = dense_sources(l);
    combine<Assign>(sources(block, l).from(0, 1), weights, out, block.groups);
    const Layer& layer = layers[l];
    for_input_runs(l, [&](const InputRun& run, const int place) {
      const Coefficients<V, false> part{scalars(flat) + layer.first + place, run.count, layer.units,
                                        1, layer.stride};
      combine<Add>(packed.x.from(block.source, run.column), part, out, block.groups);
    });
  }

  void forward(const Block& block) {
    if (!packed.whole) packed.load_inputs(block.row, block.rows);
    for (int l = 0; l <= last; ++l) {
      const Panel<V> out = units(values, l);
      if (l == 0 && first_factors_.active()) {
        weighted_sums(block, parameters, 0, out);
        first_factors_.add(block.row, block.rows, out);
        if (last > 0) activation.activate(out, layers[0].units, block.groups);
      } else if (l < last) {
        activation.forward(sources(block, l).from(0, 1), upward<true>(gained, l), out,
                           block.groups);
      } else {
        weighted_sums(block, parameters, l, out);
      }
    }
    skip_factors_.add(block.row, block.rows, units(values, last));
    add_terms(block, term_parameters_, units(values, last));
  }

  // Terms work on plain columns, so that none has to be written for each instruction set.
  void add_terms(const Block& block, const double* const term_parameters, const Panel<V> top) {
    if (terms->count() == 0) return;
    const View added = term_values_.view().block(0, 0, block.rows, outputs);
    std::fill_n(added.data, added.stride * outputs, 0);
    terms->add(packed.term_columns(block.row, block.rows), term_parameters, added);
    for (int g = 0; g < block.groups; ++g) {
      for (int k = 0; k < outputs; ++k) {
        V values;
        read_lanes(&added(g * kLanes<V>, k), kLanes<V>, values);
        top.group(g)[k] += values;
      }
    }
  }

  // Adds to the part of a whole `gradient` that is the terms'; the first block starts it afresh.
  void accumulate_terms(const Block& block, const Panel<V> top_deltas, double* const gradient) {
    if (terms->size() == 0) return;
    if (block.first == 0) std::fill_n(gradient + size, terms->size(), 0);
    const View plain = term_values_.view().block(0, 0, block.rows, outputs);
    unpack(top_deltas, block.rows, outputs, plain.data, plain.stride);
    terms->add_gradient(packed.term_columns(block.row, block.rows), plain, gradient + size);
  }

  // Comes before any call of cases() or score() with this likelihood.
  void derive(const Likelihood& likelihood) {
    if (family.rules.derive != nullptr) {
      family.rules.derive(likelihood.constants, likelihood.parameters, exact_derived_);
      derived.assign(exact_derived_.begin(), exact_derived_.end());
    }
  }

  Cases<V> cases(const Block& block, const int g, const Likelihood& likelihood) const {
    return {units(values, last).group(g), packed.targets.group(block.source + g), outputs,
            likelihood, derived.data()};
  }

  // Returns the block's error and replaces the outputs by its derivatives. `pulls` is as in Cases.
  double score(const Block& block, const Likelihood& likelihood, V* const pulls = nullptr) {
    if (!packed.whole) packed.load_responses(block.row, block.rows);
    V total{};
    for (int g = 0; g < block.groups; ++g) {
      const V weight = *packed.case_weights.group(block.source + g);
      Cases<V> group = cases(block, g, likelihood);
      group.pulls = pulls;
      group.weight = weight;
      const V error = family.error(group, deltas.group(0));
      // Lanes that do not count may hold anything, even NaN.
      total += weight > 0 ? weight * error : V{};
      V* const top = units(values, last).group(g);
      for (int k = 0; k < outputs; ++k) top[k] = weight > 0 ? weight * deltas.group(0)[k] : V{};
    }
    return sum_lanes(total);
  }

  // Adds layer_deltas' * sources to layer l's totals; the first block starts them afresh.
  void accumulate_layer(const Block& block, const int l, const Panel<V> layer_deltas) {
    const auto add = [&](const Panel<V> from, const int place, const int count) {
      accumulate<V>({layer_deltas, from, layer_totals(l, place), block.groups, block.first == 0},
                    layers[l].units, count);
    };
    add(sources(block, l), 0, 1 + dense_sources(l));
    for_input_runs(l, [&](const InputRun& run, const int place) {
      add(packed.x.from(block.source, run.column), place, run.count);
    });
  }

  // Follows score(). Each layer's values are replaced by its deltas once they have been used.
  void backward(const Block& block) {
    skip_factors_.accumulate(block.row, block.rows, units(values, last));
    for (int l = last; l >= 0; --l) {
      accumulate_layer(block, l, units(values, l));
      if (l > 0) propagate(block, l);
    }
    first_factors_.accumulate(block.row, block.rows, units(values, 0));
  }

  // Follows backward() of every block.
  void write_gradient(double* const gradient) {
    sum_totals(totals, size, gradient);
    first_factors_.write_gradient(gradient);
    skip_factors_.write_gradient(gradient);
  }

  // From layer l's deltas to those of the layer below.
  void propagate(const Block& block, const int l) {
    activation.backward(units(values, l), downward(parameters, l), units(values, l - 1),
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

  // Enough to spread the cost of loading and storing the totals, and a multiple of every tile's.
  static constexpr int kBlockGroups = 48;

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
  PackedRows<V> packed;
  const std::shared_ptr<const Terms> terms;
  PackedMatrix<V> values;  // for each layer, a column of ones and then its units
  PackedMatrix<V> deltas;
  PackedMatrix<V> parameters;
  PackedMatrix<V> gained;  // the hidden layers' parameters, times the activation's gain
  PackedMatrix<V> totals;  // a vector per weight, whose lanes add up to its derivative
  std::vector<Scalar<V>> derived;

 private:
  // How many of a layer's sources follow its bias without a break.
  int dense_sources(const int l) const {
    return l == 0 ? packed.runs.front().count : layers[l].inputs;
  }

  // Calls visit(run, place) for the other inputs that reach layer l, with their place among a
  // unit's weights.
  template <class Visit>
  void for_input_runs(const int l, const Visit& visit) const {
    if (l > 0 && layers[l].skips == 0) return;
    for (std::size_t r = l == 0 ? 1 : 0; r < packed.runs.size(); ++r) {
      visit(packed.runs[r], 1 + (l == 0 ? 0 : layers[l].inputs) + packed.runs[r].first);
    }
  }

  static const Scalar<V>* scalars(const PackedMatrix<V>& flat) {
    return reinterpret_cast<const Scalar<V>*>(flat.group(0));
  }

  static std::vector<int> layer_columns(const std::vector<Layer>& layers) {
    std::vector<int> starts{0};
    for (const Layer& layer : layers) starts.push_back(starts.back() + 1 + layer.units);
    return starts;
  }

  Vector exact_derived_;
  FactorLookup<V> first_factors_;
  FactorLookup<V> skip_factors_;
  Matrix term_values_;  // a block's rows x outputs
  const double* term_parameters_ = nullptr;
  std::unique_ptr<PackedMatrix<V>> pulls_;
};
