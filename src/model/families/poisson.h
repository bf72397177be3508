// Kernel header: counts with a log link. The error is half the deviance, so that it keeps its
// precision for large counts.

template <class V>
struct Poisson : Family {
  static constexpr bool kSeparable = true;

  static V error(const Cases<V>& cases, V* const deltas) {
    V total{};
    for (int k = 0; k < cases.count; ++k) {
      const V count = cases.targets[k];
      deltas[k] = exp(cases.outputs[k]) - count;
      total += deltas[k] - count * (cases.outputs[k] - log(at_least(count, splat<V>(1e-30))));
    }
    return total;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) product[k] = direction[k] * exp(cases.outputs[k]);
  }

  static constexpr auto information_times = curvature_times;
};
