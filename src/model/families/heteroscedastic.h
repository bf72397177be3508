// Kernel header: normal noise, where the outputs are a mean and a log noise scale. The variance has
// a floor, or the likelihood of repeated rows would have no maximum. The constants, if there are
// any, are the log scale's ceiling, which it approaches by tanh from one below, and the penalty of
// output_penalty().
//
// A third is the variance that an outlier adds, and the odds of one are then a parameter. Without
// outliers, the network would give each of the training rows' a wide noise of its own, and leave
// none for new ones.

template <class V>
struct Heteroscedastic : Family {
  static constexpr double kLeastNoise = 0.003;

  static int responses(int /*outputs*/, const Vector& /*constants*/) { return 1; }

  static bool has_outliers(const Vector& constants) { return constants.size() > 2; }
  static int parameter_count(int /*outputs*/, const Vector& constants) {
    return has_outliers(constants) ? 1 : 0;
  }

  static double log_normaliser(const Data& data, const Vector& odds) {
    return odds.empty() ? 0 : -data.total_weight() * std::log1p(odds[0]);
  }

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

  // What the chance of an outlier takes off the error, each kind's share of the row, and an
  // outlier's precision.
  struct Outlier {
    V gain;
    V in_core;
    V in_tail;
    V precision;
  };

  static BAYESMLP_INLINE Outlier outlier(const Cases<V>& cases, const Parts& p) {
    if (!has_outliers(cases.likelihood.constants)) return {V{}, splat<V>(1), V{}, V{}};
    const V narrowing = 1 / (1 + splat<V>(cases.likelihood.constants[2]) * p.precision);
    const V gap = splat<V>(std::log(cases.likelihood.parameters[0])) +
                  (log(narrowing) + p.residual * p.residual * p.precision * (1 - narrowing)) / 2;
    const V odds = exp_or_zero(at_most(gap, -gap));
    const V likelier = 1 / (1 + odds);
    return {at_least(gap, V{}) + log1p(odds), gap > 0 ? odds * likelier : likelier,
            gap > 0 ? likelier : odds * likelier, narrowing * p.precision};
  }

  static V error(const Cases<V>& cases, V* const deltas) {
    const Parts p = parts(cases);
    const Outlier o = outlier(cases, p);
    const V square = p.residual * p.residual;
    deltas[0] = p.residual * (o.in_core * p.precision + o.in_tail * o.precision);
    deltas[1] = p.slope * p.share *
                    (o.in_core * (1 - square * p.precision) +
                     o.in_tail * o.precision / p.precision * (1 - square * o.precision)) +
                p.penalty * p.excess;
    // exp() saturates, and the error must go on rising where it does.
    const V beyond = at_least(p.log_scale - Format<V>::kLargestExponent / 2, V{});
    return (square * p.precision - log(p.precision) + p.penalty * p.excess * p.excess) / 2 +
           beyond - o.gain;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    const Parts p = parts(cases);
    if (has_outliers(cases.likelihood.constants)) {
      const V steps[] = {splat<V>(1e-4) * exp(log(p.precision) / -2), splat<V>(1e-4)};
      return differenced_curvature<Heteroscedastic>(cases, direction, steps, product);
    }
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
    const Outlier o = outlier(cases, p);
    product[0] = (o.in_core * p.precision + o.in_tail * o.precision) * direction[0];
    product[1] = (2 * o.in_core * p.share * p.share * p.slope * p.slope + p.penalty) * direction[1];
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
