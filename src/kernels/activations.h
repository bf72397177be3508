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
