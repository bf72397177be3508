// Kernel header: the hidden units' activations z = h(a). Derivatives are written in terms of z, so
// that a need not be kept: slope is h', and bend is h'' / h'.

struct Tanh {
  template <class V>
  static BAYESMLP_INLINE V value(const V a) {
    return tanh(a);
  }
  template <class V>
  static BAYESMLP_INLINE V slope(const V z) {
    return 1 - z * z;
  }
  template <class V>
  static BAYESMLP_INLINE V bend(const V z) {
    return -2 * z;
  }
};

struct Logistic {
  template <class V>
  static BAYESMLP_INLINE V value(const V a) {
    return logistic(a);
  }
  template <class V>
  static BAYESMLP_INLINE V slope(const V z) {
    return z - z * z;
  }
  template <class V>
  static BAYESMLP_INLINE V bend(const V z) {
    return 1 - 2 * z;
  }
};

struct Softplus {
  template <class V>
  static BAYESMLP_INLINE V value(const V a) {
    return softplus(a);
  }
  template <class V>
  static BAYESMLP_INLINE V slope(const V z) {
    return 1 - exp(-z);
  }
  template <class V>
  static BAYESMLP_INLINE V bend(const V z) {
    return exp(-z);
  }
};

struct Relu {
  template <class V>
  static BAYESMLP_INLINE V value(const V a) {
    return at_least(a, V{});
  }
  template <class V>
  static BAYESMLP_INLINE V slope(const V z) {
    return z > V{} ? splat<V>(1) : V{};
  }
  template <class V>
  static BAYESMLP_INLINE V bend(const V /*z*/) {
    return V{};
  }
};

struct Identity {
  template <class V>
  static BAYESMLP_INLINE V value(const V a) {
    return a;
  }
  template <class V>
  static BAYESMLP_INLINE V slope(const V /*z*/) {
    return splat<V>(1);
  }
  template <class V>
  static BAYESMLP_INLINE V bend(const V /*z*/) {
    return V{};
  }
};

// What a layer does with its activation, compiled for each one.
template <class V>
struct ActivationKernels {
  // out = h(in * weights)
  void (*forward)(Panel<V> in, const Coefficients<V, true>& weights, Panel<V> out, int groups);
  // z = h'(z) * (deltas * weights), in place
  void (*backward)(Panel<V> deltas, const Coefficients<V, false>& weights, Panel<V> z, int groups);
  void (*derivatives)(const V* z, int count, V* slopes, V* bends);
};

template <class H>
struct Activate {
  template <class V>
  static BAYESMLP_INLINE void apply(const V sum, V& cell) {
    cell = H::value(sum);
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
void derivatives(const V* const z, const int count, V* const slopes, V* const bends) {
  for (int j = 0; j < count; ++j) {
    slopes[j] = H::slope(z[j]);
    bends[j] = H::bend(z[j]);
  }
}

template <class H, class V>
ActivationKernels<V> kernels_of() {
  return {combine<Activate<H>, V, true>, combine<TimesSlope<H>, V, false>, derivatives<H, V>};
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
