// Kernel header: what a layer does with its activation, compiled for each one.

// The way back from a network's only output to some units of its last hidden layer.
template <class V>
struct LoneOutput {
  Panel<V> deltas;  // the output's
  const Scalar<V>* outgoing;
  V* outgoing_totals;
  Panel<V> bias_totals;  // a row for each unit
  int groups;
  bool fresh;  // as in CrossProduct
};

template <class V>
struct ActivationKernels {
  // The next two take the weights times this.
  double gain;
  // out = h(in * weights)
  void (*forward)(Panel<V> in, const Coefficients<V, true>& weights, Panel<V> out, int groups);
  // The same, and top = the bias just before `outgoing` + out * outgoing
  void (*forward_to_output)(Panel<V> in, const Coefficients<V, true>& weights, Panel<V> out,
                            const Scalar<V>* outgoing, Panel<V> top, int groups);
  // sums = h(sums)
  void (*activate)(Panel<V> sums, int units, int groups);
  // z = h'(z) * (deltas * weights), in place
  void (*backward)(Panel<V> deltas, const Coefficients<V, false>& weights, Panel<V> z, int groups);
  // The same for up to kTileUnits units, whose biases and outgoing weights get their totals too
  void (*backward_from_output)(const LoneOutput<V>& output, Panel<V> z, int units);
  void (*derivatives)(const V* z, int count, V* slopes, V* bends);
};

template <class H>
struct Activate : Assign {
  template <class V, int kUnits>
  static BAYESMLP_INLINE void prepare(V (&sums)[kUnits]) {
    BAYESMLP_UNROLL
    for (V& sum : sums) sum = H::value(sum);
  }
};

// With kPairs, two units share a division, at the price of five multiplications.
template <Range kRange, bool kPairs>
struct ActivateTanh : Assign {
  template <class V, int kUnits>
  static BAYESMLP_INLINE void prepare(V (&sums)[kUnits]) {
    constexpr int kStep = kPairs && kUnits % 2 == 0 ? 2 : 1;
    BAYESMLP_UNROLL
    for (int u = 0; u < kUnits; u += kStep) {
      const Fraction<V> a = tanh_fraction<kRange>(sums[u]);
      if constexpr (kStep == 1) {
        sums[u] = a.top / a.bottom;
      } else {
        const Fraction<V> b = tanh_fraction<kRange>(sums[u + 1]);
        const V inverse = 1 / (a.bottom * b.bottom);
        sums[u] = a.top * b.bottom * inverse;
        sums[u + 1] = b.top * a.bottom * inverse;
      }
    }
  }
};

template <class H>
struct TimesSlope : Unprepared {
  template <class V>
  static BAYESMLP_INLINE void apply(const V sum, V& cell) {
    cell = sum * H::slope(cell);
  }
};

template <int kUnits, class Activation, int kGroups, class V>
BAYESMLP_INLINE void output_tile(const Panel<V> in, const Coefficients<V, true>& weights,
                                 const int first_unit, const Panel<V> out,
                                 const Scalar<V>* const outgoing, V (&outputs)[kGroups]) {
  V sums[kGroups][kUnits];
  sum_tile(in, weights, first_unit, sums);
  BAYESMLP_UNROLL
  for (int g = 0; g < kGroups; ++g) {
    Activation::prepare(sums[g]);
    BAYESMLP_UNROLL
    for (int u = 0; u < kUnits; ++u) outputs[g] += outgoing[first_unit + u] * sums[g][u];
    BAYESMLP_UNROLL
    for (int u = 0; u < kUnits; ++u) out.group(g)[first_unit + u] = sums[g][u];
  }
}

template <int kGroups, class Activation, class V>
void output_strip(const Panel<V> in, const Coefficients<V, true> weights, const Panel<V> out,
                  const Scalar<V>* const outgoing, const Panel<V> top) {
  V outputs[kGroups];
  BAYESMLP_UNROLL
  for (V& output : outputs) output = outgoing[-1] - V{};
  int unit = 0;
  for (; unit + kTileUnits <= weights.outputs; unit += kTileUnits) {
    output_tile<kTileUnits, Activation>(in, weights, unit, out, outgoing, outputs);
  }
  for (; unit + 2 <= weights.outputs; unit += 2) {
    output_tile<2, Activation>(in, weights, unit, out, outgoing, outputs);
  }
  if (unit < weights.outputs) output_tile<1, Activation>(in, weights, unit, out, outgoing, outputs);
  BAYESMLP_UNROLL
  for (int g = 0; g < kGroups; ++g) *top.group(g) = outputs[g];
}

template <class Activation, class V>
void forward_to_output(const Panel<V> in, const Coefficients<V, true>& weights, const Panel<V> out,
                       const Scalar<V>* const outgoing, const Panel<V> top, const int groups) {
  constexpr int kGroups = 3;
  int g = 0;
  for (; g + kGroups <= groups; g += kGroups) {
    output_strip<kGroups, Activation>(in.from(g, 0), weights, out.from(g, 0), outgoing,
                                      top.from(g, 0));
  }
  for (; g < groups; ++g) {
    output_strip<1, Activation>(in.from(g, 0), weights, out.from(g, 0), outgoing, top.from(g, 0));
  }
}

template <class H, class V>
void activate(const Panel<V> sums, const int units, const int groups) {
  for (int g = 0; g < groups; ++g) {
    for (V* sum = sums.group(g); sum < sums.group(g) + units; ++sum) *sum = H::value(*sum);
  }
}

template <int kUnits, class H, class V>
BAYESMLP_INLINE void delta_tile(const LoneOutput<V>& output, const Panel<V> z, const int first) {
  V outgoing[kUnits];
  V by_outgoing[kUnits];
  V by_bias[kUnits];
  BAYESMLP_UNROLL
  for (int u = 0; u < kUnits; ++u) {
    outgoing[u] = output.outgoing[first + u] - V{};
    by_outgoing[u] = output.fresh ? V{} : output.outgoing_totals[first + u];
    by_bias[u] = output.fresh ? V{} : *output.bias_totals.group(first + u);
  }
  const Panel<V> deltas = output.deltas;
  for (int g = 0, groups = output.groups; g < groups; ++g) {
    const V delta = *deltas.group(g);
    V* const values = z.group(g) + first;
    BAYESMLP_UNROLL
    for (int u = 0; u < kUnits; ++u) {
      const V product = delta * values[u];
      by_outgoing[u] += product;
      // For tanh, delta * slope can use that product again.
      values[u] = outgoing[u] * (std::is_same_v<H, Tanh> ? delta - product * values[u]
                                                         : delta * H::slope(values[u]));
      by_bias[u] += values[u];
    }
  }
  BAYESMLP_UNROLL
  for (int u = 0; u < kUnits; ++u) {
    output.outgoing_totals[first + u] = by_outgoing[u];
    *output.bias_totals.group(first + u) = by_bias[u];
  }
}

template <class H, class V>
void backward_from_output(const LoneOutput<V>& output, const Panel<V> z, const int units) {
  if (units == kTileUnits) return delta_tile<kTileUnits, H>(output, z, 0);
  for (int unit = 0; unit < units; ++unit) delta_tile<1, H>(output, z, unit);
}

template <class H, class V>
void derivatives(const V* const z, const int count, V* const slopes, V* const bends) {
  for (int j = 0; j < count; ++j) {
    slopes[j] = H::slope(z[j]);
    bends[j] = H::bend(z[j]);
  }
}

template <class H, class V, class Activation = Activate<H>>
ActivationKernels<V> kernels_of() {
  return {std::is_same_v<H, Tanh> ? kTanhGain<V> : 1,
          combine<Activation, V, true>,
          forward_to_output<Activation, V>,
          activate<H, V>,
          combine<TimesSlope<H>, V, false>,
          backward_from_output<H, V>,
          derivatives<H, V>};
}

template <class V, Range kRange>
ActivationKernels<V> tanh_kernels() {
  if constexpr (kVectorBytes == 64) {
    if (divides_slowly()) return kernels_of<Tanh, V, ActivateTanh<kRange, true>>();
  }
  return kernels_of<Tanh, V, ActivateTanh<kRange, false>>();
}

// Both ranges give the same values.
template <class V, Range kRange = Range::kAny>
ActivationKernels<V> activation_kernels(const std::string& name) {
  constexpr Range kUsed = std::is_same_v<V, Doubles> ? kRange : Range::kAny;
  if (name == "tanh") return tanh_kernels<V, kUsed>();
  if (name == "logistic") return kernels_of<Logistic, V>();
  if (name == "softplus") return kernels_of<Softplus, V>();
  if (name == "relu") return kernels_of<Relu, V>();
  if (name == "identity") return kernels_of<Identity, V>();
  throw std::invalid_argument("Unknown activation: " + name);
}
