// Kernel header: Jacobians, and Hessian-vector products by the R-operator (Pearlmutter 1994).

class FusedCurvatureEngine final : public CurvatureEngine {
  using V = Doubles;
  using Block = BlockNetwork<V>::Block;

 public:
  FusedCurvatureEngine(const Architecture& architecture, const std::string& family,
                       const Data& data)
      : net_(architecture, family, data),
        direction_(groups_for<V>(net_.size), 1),
        tangents_(net_.block_groups, net_.columns.back()),
        sums_(net_.block_groups, net_.columns.back()),
        tangent_sums_(net_.block_groups, net_.columns.back()),
        scratch_(2, net_.columns.back()) {}

  void hessian_times(const double* const weights, const Likelihood& likelihood,
                     const double* const direction, const HessianPart part,
                     double* const product) override {
    net_.set_weights(weights);
    net_.derive(likelihood);
    pack(direction, 0, net_.size, 1, direction_.from(0));
    // The product may be written over the direction.
    const Vector term_direction(direction + net_.size, direction + net_.size + net_.terms->size());
    for (int first = 0; first < net_.groups; first += net_.block_groups) {
      const Block block = net_.block_at(first);
      net_.forward(block);
      forward_tangents(block);
      const Panel<V> top = net_.units(tangents_, net_.last);
      add_term_tangents(block, term_direction, top);
      score_tangents(block, likelihood, part);
      net_.accumulate_terms(block, top, product);
      net_.score(block, likelihood);
      backward_tangents(block);
    }
    sum_totals(net_.totals, net_.size, product);
  }

  void output_curvatures(const double* const weights, const Likelihood& likelihood,
                         const Curvature curvature, const View& out) override {
    const auto times = curvature == Curvature::kExact ? net_.family.curvature_times
                                                      : net_.family.information_times;
    V* const unit = scratch_.group(0);
    V* const column = scratch_.group(1);
    net_.derive(likelihood);
    net_.set_weights(weights);
    for (int first = 0; first < net_.groups; first += net_.block_groups) {
      const Block block = net_.block_at(first);
      net_.forward(block);
      for (int g = 0; g < block.groups; ++g) {
        const int row = block.row + g * kLanes<V>;
        for (int j = 0; j < net_.outputs; ++j) {
          for (int k = 0; k < net_.outputs; ++k) {
            unit[k] = k == j ? *net_.packed.case_weights.group(first + g) : V{};
          }
          times(net_.cases(block, g, likelihood), unit, column);
          for (int k = 0; k < net_.outputs; ++k) {
            write_lanes(column[k], net_.rows - row, out.column(j * net_.outputs + k) + row);
          }
        }
      }
    }
  }

  void jacobian(const double* const weights, const View& seeds, const View& out,
                const int* const places) override {
    const auto place = [places](const int i) { return places == nullptr ? i : places[i]; };
    net_.set_weights(weights);
    for (int first = 0; first < net_.groups; first += net_.block_groups) {
      const Block block = net_.block_at(first);
      net_.forward(block);
      pack(seeds.data + block.row, seeds.stride, block.rows, net_.outputs,
           net_.units(net_.values, net_.last));
      for (int l = net_.last; l >= 0; --l) {
        write_layer_jacobian(block, l, place, out);
        if (l > 0) net_.propagate(block, l);
      }
    }
    int written = 0;
    for (int i = 0; i < net_.size; ++i) written = std::max(written, place(i) + 1);
    for (int j = written; j < out.columns; ++j) std::fill_n(out.column(j), net_.rows, 0);
    net_.terms->for_each_derivative(
        net_.packed.term_columns(0, net_.rows),
        [&](const int row, const int k, const int j, const double value) {
          out(row, place(net_.size + j)) += seeds(row, k) * value;
        });
  }

 private:
  // R{a} = P z + W R{z}, and R{z} = h'(a) R{a}, where P is the direction.
  void forward_tangents(const Block& block) {
    for (int l = 0; l <= net_.last; ++l) {
      const Panel<V> tangents = net_.units(tangents_, l);
      net_.weighted_sums(block, direction_, l, tangents);
      if (l > 0) {
        combine<Add>(net_.units(tangents_, l - 1), net_.upward<false>(net_.parameters, l), tangents,
                     block.groups);
      }
      for (int g = 0; g < block.groups && l < net_.last; ++g) {
        find_derivatives(l, g);
        for (int j = 0; j < net_.layers[l].units; ++j) tangents.group(g)[j] *= scratch_.group(0)[j];
      }
    }
  }

  // An offset adds to the outputs, but not to their change.
  void add_term_tangents(const Block& block, const Vector& direction, const Panel<V> top) {
    net_.terms->for_each_derivative(
        net_.packed.term_columns(block.row, block.rows),
        [&](const int row, const int k, const int j, const double value) {
          top.group(row / kLanes<V>)[k][row % kLanes<V>] += value * direction[j];
        });
  }

  // R{delta} = C R{o}
  void score_tangents(const Block& block, const Likelihood& likelihood, const HessianPart part) {
    V* const curved = scratch_.group(0);
    for (int g = 0; g < block.groups; ++g) {
      V* const top = net_.units(tangents_, net_.last).group(g);
      net_.family.curvature_times(net_.cases(block, g, likelihood), top, curved);
      const V weight =
          part == HessianPart::kWhole ? *net_.packed.case_weights.group(block.first + g) : V{};
      for (int k = 0; k < net_.outputs; ++k) top[k] = weight > 0 ? weight * curved[k] : V{};
    }
  }

  // Layer by layer, the values become deltas and the tangents become R{delta}.
  void backward_tangents(const Block& block) {
    for (int l = net_.last; l >= 0; --l) {
      const Layer& layer = net_.layers[l];
      const Panel<V> deltas = net_.units(net_.values, l);
      const Panel<V> delta_tangents = net_.units(tangents_, l);
      net_.accumulate_layer(block, l, delta_tangents);
      if (l == 0) break;
      const Panel<V> tangents = net_.units(tangents_, l - 1);
      accumulate<V>({deltas, tangents, net_.layer_totals(l, 1), block.groups, false}, layer.units,
                    layer.inputs);

      const Panel<V> sums = sums_.from(0);
      const Panel<V> tangent_sums = tangent_sums_.from(0);
      combine<Assign>(deltas, net_.downward(net_.parameters, l), sums, block.groups);
      combine<Assign>(deltas, net_.downward(direction_, l), tangent_sums, block.groups);
      combine<Add>(delta_tangents, net_.downward(net_.parameters, l), tangent_sums, block.groups);
      for (int g = 0; g < block.groups; ++g) {
        find_derivatives(l - 1, g);
        const V* const slopes = scratch_.group(0);
        const V* const bends = scratch_.group(1);
        V* const values = net_.units(net_.values, l - 1).group(g);
        for (int j = 0; j < layer.inputs; ++j) {
          V& tangent = tangents.group(g)[j];
          tangent = bends[j] * tangent * sums.group(g)[j] + slopes[j] * tangent_sums.group(g)[j];
          values[j] = slopes[j] * sums.group(g)[j];
        }
      }
    }
  }

  void find_derivatives(const int l, const int g) {
    net_.activation.derivatives(net_.units(net_.values, l).group(g), net_.layers[l].units,
                                scratch_.group(0), scratch_.group(1));
  }

  // A weight's derivative is its unit's delta times its source.
  template <class Place>
  void write_layer_jacobian(const Block& block, const int l, const Place& place,
                            const View& out) const {
    const Layer& layer = net_.layers[l];
    const Panel<V> deltas = net_.units(net_.values, l);
    for (int j = 0; j < layer.units; ++j) {
      for (int i = 0; i < layer.stride; ++i) {
        const int own = place(layer.first + j * layer.stride + i);
        if (own < 0) continue;
        const Panel<V> source = i <= layer.inputs
                                    ? net_.sources(block, l).from(0, i)
                                    : net_.packed.x.from(block.first, i - layer.inputs);
        double* const column = out.column(own) + block.row;
        for (int g = 0; g < block.groups; ++g) {
          write_lanes(deltas.group(g)[j] * *source.group(g), block.rows - g * kLanes<V>,
                      column + g * kLanes<V>);
        }
      }
    }
  }

  BlockNetwork<V> net_;
  PackedMatrix<V> direction_;
  PackedMatrix<V> tangents_;  // laid out like the network's values
  PackedMatrix<V> sums_;
  PackedMatrix<V> tangent_sums_;
  PackedMatrix<V> scratch_;
};

inline std::unique_ptr<CurvatureEngine> make_fused_curvature_engine(
    const Architecture& architecture, const std::string& family, Data data) {
  data.factors = nullptr;
  return std::make_unique<FusedCurvatureEngine>(architecture, family, data);
}
