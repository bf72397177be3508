// Kernel header: normal noise, where the outputs are a mean and a log noise scale. The variance has
// a floor, or the likelihood of repeated rows would have no maximum. A constant, if there is one,
// is the log scale's ceiling, which it approaches by tanh from one below.

template <class V>
struct Heteroscedastic : Family {
  static constexpr double kLeastNoise = 0.003;

  static int responses(int /*outputs*/, const Vector& /*constants*/) { return 1; }

  struct Parts {
    V residual;
    V precision;
    V share;  // of the variance that lies above the floor
    V log_scale;
    V slope;  // the log scale's first and second derivatives by its output
    V bend;
  };

  static BAYESMLP_INLINE Parts parts(const Cases<V>& cases) {
    V log_scale = cases.outputs[1];
    V rise{};
    if (!cases.likelihood.constants.empty()) {
      const V knee = splat<V>(cases.likelihood.constants[0] - 1);
      rise = log_scale > knee ? tanh(log_scale - knee) : V{};
      log_scale = at_most(log_scale, knee) + rise;
    }
    const V learned = exp(2 * log_scale);
    const V precision = 1 / (learned + splat<V>(kLeastNoise * kLeastNoise));
    const V slope = 1 - rise * rise;
    return {cases.outputs[0] - cases.targets[0],
            precision,
            learned * precision,
            log_scale,
            slope,
            -2 * rise * slope};
  }

  static V error(const Cases<V>& cases, V* const deltas) {
    const Parts p = parts(cases);
    deltas[0] = p.residual * p.precision;
    deltas[1] = p.slope * p.share * (1 - p.residual * deltas[0]);
    // exp() saturates, and the error must go on rising where it does.
    const V beyond = at_least(p.log_scale - Format<V>::kLargestExponent / 2, V{});
    return (p.residual * deltas[0] - log(p.precision)) / 2 + beyond;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    const Parts p = parts(cases);
    const V square = p.residual * p.residual * p.precision;
    const V cross = -2 * p.residual * p.precision * p.share * p.slope;
    const V second =
        2 * p.share * ((1 - p.share) * (1 - square) + p.share * square) * p.slope * p.slope +
        p.bend * p.share * (1 - square);
    product[0] = p.precision * direction[0] + cross * direction[1];
    product[1] = cross * direction[0] + second * direction[1];
  }

  static void information_times(const Cases<V>& cases, const V* const direction, V* const product) {
    const Parts p = parts(cases);
    product[0] = p.precision * direction[0];
    product[1] = 2 * p.share * p.share * p.slope * p.slope * direction[1];
  }
};
