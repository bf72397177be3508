// Kernel header: a negative binomial count, or else an extra zero. The outputs are the count's log
// mean and the log odds of an extra zero.

template <class V>
struct ZeroInflated : NegativeBinomial<V> {
  using Counts = NegativeBinomial<V>;
  static constexpr bool kSeparable = false;

  static int responses(int /*outputs*/, const Vector& /*constants*/) { return 1; }
  static int parameter_count(int /*outputs*/, const Vector& /*constants*/) { return 1; }

  static double information(const Data& data, const Vector& dispersions, const int output) {
    return output == 0 ? Counts::information(data, dispersions, 0) : 0.1;
  }

  static BAYESMLP_INLINE V softplus(const V x) {
    return at_least(x, V{}) + log1p(exp(at_most(x, -x)));
  }
  static BAYESMLP_INLINE V chance(const V log_odds) { return 1 / (1 + exp(-log_odds)); }

  static V error(const Cases<V>& cases, V* const deltas) {
    const V plain = Counts::error({cases.outputs, cases.targets, 1, cases.likelihood}, deltas);
    const auto is_zero = cases.targets[0] == 0;
    // Those of an extra zero, given that the count is zero.
    const V log_odds = cases.outputs[1] + plain;
    deltas[0] *= is_zero ? chance(-log_odds) : splat<V>(1);
    deltas[1] = chance(cases.outputs[1]) - (is_zero ? chance(log_odds) : V{});
    return softplus(cases.outputs[1]) + (is_zero ? -cases.outputs[1] - softplus(-log_odds) : plain);
  }

  // The curvature if it were known which zeros are extra, less what not knowing takes (Louis 1982).
  template <bool kExpected>
  static void times(const Cases<V>& cases, const V* const direction, V* const product) {
    const V zero{};
    V slope;
    const V at_zero = Counts::error({cases.outputs, &zero, 1, cases.likelihood}, &slope);
    const V extra = chance(cases.outputs[1]);
    const V counted = chance(-cases.outputs[1] - at_zero);
    V zeros = cases.targets[0] == 0 ? splat<V>(1) : zero;
    V own;
    if constexpr (kExpected) {
      zeros = extra + (1 - extra) * exp(-at_zero);
      own = (1 - extra) * slope * direction[0];
    } else {
      Counts::curvature_times({cases.outputs, cases.targets, 1, cases.likelihood}, direction, &own);
      own *= 1 - zeros * (1 - counted);
    }
    const V lost = zeros * counted * (1 - counted) * (slope * direction[0] + direction[1]);
    product[1] = extra * (1 - extra) * direction[1] - lost;
    product[0] = own - slope * lost;
  }

  static constexpr auto curvature_times = times<false>;
  static constexpr auto information_times = times<true>;
};
