// Kernel header: a softmax over the outputs. Each row's targets sum to one.

template <class V>
struct Categorical : Family {
  static constexpr bool kRelative = true;
  static constexpr bool kLogistic = true;

  static V error(const Cases<V>& cases, V* const deltas) {
    V largest;
    const V normaliser = softmax(cases, deltas, largest);
    V total = log(normaliser);
    for (int k = 0; k < cases.count; ++k) {
      total += cases.targets[k] * (largest - cases.outputs[k]);
      deltas[k] -= cases.targets[k];
    }
    return total;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    V largest;
    softmax(cases, product, largest);
    V mean{};
    for (int k = 0; k < cases.count; ++k) mean += product[k] * direction[k];
    for (int k = 0; k < cases.count; ++k) product[k] *= direction[k] - mean;
  }

  static constexpr auto information_times = curvature_times;

  // Returns the sum of exp(output - largest).
  static BAYESMLP_INLINE V softmax(const Cases<V>& cases, V* const probabilities, V& largest) {
    largest = cases.outputs[0];
    for (int k = 1; k < cases.count; ++k) largest = at_least(cases.outputs[k], largest);
    V normaliser{};
    for (int k = 0; k < cases.count; ++k) {
      probabilities[k] = exp(cases.outputs[k] - largest);
      normaliser += probabilities[k];
    }
    const V share = 1 / normaliser;
    for (int k = 0; k < cases.count; ++k) probabilities[k] *= share;
    return normaliser;
  }
};
