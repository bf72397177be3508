// Kernel header: Student noise. Its parameters are each output's precision, which is its scale to
// the power -2, and then the degrees of freedom.

template <class V>
struct Student : Family {
  static constexpr bool kSeparable = true;

  static V error(const Cases<V>& cases, V* const deltas) {
    const V power = splat<V>(df_of(cases) + 1);
    V total{};
    for (int k = 0; k < cases.count; ++k) {
      const V residual = cases.outputs[k] - cases.targets[k];
      const V scaled = residual * local_precisions(cases, k);
      deltas[k] = power * scaled / (1 + scaled * residual);
      total += log1p(scaled * residual);
    }
    return power * total / 2;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) {
      const V residual = cases.outputs[k] - cases.targets[k];
      const V square = residual * residual * local_precisions(cases, k);
      product[k] = direction[k] * splat<V>(df_of(cases) + 1) * local_precisions(cases, k) *
                   (1 - square) / ((1 + square) * (1 + square));
    }
  }

  static void information_times(const Cases<V>& cases, const V* const direction, V* const product) {
    const double df = df_of(cases);
    for (int k = 0; k < cases.count; ++k) {
      product[k] = direction[k] * splat<V>(cases.likelihood.parameters[k] * (df + 1) / (df + 3));
    }
  }

  static BAYESMLP_INLINE V local_precisions(const Cases<V>& cases, const int k) {
    return splat<V>(cases.likelihood.parameters[k] / df_of(cases));
  }

  static BAYESMLP_INLINE double df_of(const Cases<V>& cases) {
    return cases.likelihood.parameters[cases.count];
  }

  static int parameter_count(const int outputs, const Vector& /*constants*/) { return outputs + 1; }

  static double log_normaliser(const Data& data, const Vector& parameters) {
    double total = 0;
    for (int k = 0; k < data.responses; ++k) {
      total += std::log(parameters[k]) / 2 + log_peak_ratio(parameters.back());
    }
    return data.total_weight() * total;
  }

  static double information(const Data& /*data*/, const Vector& parameters, const int output) {
    return parameters[output];
  }

  // Of the Student density to the normal one. Threads avoid std::lgamma(), which writes to a
  // global.
  static double log_peak_ratio(const double df) {
    if (df > 200) return -1 / (4 * df) + 1 / (24 * df * df * df);
    return std::log(std::tgamma((df + 1) / 2) / std::tgamma(df / 2) / std::sqrt(df / 2));
  }
};
