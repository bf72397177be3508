// Kernel header: normal noise, where the outputs are a mean and a log noise scale. The variance has
// a floor, or the likelihood of repeated rows would have no maximum. The constants, if there are
// any, are the log scale's ceiling, which it approaches by tanh from one below, and the penalty of
// output_penalty().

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
    V excess;  // of the output beyond the floor or the ceiling
    V penalty;
  };

  static BAYESMLP_INLINE Parts parts(const Cases<V>& cases) {
    V log_scale = cases.outputs[1];
    V rise{};
    V excess{};
    V penalty{};
    if (!cases.likelihood.constants.empty()) {
      const V knee = splat<V>(cases.likelihood.constants[0] - 1);
      excess = log_scale - at_least(at_most(log_scale, knee + 1), splat<V>(std::log(kLeastNoise)));
      penalty = excess * excess > 0 ? splat<V>(cases.likelihood.constants[1]) : V{};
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
            -2 * rise * slope,
            excess,
            penalty};
  }

  static V error(const Cases<V>& cases, V* const deltas) {
    const Parts p = parts(cases);
    deltas[0] = p.residual * p.precision;
    deltas[1] = p.slope * p.share * (1 - p.residual * deltas[0]) + p.penalty * p.excess;
    // exp() saturates, and the error must go on rising where it does.
    const V beyond = at_least(p.log_scale - Format<V>::kLargestExponent / 2, V{});
    return (p.residual * deltas[0] - log(p.precision) + p.penalty * p.excess * p.excess) / 2 +
           beyond;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    const Parts p = parts(cases);
    const V square = p.residual * p.residual * p.precision;
    const V cross = -2 * p.residual * p.precision * p.share * p.slope;
    const V second =
        2 * p.share * ((1 - p.share) * (1 - square) + p.share * square) * p.slope * p.slope +
        p.bend * p.share * (1 - square);
    product[0] = p.precision * direction[0] + cross * direction[1];
    product[1] = cross * direction[0] + (second + p.penalty) * direction[1];
  }

  static void information_times(const Cases<V>& cases, const V* const direction, V* const product) {
    const Parts p = parts(cases);
    product[0] = p.precision * direction[0];
    product[1] = (2 * p.share * p.share * p.slope * p.slope + p.penalty) * direction[1];
  }

  // A prior that keeps the second output between the floor and the ceiling at the training rows.
  // The likelihood is flat beyond them, so its weights could grow until they picked out single
  // rows.
  static double output_penalty(const Data& data, const Vector& constants, const Vector& outputs) {
    double total = 0;
    for (int row = 0; row < data.rows && !constants.empty(); ++row) {
      const double output = outputs[data.rows + row];
      const double excess =
          output - std::max(std::min(output, constants[0]), std::log(kLeastNoise));
      total += data.weight(row) * constants[1] * excess * excess / 2;
    }
    return total;
  }
};
