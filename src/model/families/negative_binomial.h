// Kernel header: over-dispersed counts with a log link. Its parameters are each output's dispersion
// d = 1 / theta, and a mean m has the variance m (1 + d m). The error is half the deviance, written
// so that it keeps its precision for large counts and tends to Poisson's as d tends to zero.

template <class V>
struct NegativeBinomial : Family {
  static constexpr bool kSeparable = true;

  // Past this log mean the error is a straight line. exp() would saturate, and the error then fall.
  static constexpr double kLargestLink = Format<V>::kLargestExponent / 2;

  static V error(const Cases<V>& cases, V* const deltas) {
    V total{};
    for (int k = 0; k < cases.count; ++k) {
      const V d = splat<V>(cases.likelihood.parameters[k]);
      const V count = cases.targets[k];
      const V mean = mean_of(cases, k);
      const V beyond = at_least(cases.outputs[k] - splat<V>(kLargestLink), V{});
      deltas[k] = (mean - count) / (1 + d * mean);
      // log((1 + d m) / (1 + d y)). Near one, the correction restores what rounding took.
      const V ratio = (1 + d * mean) / (1 + d * count);
      const V correction = (d * (mean - count) / (1 + d * count) - (ratio - 1)) / ratio;
      const V log_ratio = log(ratio) + (ratio > splat<V>(0.5) ? correction : V{});
      total += (count + 1 / d) * (log_ratio + beyond) -
               count * (cases.outputs[k] - log(at_least(count, splat<V>(1e-30))));
    }
    return total;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    information_times(cases, direction, product);
    for (int k = 0; k < cases.count; ++k) {
      const V d = splat<V>(cases.likelihood.parameters[k]);
      product[k] *= (1 + d * cases.targets[k]) / (1 + d * mean_of(cases, k));
    }
  }

  static void information_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) {
      const V mean = mean_of(cases, k);
      product[k] = direction[k] * mean / (1 + splat<V>(cases.likelihood.parameters[k]) * mean);
    }
  }

  static BAYESMLP_INLINE V mean_of(const Cases<V>& cases, const int k) {
    return exp(at_most(cases.outputs[k], splat<V>(kLargestLink)));
  }

  static int parameter_count(const int outputs, const Vector& /*constants*/) { return outputs; }

  // The log probability of each count y at the mean y, less Poisson's. By Stirling's formula that
  // is s(y + theta) - s(theta) - log(1 + d y) / 2, where s is the formula's error (compare Loader
  // 2000).
  static double log_normaliser(const Data& data, const Vector& dispersions) {
    double total = 0;
    for (int k = 0; k < data.responses; ++k) {
      const double d = dispersions[k];
      const double at_zero = stirling_error(1 / d);
      const auto term = [&](const double count) {
        return stirling_error(count + 1 / d) - at_zero - std::log1p(d * count) / 2;
      };
      // Most counts are small, and each of those is worked out once.
      std::array<double, 64> frequencies{};
      for (int row = 0; row < data.rows; ++row) {
        const double count = data.targets[k * data.stride + row];
        if (count < frequencies.size()) {
          frequencies[static_cast<std::size_t>(count)] += data.weight(row);
        } else {
          total += data.weight(row) * term(count);
        }
      }
      for (std::size_t count = 1; count < frequencies.size(); ++count) {
        if (frequencies[count] > 0) total += frequencies[count] * term(count);
      }
    }
    return total;
  }

  // At the mean count, with half a count added in case all are zero.
  static double information(const Data& data, const Vector& dispersions, const int output) {
    double sum = 0.5;
    for (int row = 0; row < data.rows; ++row) {
      sum += data.weight(row) * data.targets[output * data.stride + row];
    }
    return 1 / (data.total_weight() / sum + dispersions[output]);
  }
};
