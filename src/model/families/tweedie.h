// Kernel header: amounts with exact zeros and a log link, as a Poisson number of gamma amounts. The
// parameters are the precision 1 / phi and the gammas' shape a. A mean m has the variance phi m^p,
// where p = (2 + a) / (1 + a). The error is half the deviance.

template <class V>
struct Tweedie : Family {
  static constexpr bool kSeparable = true;

  // m^(2 - p) and y m^(1 - p) over phi, with p - 1 and 2 - p.
  struct Parts {
    V rising;
    V falling;
    V below;
    V above;
  };

  static BAYESMLP_INLINE Parts parts(const Cases<V>& cases, const int k, const V link) {
    const Vector& parameters = cases.likelihood.parameters;
    const V below = splat<V>(1 / (1 + parameters[1]));
    const V above = splat<V>(parameters[1] / (1 + parameters[1]));
    const V precision = splat<V>(parameters[0]);
    return {precision * exp(above * link), precision * cases.targets[k] * exp(-below * link), below,
            above};
  }

  static V error(const Cases<V>& cases, V* const deltas) {
    V total{};
    for (int k = 0; k < cases.count; ++k) {
      const Parts p = parts(cases, k, cases.outputs[k]);
      const V least = splat<V>(std::numeric_limits<Scalar<V>>::min());
      const V saturated = parts(cases, k, log(at_least(cases.targets[k], least))).falling;
      // exp() saturates, and the error must go on rising where it does.
      const V beyond = at_least(cases.outputs[k], -cases.outputs[k]) - Format<V>::kLargestExponent;
      deltas[k] = p.rising - p.falling;
      total += (p.rising - saturated) / p.above + (p.falling - saturated) / p.below +
               at_least(beyond, V{});
    }
    return total;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) {
      const Parts p = parts(cases, k, cases.outputs[k]);
      product[k] = direction[k] * (p.above * p.rising + p.below * p.falling);
    }
  }

  static void information_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) {
      product[k] = direction[k] * parts(cases, k, cases.outputs[k]).rising;
    }
  }

  static int parameter_count(int /*outputs*/, const Vector& /*constants*/) { return 2; }

  static double information(const Data& /*data*/, const Vector& parameters, int /*output*/) {
    return parameters[0];
  }

  // The log density of each positive y at the mean y. It is a series over the number of amounts
  // (Dunn and Smyth 2005), whose terms lie in a bell around their expected `count`. Where that is
  // wide, every few terms give the same sum.
  static double log_normaliser(const Data& data, const Vector& parameters) {
    const double shape = parameters[1];
    const double above = shape / (1 + shape);
    std::array<double, 64> errors{};
    const auto log_term = [&](const double j, const double count) {
      double own = 0;
      double& error = j < errors.size() ? errors[static_cast<std::size_t>(j)] : own;
      if (error == 0) error = stirling_error(j) + stirling_error(j * shape);
      return -(1 + shape) * (j * std::log1p((j - count) / count) + (count - j)) - error;
    };
    double total = 0;
    for (int i = 0; i < data.rows * data.responses; ++i) {
      const double y = data.targets[i / data.rows * data.stride + i % data.rows];
      if (y == 0 || data.weight(i % data.rows) == 0) continue;
      const double count = std::clamp(parameters[0] * std::pow(y, above) / above, 1e-300, 1e15);
      const double stride = std::max(1.0, std::floor(std::sqrt(count / (1 + shape)) / 1.5));
      const double first = std::max(1.0, std::floor(count));
      const double peak = std::max(log_term(first, count), log_term(first + 1, count));
      double sum = 0;
      for (const double step : {stride, -stride}) {
        double term = 1;
        for (double j = step > 0 ? first + step : first; j >= 1 && term > 1e-13; j += step) {
          sum += term = std::exp(log_term(j, count) - peak);
        }
      }
      total += data.weight(i % data.rows) *
               (peak + std::log(sum * stride * std::sqrt(shape) / (2 * kPi)) - std::log(y));
    }
    return total;
  }
};
