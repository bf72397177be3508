// Kernel header: a sigmoid for each output, for the binomial and multilabel families.

template <class V>
struct Bernoulli : Family {
  static constexpr bool kLogistic = true;

  static V error(const Cases<V>& cases, V* const deltas) {
    V total{};
    for (int k = 0; k < cases.count; ++k) {
      const V logit = cases.outputs[k];
      const V odds = exp(at_most(logit, -logit));  // of the less likely outcome
      const V likelier = logit > V{} ? splat<V>(1) : V{};
      const V miss = likelier - cases.targets[k];
      total += miss * logit + log1p(odds);
      deltas[k] = miss + (1 - 2 * likelier) * odds / (1 + odds);
    }
    return total;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) {
      product[k] = direction[k] * logistic(cases.outputs[k]) * logistic(-cases.outputs[k]);
    }
  }

  static constexpr auto information_times = curvature_times;
};
