// Kernel header: ordered classes, where P(class <= k) is the logistic function of threshold k less
// the one output. The targets have a column for each class.
//
// The constants are the thresholds that fit the classes' overall shares. Each parameter multiplies
// a gap between two of them, and the derived values are the thresholds that result.

template <class V>
struct Ordinal : Family {
  static constexpr bool kLogistic = true;

  // The derivatives of the error by the two thresholds around each row's class, apart from the
  // gap's.
  struct Parts {
    V error;
    V over;   // the probability of a higher class
    V under;  // of a lower one
    V gap;
  };

  static BAYESMLP_INLINE Parts parts(const Cases<V>& cases) {
    const int last = static_cast<int>(cases.likelihood.constants.size());
    V lower{};
    V upper{};
    for (int k = 0; k < last; ++k) {
      upper += cases.targets[k] * splat<V>(cases.derived[k]);
      lower += cases.targets[k + 1] * splat<V>(cases.derived[k]);
    }
    const V has_lower = 1 - cases.targets[0];
    const V has_upper = 1 - cases.targets[last];
    const V below = lower - cases.outputs[0];
    const V above = cases.outputs[0] - upper;
    // F(u) - F(l) = F(u) (1 - F(l)) (1 - exp(l - u)), which has no difference of near numbers.
    const V width = at_least(upper - lower, splat<V>(1e-30));
    const V share =
        width < splat<V>(1e-3) ? width * (1 - width / 2 * (1 - width / 3)) : 1 - exp(-width);
    return {has_lower * softplus(below) + has_upper * softplus(above) -
                has_lower * has_upper * log(share),
            has_upper * logistic(above), has_lower * logistic(below),
            has_lower * has_upper * (1 - share) / share};
  }

  static V error(const Cases<V>& cases, V* const deltas) {
    const Parts p = parts(cases);
    deltas[0] = p.over - p.under;
    if (cases.pulls == nullptr) return p.error;
    const V by_upper = cases.weight * (-p.over - p.gap);
    const V by_lower = cases.weight * (p.under + p.gap);
    for (std::size_t k = 0; k < cases.likelihood.constants.size(); ++k) {
      cases.pulls[k] += cases.targets[k] * by_upper + cases.targets[k + 1] * by_lower;
    }
    return p.error;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    const Parts p = parts(cases);
    product[0] = direction[0] * (p.over * (1 - p.over) + p.under * (1 - p.under));
  }

  // The error is convex, so its own curvature serves.
  static constexpr auto information_times = curvature_times;

  static int responses(int /*outputs*/, const Vector& constants) {
    return static_cast<int>(constants.size()) + 1;
  }

  static int parameter_count(int /*outputs*/, const Vector& constants) {
    return std::max(static_cast<int>(constants.size()) - 1, 0);
  }

  // The gaps stretch away from the median, at zero, so that they hardly move the output's bias.
  static void derive(const Vector& constants, const Vector& parameters, Vector& thresholds) {
    thresholds = constants;
    double shift = 0;
    for (std::size_t j = 0; j < parameters.size(); ++j) {
      const double low = constants[j];
      const double high = constants[j + 1];
      thresholds[j + 1] = thresholds[j] + parameters[j] * (high - low);
      shift += (parameters[j] - 1) * (std::clamp(0.0, low, high) - low);
    }
    for (double& threshold : thresholds) threshold -= shift;
  }
};
