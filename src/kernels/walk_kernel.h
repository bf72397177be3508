// Kernel header: a network's outputs along a walk. The first layer's sums are carried from step to
// step, so a step costs one term's weights and the layers above, however many terms there are.

inline void walk_network(const Architecture& architecture, const double* const weights,
                         const ConstView& x, const Walk& walk, const View& out) {
  using V = Doubles;
  const std::vector<Layer>& layers = architecture.layers();
  const Layer& first = layers.front();
  const ActivationKernels<V> activation = activation_kernels<V>(architecture.activation());
  int widest = 0;
  for (const Layer& layer : layers) widest = std::max(widest, layer.units);
  const PackedMatrix<V> sums(kTileGroups, first.units);
  const PackedMatrix<V> moves(kTileGroups, 1);
  const PackedMatrix<V> values(2 * kTileGroups, widest);
  Vector at_start(first.units);
  for (int u = 0, i = 0; u < first.units; ++u, i += first.stride) {
    at_start[u] = weights[i] + dot(weights + i + 1, walk.start, first.inputs);
  }
  for (int row = 0; row < x.rows; row += kTileGroups * kLanes<V>) {
    const int rows = std::min(kTileGroups * kLanes<V>, x.rows - row);
    const int groups = groups_for<V>(rows);
    for (int g = 0; g < groups; ++g) {
      for (int u = 0; u < first.units; ++u) sums.group(g)[u] = splat<V>(at_start[u]);
    }
    double* cells = out.data + row;
    for (const std::vector<int>* const step : walk.steps) {
      for (const int i : *step) {
        if (i >= first.inputs) continue;
        pack(x.data + i * x.column_step + row, 0, rows, 1, moves.from(0));
        for (int g = 0; g < groups; ++g) *moves.group(g) -= walk.start[i];
        const Coefficients<V, false> own{weights + 1 + i, 1, first.units, 1, first.stride};
        combine<Add>(moves.from(0), own, sums.from(0), groups);
      }
      Panel<V> below = values.from(0);
      Panel<V> above = values.from(kTileGroups);
      for (int g = 0; g < groups; ++g) std::copy_n(sums.group(g), first.units, below.group(g));
      for (auto layer = layers.begin() + 1; layer != layers.end(); ++layer) {
        activation.activate(below, layer->inputs, groups);
        const Coefficients<V, true> upward{weights + layer->first + 1, layer->inputs, layer->units,
                                           1, layer->stride};
        combine<Assign>(below, upward, above, groups);
        std::swap(below, above);
      }
      unpack(below, rows, out.columns, cells, out.stride);
      cells += x.rows;
    }
  }
}
