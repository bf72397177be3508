// Kernel header: normal noise. Its parameters are the outputs' precisions.

template <class V>
struct Gaussian : Family {
  static constexpr bool kSeparable = true;
  static constexpr bool kQuadratic = true;

  static V error(const Cases<V>& cases, V* const deltas) {
    V total{};
    for (int k = 0; k < cases.count; ++k) {
      const V residual = cases.outputs[k] - cases.targets[k];
      deltas[k] = residual * splat<V>(cases.likelihood.parameters[k]);
      total += residual * deltas[k];
    }
    return total / 2;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) {
      product[k] = direction[k] * splat<V>(cases.likelihood.parameters[k]);
    }
  }

  static constexpr auto information_times = curvature_times;

  static int parameter_count(const int outputs, const Vector& /*constants*/) { return outputs; }

  static double log_normaliser(const Data& data, const Vector& precisions) {
    double total = 0;
    for (const double precision : precisions) total += std::log(precision) / 2;
    return data.total_weight() * total;
  }

  static double information(const Data& /*data*/, const Vector& precisions, const int output) {
    return precisions[output];
  }

  // The gamma prior is conjugate.
  static void draw(const Given& given, Random& random, Vector& precisions) {
    const double rows = given.data.total_weight();
    for (std::size_t k = 0; k < precisions.size(); ++k) {
      const ParameterPrior& prior = given.priors[k];
      if (!prior.learned()) continue;
      precisions[k] =
          random.gamma(prior.shape + rows / 2, prior.rate + squared_error(given, k) / 2);
    }
  }

  // MacKay's (1992) rule. Output k uses beta_k tr(A^-1 H_k) of the well-determined weights; a lone
  // output uses them all.
  static void estimate(const Given& given, const Uncertainty& uncertainty, Vector& precisions) {
    const Data& data = given.data;
    const bool alone = precisions.size() == 1;
    const Vector variances = alone ? Vector() : uncertainty.variances();
    for (std::size_t k = 0; k < precisions.size(); ++k) {
      const ParameterPrior& prior = given.priors[k];
      if (!prior.learned()) continue;
      double used = alone ? uncertainty.determined : 0;
      for (int row = 0; row < data.rows && !variances.empty(); ++row) {
        used += precisions[k] * data.weight(row) * variances[k * data.rows + row];
      }
      precisions[k] = (std::max(data.total_weight() - used, 0.0) + 2 * prior.shape) /
                      (squared_error(given, k) + 2 * prior.rate);
    }
  }

  static double squared_error(const Given& given, const std::size_t output) {
    const Data& data = given.data;
    double total = 0;
    for (int row = 0; row < data.rows; ++row) {
      const double residual =
          given.outputs[output * data.rows + row] - data.targets[output * data.stride + row];
      total += data.weight(row) * residual * residual;
    }
    return total;
  }
};
