// Kernel header: positive amounts with a log link. Its parameters are each output's shape a, and a
// mean m has the variance m^2 / a. The error is half the deviance.

template <class V>
struct Gamma : Family {
  static constexpr bool kSeparable = true;

  static V error(const Cases<V>& cases, V* const deltas) {
    V total{};
    for (int k = 0; k < cases.count; ++k) {
      const V shape = splat<V>(cases.likelihood.parameters[k]);
      const V excess = log_ratio(cases, k);
      // exp() saturates, and the error must go on rising where it does.
      const V beyond = at_least(excess - Format<V>::kLargestExponent, V{});
      deltas[k] = shape * (1 - exp(excess));
      total += shape * (2 * beyond - excess) - deltas[k];
    }
    return total;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    information_times(cases, direction, product);
    for (int k = 0; k < cases.count; ++k) product[k] *= exp(log_ratio(cases, k));
  }

  static void information_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) {
      product[k] = direction[k] * splat<V>(cases.likelihood.parameters[k]);
    }
  }

  // Of the amount to its mean.
  static BAYESMLP_INLINE V log_ratio(const Cases<V>& cases, const int k) {
    const V least = splat<V>(std::numeric_limits<Scalar<V>>::min());
    return log(at_least(cases.targets[k], least)) - cases.outputs[k];
  }

  static int parameter_count(const int outputs, const Vector& /*constants*/) { return outputs; }

  // a log a - a - log Gamma(a), by Stirling's formula and its error.
  static double log_normaliser(const Data& data, const Vector& shapes) {
    double total = 0;
    for (const double shape : shapes) total += std::log(shape) / 2 - stirling_error(shape);
    return data.total_weight() * total;
  }

  static double information(const Data& /*data*/, const Vector& shapes, const int output) {
    return shapes[output];
  }
};
