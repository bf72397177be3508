// Kernel header: what a family's struct must give, for one group of rows at a time.

template <class V>
struct Cases {
  const V* outputs;  // before the output function
  const V* targets;
  int count;  // of outputs
  const Likelihood& likelihood;
  const Scalar<V>* derived = nullptr;  // from FamilyRules::derive
  // If not null, error() adds to these its derivatives by the derived values, times the weight.
  V* pulls = nullptr;
  V weight{};
};

template <class V>
struct FamilyKernels {
  // Returns the error, which is the negative log-likelihood less terms that the outputs do not
  // affect, and writes its derivatives by the outputs to `deltas`.
  V (*error)(const Cases<V>& cases, V* deltas);
  // product = C * direction, with C the error's second derivatives.
  void (*curvature_times)(const Cases<V>& cases, const V* direction, V* product);
  // The same with C averaged over the targets, which is never negative.
  void (*information_times)(const Cases<V>& cases, const V* direction, V* product);
  FamilyRules rules;
};

template <class F, class V>
FamilyKernels<V> family_kernels_of() {
  return {F::error,
          F::curvature_times,
          F::information_times,
          {F::responses, F::parameter_count, F::derive, F::log_normaliser, F::information,
           F::noise_precision, F::output_penalty, F::draw, F::estimate, F::kQuadratic, F::kRelative,
           F::kLogistic}};
}

// The exact curvature by central differences of the deltas, with a step for each output.
template <class F, class V, int kOutputs>
void differenced_curvature(const Cases<V>& cases, const V* const direction,
                           const V (&steps)[kOutputs], V* const product) {
  for (int k = 0; k < kOutputs; ++k) product[k] = V{};
  for (int j = 0; j < kOutputs; ++j) {
    for (const double sign : {-1.0, 1.0}) {
      V outputs[kOutputs];
      V deltas[kOutputs];
      for (int k = 0; k < kOutputs; ++k) outputs[k] = cases.outputs[k];
      outputs[j] += splat<V>(sign) * steps[j];
      F::error({outputs, cases.targets, kOutputs, cases.likelihood, cases.derived}, deltas);
      for (int k = 0; k < kOutputs; ++k) {
        product[k] += splat<V>(sign / 2) * direction[j] * deltas[k] / steps[j];
      }
    }
  }
}
