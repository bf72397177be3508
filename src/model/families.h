// Kernel header: each family's error for one group of rows, and its derivatives by the outputs.
// Errors are negative log-likelihoods, less the terms that the weights do not affect.

template <class V>
struct Cases {
  const V* outputs;  // before the output function
  const V* targets;
  int count;  // of outputs
  const Likelihood& likelihood;
};

template <class V>
struct FamilyKernels {
  // Returns the error and writes its derivatives to `deltas`.
  V (*error)(const Cases<V>& cases, V* deltas);
  // product = C * direction, with C the error's second derivatives.
  void (*curvature_times)(const Cases<V>& cases, const V* direction, V* product);
  // The same with C averaged over the targets, which is never negative.
  void (*information_times)(const Cases<V>& cases, const V* direction, V* product);
};

template <class V>
struct Gaussian {
  static V error(const Cases<V>& cases, V* const deltas) {
    V total{};
    for (int k = 0; k < cases.count; ++k) {
      const V residual = cases.outputs[k] - cases.targets[k];
      deltas[k] = residual * splat<V>(cases.likelihood.noise_precisions[k]);
      total += residual * deltas[k];
    }
    return total / 2;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) {
      product[k] = direction[k] * splat<V>(cases.likelihood.noise_precisions[k]);
    }
  }
};

// A sigmoid for each output: the binomial and multilabel families.
template <class V>
struct Bernoulli {
  static V error(const Cases<V>& cases, V* const deltas) {
    V total{};
    for (int k = 0; k < cases.count; ++k) {
      const V logit = cases.outputs[k];
      const V odds = exp(at_most(logit, -logit));  // of the less likely outcome
      const V likelier = logit > V{} ? splat<V>(1) : V{};
      const V miss = likelier - cases.targets[k];
      total += miss * logit + log1p(odds);
      deltas[k] = miss + (1 - 2 * likelier) * odds / (1 + odds);
    }
    return total;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) {
      product[k] = direction[k] * logistic(cases.outputs[k]) * logistic(-cases.outputs[k]);
    }
  }
};

// Each row's targets sum to one.
template <class V>
struct Categorical {
  static V error(const Cases<V>& cases, V* const deltas) {
    V largest;
    const V normaliser = softmax(cases, deltas, largest);
    V total = log(normaliser);
    for (int k = 0; k < cases.count; ++k) {
      total += cases.targets[k] * (largest - cases.outputs[k]);
      deltas[k] -= cases.targets[k];
    }
    return total;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    V largest;
    softmax(cases, product, largest);
    V mean{};
    for (int k = 0; k < cases.count; ++k) mean += product[k] * direction[k];
    for (int k = 0; k < cases.count; ++k) product[k] *= direction[k] - mean;
  }

  // Returns the sum of exp(output - largest).
  static BAYESMLP_INLINE V softmax(const Cases<V>& cases, V* const probabilities, V& largest) {
    largest = cases.outputs[0];
    for (int k = 1; k < cases.count; ++k) largest = at_least(cases.outputs[k], largest);
    V normaliser{};
    for (int k = 0; k < cases.count; ++k) {
      probabilities[k] = exp(cases.outputs[k] - largest);
      normaliser += probabilities[k];
    }
    const V share = 1 / normaliser;
    for (int k = 0; k < cases.count; ++k) probabilities[k] *= share;
    return normaliser;
  }
};

// Half the deviance, so that the error of large counts keeps its precision.
template <class V>
struct Poisson {
  static V error(const Cases<V>& cases, V* const deltas) {
    V total{};
    for (int k = 0; k < cases.count; ++k) {
      const V count = cases.targets[k];
      deltas[k] = exp(cases.outputs[k]) - count;
      total += deltas[k] - count * (cases.outputs[k] - log(at_least(count, splat<V>(1e-30))));
    }
    return total;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) product[k] = direction[k] * exp(cases.outputs[k]);
  }
};

template <class V>
struct Student {
  static V error(const Cases<V>& cases, V* const deltas) {
    const V power = splat<V>(cases.likelihood.df + 1);
    V total{};
    for (int k = 0; k < cases.count; ++k) {
      const V residual = cases.outputs[k] - cases.targets[k];
      const V scaled = residual * tightness(cases, k);
      deltas[k] = power * scaled / (1 + scaled * residual);
      total += log1p(scaled * residual);
    }
    return power * total / 2;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) {
      const V residual = cases.outputs[k] - cases.targets[k];
      const V square = residual * residual * tightness(cases, k);
      product[k] = direction[k] * splat<V>(cases.likelihood.df + 1) * tightness(cases, k) *
                   (1 - square) / ((1 + square) * (1 + square));
    }
  }

  static void information_times(const Cases<V>& cases, const V* const direction, V* const product) {
    const double df = cases.likelihood.df;
    for (int k = 0; k < cases.count; ++k) {
      product[k] =
          direction[k] * splat<V>(cases.likelihood.noise_precisions[k] * (df + 1) / (df + 3));
    }
  }

  static BAYESMLP_INLINE V tightness(const Cases<V>& cases, const int k) {
    return splat<V>(cases.likelihood.noise_precisions[k] / cases.likelihood.df);
  }
};

// The outputs are a mean and a log noise scale. The variance has a floor, or the likelihood of
// repeated rows would have no maximum.
template <class V>
struct Heteroscedastic {
  static constexpr double kLeastNoise = 0.003;

  struct Parts {
    V residual;
    V precision;
    V share;  // of the variance that lies above the floor
  };

  static BAYESMLP_INLINE Parts parts(const Cases<V>& cases) {
    const V learned = exp(2 * cases.outputs[1]);
    const V precision = 1 / (learned + splat<V>(kLeastNoise * kLeastNoise));
    return {cases.outputs[0] - cases.targets[0], precision, learned * precision};
  }

  static V error(const Cases<V>& cases, V* const deltas) {
    const Parts p = parts(cases);
    deltas[0] = p.residual * p.precision;
    deltas[1] = p.share * (1 - p.residual * deltas[0]);
    // exp() saturates, and the error must go on rising where it does.
    const V beyond = at_least(cases.outputs[1] - Format<V>::kLargestExponent / 2, V{});
    return (p.residual * deltas[0] - log(p.precision)) / 2 + beyond;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    const Parts p = parts(cases);
    const V square = p.residual * p.residual * p.precision;
    const V cross = -2 * p.residual * p.precision * p.share;
    const V second = 2 * p.share * ((1 - p.share) * (1 - square) + p.share * square);
    product[0] = p.precision * direction[0] + cross * direction[1];
    product[1] = cross * direction[0] + second * direction[1];
  }

  static void information_times(const Cases<V>& cases, const V* const direction, V* const product) {
    const Parts p = parts(cases);
    product[0] = p.precision * direction[0];
    product[1] = 2 * p.share * p.share * direction[1];
  }
};

// Not a likelihood, and evaluated lane by lane. Its curvature is that of the parabola which
// iteratively reweighted least squares would use.
template <class V>
struct TabulatedLoss {
  static V error(const Cases<V>& cases, V* const deltas) {
    const ResidualLoss& table = *cases.likelihood.loss;
    for (int k = 0; k < cases.count; ++k) deltas[k] = cases.outputs[k] - cases.targets[k];
    V total{};
    for (int lane = 0; lane < kLanes<V>; ++lane) {
      const double size = size_in(lane, deltas, cases);
      const ResidualLoss::Value value = table.at(size);
      total[lane] = value.loss;
      for (int k = 0; k < cases.count; ++k) {
        deltas[k][lane] = value.slope * table.size_slope(deltas[k][lane], size);
      }
    }
    return total;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) product[k] = cases.outputs[k] - cases.targets[k];
    V curvature{};
    for (int lane = 0; lane < kLanes<V>; ++lane) {
      const double size = std::max(size_in(lane, product, cases), 1e-3);
      curvature[lane] = cases.likelihood.loss->at(size).slope / size;
    }
    for (int k = 0; k < cases.count; ++k) product[k] = curvature * direction[k];
  }

  static double size_in(const int lane, const V* const residuals, const Cases<V>& cases) {
    return cases.likelihood.loss->size_of(
        cases.count, reinterpret_cast<const Scalar<V>*>(residuals) + lane, kLanes<V>);
  }
};

// With a canonical link the curvature does not depend on the targets.
template <class Family, class V>
FamilyKernels<V> canonical() {
  return {Family::error, Family::curvature_times, Family::curvature_times};
}

template <class Family, class V>
FamilyKernels<V> general() {
  return {Family::error, Family::curvature_times, Family::information_times};
}

template <class V>
FamilyKernels<V> family_kernels(const std::string& name) {
  if (name == "gaussian") return canonical<Gaussian<V>, V>();
  if (name == "binomial" || name == "multilabel") return canonical<Bernoulli<V>, V>();
  if (name == "categorical") return canonical<Categorical<V>, V>();
  if (name == "poisson") return canonical<Poisson<V>, V>();
  if (name == "student") return general<Student<V>, V>();
  if (name == "heteroscedastic") return general<Heteroscedastic<V>, V>();
  if (name == "loss") return canonical<TabulatedLoss<V>, V>();
  throw std::invalid_argument("Unknown family: " + name);
}
