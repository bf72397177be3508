// Kernel header: what a layer does with its activation, compiled for each one.

// So few outputs are worked out together with the last hidden layer.
constexpr int kMostFusedOutputs = 2;

// The way back from those outputs to some units of that layer.
template <class V>
struct FusedOutputs {
  Panel<V> deltas;  // the outputs'
  Coefficients<V, true> outgoing;
  Panel<V> outgoing_totals;  // a row for each output
  Panel<V> bias_totals;      // a row for each unit
  int groups;
  bool fresh;  // as in CrossProduct
};

template <class V>
struct ActivationKernels {
  // The next two take the weights times this.
  double gain;
  // out = h(in * weights)
  void (*forward)(Panel<V> in, const Coefficients<V, true>& weights, Panel<V> out, int groups);
  // The same, and top = out * outgoing
  void (*forward_to_output)(Panel<V> in, const Coefficients<V, true>& weights, Panel<V> out,
                            const Coefficients<V, true>& outgoing, Panel<V> top, int groups);
  // sums = h(sums)
  void (*activate)(Panel<V> sums, int units, int groups);
  // z = h'(z) * (deltas * weights), in place
  void (*backward)(Panel<V> deltas, const Coefficients<V, false>& weights, Panel<V> z, int groups);
  // The same for up to kTileUnits units, whose biases and outgoing weights get their totals too
  void (*backward_from_output)(const FusedOutputs<V>& outputs, Panel<V> z, int units);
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

template <int kUnits, class Activation, int kGroups, int kOutputs, class V>
BAYESMLP_INLINE void output_tile(const Panel<V> in, const Coefficients<V, true>& weights,
                                 const int first_unit, const Panel<V> out,
                                 const Coefficients<V, true>& outgoing,
                                 V (&outputs)[kOutputs][kGroups]) {
  V sums[kGroups][kUnits];
  sum_tile(in, weights, first_unit, sums);
  BAYESMLP_UNROLL
  for (int g = 0; g < kGroups; ++g) {
    Activation::prepare(sums[g]);
    BAYESMLP_UNROLL
    for (int k = 0; k < kOutputs; ++k) {
      const Scalar<V>* const own = outgoing.data + k * outgoing.output_step + first_unit;
      BAYESMLP_UNROLL
      for (int u = 0; u < kUnits; ++u) outputs[k][g] += own[u] * sums[g][u];
    }
    BAYESMLP_UNROLL
    for (int u = 0; u < kUnits; ++u) out.group(g)[first_unit + u] = sums[g][u];
  }
}

template <int kGroups, int kOutputs, class Activation, class V>
void output_strip(const Panel<V> in, const Coefficients<V, true> weights, const Panel<V> out,
                  const Coefficients<V, true> outgoing, const Panel<V> top) {
  V outputs[kOutputs][kGroups];
  BAYESMLP_UNROLL
  for (int k = 0; k < kOutputs; ++k) {
    BAYESMLP_UNROLL
    for (V& output : outputs[k]) output = outgoing.data[k * outgoing.output_step - 1] - V{};
  }
  int unit = 0;
  for (; unit + kTileUnits <= weights.outputs; unit += kTileUnits) {
    output_tile<kTileUnits, Activation>(in, weights, unit, out, outgoing, outputs);
  }
  for (; unit + 2 <= weights.outputs; unit += 2) {
    output_tile<2, Activation>(in, weights, unit, out, outgoing, outputs);
  }
  if (unit < weights.outputs) output_tile<1, Activation>(in, weights, unit, out, outgoing, outputs);
  BAYESMLP_UNROLL
  for (int k = 0; k < kOutputs; ++k) {
    BAYESMLP_UNROLL
    for (int g = 0; g < kGroups; ++g) top.group(g)[k] = outputs[k][g];
  }
}

template <class Activation, class V>
void forward_to_output(const Panel<V> in, const Coefficients<V, true>& weights, const Panel<V> out,
                       const Coefficients<V, true>& outgoing, const Panel<V> top,
                       const int groups) {
  constexpr int kGroups = 3;
  const bool lone = outgoing.outputs == 1;
  const auto wide =
      lone ? output_strip<kGroups, 1, Activation, V> : output_strip<kGroups, 2, Activation, V>;
  const auto narrow = lone ? output_strip<1, 1, Activation, V> : output_strip<1, 2, Activation, V>;
  int g = 0;
  for (; g + kGroups <= groups; g += kGroups)
    wide(in.from(g, 0), weights, out.from(g, 0), outgoing, top.from(g, 0));
  for (; g < groups; ++g) narrow(in.from(g, 0), weights, out.from(g, 0), outgoing, top.from(g, 0));
}

template <class H, class V>
void activate(const Panel<V> sums, const int units, const int groups) {
  for (int g = 0; g < groups; ++g) {
    for (V* sum = sums.group(g); sum < sums.group(g) + units; ++sum) *sum = H::value(*sum);
  }
}

template <int kUnits, int kOutputs, class H, class V>
BAYESMLP_INLINE void delta_tile(const FusedOutputs<V>& outputs, const Panel<V> z, const int first) {
  V outgoing[kOutputs][kUnits];
  V by_outgoing[kOutputs][kUnits];
  V by_bias[kUnits];
  BAYESMLP_UNROLL
  for (int u = 0; u < kUnits; ++u) {
    BAYESMLP_UNROLL
    for (int k = 0; k < kOutputs; ++k) {
      outgoing[k][u] = outputs.outgoing.data[k * outputs.outgoing.output_step + first + u] - V{};
      by_outgoing[k][u] = outputs.fresh ? V{} : outputs.outgoing_totals.group(k)[first + u];
    }
    by_bias[u] = outputs.fresh ? V{} : *outputs.bias_totals.group(first + u);
  }
  const Panel<V> deltas = outputs.deltas;
  for (int g = 0, groups = outputs.groups; g < groups; ++g) {
    const V delta = deltas.group(g)[0];
    const V second = deltas.group(g)[kOutputs - 1];
    V* const values = z.group(g) + first;
    BAYESMLP_UNROLL
    for (int u = 0; u < kUnits; ++u) {
      const V product = delta * values[u];
      by_outgoing[0][u] += product;
      if constexpr (kOutputs == 2) {
        by_outgoing[1][u] += second * values[u];
        values[u] = (outgoing[0][u] * delta + outgoing[1][u] * second) * H::slope(values[u]);
      } else {
        // For tanh, delta * slope can use that product again.
        values[u] = outgoing[0][u] * (std::is_same_v<H, Tanh> ? delta - product * values[u]
                                                              : delta * H::slope(values[u]));
      }
      by_bias[u] += values[u];
    }
  }
  BAYESMLP_UNROLL
  for (int u = 0; u < kUnits; ++u) {
    BAYESMLP_UNROLL
    for (int k = 0; k < kOutputs; ++k)
      outputs.outgoing_totals.group(k)[first + u] = by_outgoing[k][u];
    *outputs.bias_totals.group(first + u) = by_bias[u];
  }
}

template <class H, class V>
void backward_from_output(const FusedOutputs<V>& outputs, const Panel<V> z, const int units) {
  const bool lone = outputs.outgoing.outputs == 1;
  if (units == kTileUnits) {
    return lone ? delta_tile<kTileUnits, 1, H>(outputs, z, 0)
                : delta_tile<kTileUnits, 2, H>(outputs, z, 0);
  }
  for (int unit = 0; unit < units; ++unit) {
    lone ? delta_tile<1, 1, H>(outputs, z, unit) : delta_tile<1, 2, H>(outputs, z, unit);
  }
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
