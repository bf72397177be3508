// Kernel header: a family whose outputs are normal around the network's, and whose error is
// averaged over them. The targets end with a standard deviation for each output.

// Most families' errors are smooth across that range, so a few points will do: the centre and the
// corners of a hexagon, which are exact up to the fifth degree in two dimensions (Stroud 1971).
// Each pair of outputs has a hexagon of its own, unless the error is a sum over single outputs.
template <class F, class V>
struct Averaged : F {
  static int responses(const int outputs, const Vector& constants) {
    return F::responses(outputs, constants) + outputs;
  }

  // Calls evaluate(cases, results) at each point, and writes the means of the `results`.
  template <class Evaluate>
  static V average(const Cases<V>& cases, V* const means, const Evaluate& evaluate) {
    constexpr double kRoot3 = 1.7320508075688772;
    constexpr double kPoints[][2] = {{0, 0},       {2, 0},       {-2, 0},      {1, kRoot3},
                                     {1, -kRoot3}, {-1, kRoot3}, {-1, -kRoot3}};
    const V* const sds = cases.targets + F::responses(cases.count, cases.likelihood.constants);
    const PackedMatrix<V> scratch(2, cases.count);
    const Cases<V> moved{scratch.group(0), cases.targets, cases.count, cases.likelihood,
                         cases.derived};
    V total{};
    for (int k = 0; k < cases.count; ++k) means[k] = V{};
    int points = 7;
    for (int k = 2; k < cases.count && !F::kSeparable; k += 2) points *= 7;
    for (int p = 0; p < points; ++p) {
      V share = splat<V>(1);
      for (int k = 0, rest = p; k < cases.count; ++k) {
        const bool opens_pair = k == 0 || (k % 2 == 0 && !F::kSeparable);
        if (opens_pair && k > 0) rest /= 7;
        if (opens_pair) share *= splat<V>(rest % 7 == 0 ? 0.5 : 1.0 / 12);
        scratch.group(0)[k] = cases.outputs[k] + splat<V>(kPoints[rest % 7][k % 2]) * sds[k];
      }
      total += share * evaluate(moved, scratch.group(1));
      for (int k = 0; k < cases.count; ++k) means[k] += share * scratch.group(1)[k];
    }
    return total;
  }

  static V error(const Cases<V>& cases, V* const deltas) {
    return average(cases, deltas, F::error);
  }

  using Times = void (*)(const Cases<V>& cases, const V* direction, V* product);

  static void average_product(const Times times, const Cases<V>& cases, const V* const direction,
                              V* const product) {
    average(cases, product, [&](const Cases<V>& moved, V* const own) {
      times(moved, direction, own);
      return V{};
    });
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    average_product(F::curvature_times, cases, direction, product);
  }

  static void information_times(const Cases<V>& cases, const V* const direction, V* const product) {
    average_product(F::information_times, cases, direction, product);
  }
};

// A value and its first two derivatives.
template <class V>
struct Expansion {
  V value;
  V slope;
  V curvature;
};

// The mean of softplus(x + sd z) over a standard normal z. Where classes separate, the bend of the
// softplus is far narrower than the gaps between any few points. So the points take only part of
// the variance, and MacKay's (1992) moderation widens the bend by the rest.
template <class V>
Expansion<V> mean_softplus(const V x, const V sd) {
  // The normal's densities at multiples of 0.8, scaled to have a sum and a variance of one.
  constexpr double kSpacing = 0.8013455441670617;
  constexpr double kShares[] = {0.319224234390853, 0.2318043704135041, 0.08875624436927046,
                                0.017919576688438434, 0.0019076913333604794};
  const V left = splat<V>(0.16) * sd * sd / (9 + sd * sd);
  const V step = splat<V>(kSpacing) * sd * exp(log(1 - left) / 2);
  const V gain = exp(log(1 + splat<V>(0.3926990816987241) * left * sd * sd) / -2);
  Expansion<V> mean{};
  for (int p = -4; p <= 4; ++p) {
    const V share = splat<V>(kShares[p < 0 ? -p : p]);
    const V logit = gain * (x + splat<V>(p) * step);
    const V odds = exp(at_most(logit, -logit));
    const V likelier = 1 / (1 + odds);
    mean.value += share * (at_least(logit, V{}) + log1p(odds));
    mean.slope += share * (logit > 0 ? likelier : odds * likelier);
    mean.curvature += share * odds * likelier * likelier;
  }
  return {mean.value / gain, mean.slope, mean.curvature * gain};
}

template <class V>
struct Averaged<Bernoulli<V>, V> : Bernoulli<V> {
  static int responses(const int outputs, const Vector& /*constants*/) { return 2 * outputs; }

  static V error(const Cases<V>& cases, V* const deltas) {
    V total{};
    for (int k = 0; k < cases.count; ++k) {
      const V logit = cases.outputs[k];
      const Expansion<V> rarer =
          mean_softplus(at_most(logit, -logit), cases.targets[cases.count + k]);
      const V likelier = logit > V{} ? splat<V>(1) : V{};
      const V miss = likelier - cases.targets[k];
      total += miss * logit + rarer.value;
      deltas[k] = miss + (1 - 2 * likelier) * rarer.slope;
    }
    return total;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    for (int k = 0; k < cases.count; ++k) {
      product[k] =
          direction[k] * mean_softplus(cases.outputs[k], cases.targets[cases.count + k]).curvature;
    }
  }

  static constexpr auto information_times = curvature_times;
};

// Each class k is compared with the row's own, y, and its standard deviation is that of their
// difference. With S_k the mean softplus of that difference, the error is log(1 + the sum of
// exp(S_k) - 1 over k other than y). That is exact for two classes, for sure outputs, and where a
// mistake is rare.
template <class V>
struct Averaged<Categorical<V>, V> : Categorical<V> {
  static int responses(const int outputs, const Vector& /*constants*/) { return 2 * outputs; }

  static BAYESMLP_INLINE V at_own_class(const Cases<V>& cases, const V* const values) {
    V own{};
    for (int k = 0; k < cases.count; ++k) own += cases.targets[k] * values[k];
    return own;
  }

  // Gives the row's own class what makes the others' `values` add up to zero.
  static BAYESMLP_INLINE void balance(const Cases<V>& cases, V* const values) {
    V others{};
    for (int k = 0; k < cases.count; ++k) others += values[k];
    for (int k = 0; k < cases.count; ++k) values[k] -= cases.targets[k] * others;
  }

  // The error, and its derivatives by the differences.
  static V score(const Cases<V>& cases, V* const slopes) {
    const V own = at_own_class(cases, cases.outputs);
    V largest{};
    V total = splat<V>(1);  // over exp(largest)
    for (int k = 0; k < cases.count; ++k) {
      const Expansion<V> pair =
          mean_softplus(cases.outputs[k] - own, cases.targets[cases.count + k]);
      const V value = cases.targets[k] > 0 ? V{} : pair.value;
      const V larger = at_least(value, largest);
      total = total * exp(largest - larger) + (exp(value - larger) - exp(-larger));
      largest = larger;
      slopes[k] = value + log(at_least(pair.slope, splat<V>(1e-30)));
    }
    const V error = largest + log(total);
    for (int k = 0; k < cases.count; ++k) {
      slopes[k] = cases.targets[k] > 0 ? V{} : exp(slopes[k] - error);
    }
    return error;
  }

  static V error(const Cases<V>& cases, V* const deltas) {
    const V total = score(cases, deltas);
    balance(cases, deltas);
    return total;
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    score(cases, product);
    const V own = at_own_class(cases, cases.outputs);
    const V own_direction = at_own_class(cases, direction);
    V change{};
    for (int k = 0; k < cases.count; ++k) change += product[k] * (direction[k] - own_direction);
    for (int k = 0; k < cases.count; ++k) {
      const Expansion<V> pair =
          mean_softplus(cases.outputs[k] - own, cases.targets[cases.count + k]);
      const V rate = pair.slope + pair.curvature / at_least(pair.slope, splat<V>(1e-30));
      product[k] *= rate * (direction[k] - own_direction) - change;
    }
    balance(cases, product);
  }

  static constexpr auto information_times = curvature_times;
};
