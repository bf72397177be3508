// Kernel header: what a family's struct must give, for one group of rows at a time.

template <class V>
struct Cases {
  const V* outputs;  // before the output function
  const V* targets;
  int count;  // of outputs
  const Likelihood& likelihood;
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

template <template <class> class Definition, class V>
FamilyKernels<V> kernels_of() {
  using F = Definition<V>;
  return {
      F::error,
      F::curvature_times,
      F::information_times,
      {F::responses, F::parameter_count, F::log_normaliser, F::information, F::draw, F::estimate}};
}
