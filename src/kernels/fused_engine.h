// Kernel header: the Engine, as loops over blocks of rows.

template <class V>
class FusedEngine final : public Engine {
 public:
  FusedEngine(const Architecture& architecture, const std::string& family, const Data& data,
              const bool streams)
      : net_(architecture, family, data, streams), stride_(data.rows) {}

  double error_of(const double* const outputs, const Likelihood& likelihood, double* const deltas,
                  Vector* const by_derived) override {
    net_.derive(likelihood);
    V* const pulls = by_derived != nullptr ? net_.fresh_pulls() : nullptr;
    const Panel<V> top = net_.units(net_.values, net_.last);
    double total = 0;
    for (int first = 0; first < net_.groups; first += net_.block_groups) {
      const auto block = net_.block_at(first);
      pack(outputs + block.row, stride_, block.rows, net_.outputs, top);
      total += net_.score(block, likelihood, pulls);
      if (deltas != nullptr) unpack(top, block.rows, net_.outputs, deltas + block.row, stride_);
    }
    if (by_derived != nullptr) net_.sum_pulls(*by_derived);
    return total;
  }

  double gradient(const double* const weights, const Likelihood& likelihood, double* const gradient,
                  Vector* const by_derived) override {
    net_.derive(likelihood);
    V* const pulls = by_derived != nullptr ? net_.fresh_pulls() : nullptr;
    const double total = backpropagate(weights, likelihood, pulls, nullptr, gradient);
    if (by_derived != nullptr) net_.sum_pulls(*by_derived);
    return total;
  }

  void carry_back(const double* const weights, const double* const deltas,
                  double* const gradient) override {
    backpropagate(weights, {}, nullptr, deltas, gradient);
  }

  void values(const double* const weights, const int layer, double* const values) override {
    net_.set_weights(weights);
    for (int first = 0; first < net_.groups; first += net_.block_groups) {
      const auto block = net_.block_at(first);
      net_.forward(block);
      unpack(net_.units(net_.values, layer), block.rows, net_.layers[layer].units,
             values + block.row, stride_);
    }
  }

  void set_inputs(const double* const x) override { net_.packed.set_inputs(x); }
  void reload_rows() override { net_.packed.load(); }

 private:
  // Any `deltas` stand in for the likelihood's.
  double backpropagate(const double* const weights, const Likelihood& likelihood, V* const pulls,
                       const double* const deltas, double* const gradient) {
    const FlushSubnormals flush(std::is_same_v<V, Floats>);
    net_.set_weights(weights);
    double total = 0;
    for (int first = 0; first < net_.groups; first += net_.block_groups) {
      const auto block = net_.block_at(first);
      net_.forward(block);
      const Panel<V> top = net_.units(net_.values, net_.last);
      if (deltas == nullptr) {
        total += net_.score(block, likelihood, pulls);
      } else {
        // Lanes past the last row must add nothing.
        std::fill_n(top.group(block.groups - 1), net_.outputs, V{});
        pack(deltas + block.row, stride_, block.rows, net_.outputs, top);
      }
      net_.accumulate_terms(block, top, gradient);
      net_.backward(block);
    }
    net_.write_gradient(gradient);
    return total;
  }

  BlockNetwork<V> net_;
  const std::ptrdiff_t stride_;
};

inline std::unique_ptr<Engine> make_fused_engine(const Architecture& architecture,
                                                 const std::string& family, const Data& data,
                                                 const Precision precision, const bool streams) {
  if (precision == Precision::kSingle) {
    return std::make_unique<FusedEngine<Floats>>(architecture, family, data, streams);
  }
  return std::make_unique<FusedEngine<Doubles>>(architecture, family, data, streams);
}
