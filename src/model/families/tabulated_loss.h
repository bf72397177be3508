// Kernel header: a loss that is not a likelihood, evaluated lane by lane. Its curvature is that of
// the parabola which iteratively reweighted least squares would use.

template <class V>
struct TabulatedLoss : Family {
  static V error(const Cases<V>& cases, V* const deltas) {
    const ResidualLoss& table = *cases.likelihood.loss;
    for (int k = 0; k < cases.count; ++k) deltas[k] = cases.outputs[k] - cases.targets[k];
    V total{};
    for (int lane = 0; lane < kLanes<V>; ++lane) {
      const double size = size_in(lane, deltas, cases);
      const ResidualLoss::Value value = table.at(size);
      total[lane] = value.loss;
      for (int k = 0; k < cases.count; ++k) {
        deltas[k][lane] = value.slope * table.size_slope(deltas[k][lane], size);
      }
    }
    return total;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) product[k] = cases.outputs[k] - cases.targets[k];
    V curvature{};
    for (int lane = 0; lane < kLanes<V>; ++lane) {
      const double size = std::max(size_in(lane, product, cases), 1e-3);
      curvature[lane] = cases.likelihood.loss->at(size).slope / size;
    }
    for (int k = 0; k < cases.count; ++k) product[k] = curvature * direction[k];
  }

  static constexpr auto information_times = curvature_times;

  static double size_in(const int lane, const V* const residuals, const Cases<V>& cases) {
    return cases.likelihood.loss->size_of(
        cases.count, reinterpret_cast<const Scalar<V>*>(residuals) + lane, kLanes<V>);
  }
};
