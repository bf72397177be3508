// Kernel header: what a layer does with its activation, compiled for each one.

template <class V>
struct ActivationKernels {
  // The next takes the weights times this.
  double gain;
  // out = h(in * weights)
  void (*forward)(Panel<V> in, const Coefficients<V, true>& weights, Panel<V> out, int groups);
  // sums = h(sums)
  void (*activate)(Panel<V> sums, int units, int groups);
  // z = h'(z) * (deltas * weights), in place
  void (*backward)(Panel<V> deltas, const Coefficients<V, false>& weights, Panel<V> z, int groups);
  void (*derivatives)(const V* z, int count, V* slopes, V* bends);
};

template <class H>
struct Activate {
  template <class V>
  static BAYESMLP_INLINE void apply(const V sum, V& cell) {
    cell = std::is_same_v<H, Tanh> ? tanh_of_gained(sum) : H::value(sum);
  }
};

template <class H>
struct TimesSlope {
  template <class V>
  static BAYESMLP_INLINE void apply(const V sum, V& cell) {
    cell = sum * H::slope(cell);
  }
};

template <class H, class V>
void activate(const Panel<V> sums, const int units, const int groups) {
  for (int g = 0; g < groups; ++g) {
    for (V* sum = sums.group(g); sum < sums.group(g) + units; ++sum) *sum = H::value(*sum);
  }
}

template <class H, class V>
void derivatives(const V* const z, const int count, V* const slopes, V* const bends) {
  for (int j = 0; j < count; ++j) {
    slopes[j] = H::slope(z[j]);
    bends[j] = H::bend(z[j]);
  }
}

template <class H, class V>
ActivationKernels<V> kernels_of() {
  return {std::is_same_v<H, Tanh> ? kTanhGain<V> : 1, combine<Activate<H>, V, true>, activate<H, V>,
          combine<TimesSlope<H>, V, false>, derivatives<H, V>};
}

template <class V>
ActivationKernels<V> activation_kernels(const std::string& name) {
  if (name == "tanh") return kernels_of<Tanh, V>();
  if (name == "logistic") return kernels_of<Logistic, V>();
  if (name == "softplus") return kernels_of<Softplus, V>();
  if (name == "relu") return kernels_of<Relu, V>();
  if (name == "identity") return kernels_of<Identity, V>();
  throw std::invalid_argument("Unknown activation: " + name);
}
