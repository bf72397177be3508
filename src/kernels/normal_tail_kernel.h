// Kernel header: probabilities under the standard normal, with relative accuracy in its tails.

// exp(), but zero where that is negligible beside one: products of tiny numbers would be
// subnormal, which is many times slower.
template <class V>
BAYESMLP_INLINE V exp_or_zero(const V x) {
  return x < -37 ? V{} : exp(at_least(x, splat<V>(-37)));
}

// The upper tail over the density, for a distance up to 36.
template <class V>
BAYESMLP_INLINE V near_mills_ratio(const V distance, const MillsSeries<Scalar<V>>& series) {
  using T = Scalar<V>;
  constexpr int kTerms = MillsSeries<T>().size();
  const V t = T(kMillsScale) / (T(kMillsScale) + distance);
  const V u = t * T(2 / (1 - kMillsStart)) - T((1 + kMillsStart) / (1 - kMillsStart));
  // Two short chains of multiplications end sooner than one long one.
  V even = series[kTerms - 2] - V{};
  V odd = series[kTerms - 1] - V{};
  BAYESMLP_UNROLL
  for (int k = kTerms - 4; k >= 0; k -= 2) {
    even = even * (u * u) + series[k];
    odd = odd * (u * u) + series[k + 1];
  }
  return t * (even + u * odd);
}

// The same at any distance, by the asymptotic series where the other ends.
template <class V>
BAYESMLP_INLINE V mills_ratio(const V distance, const MillsSeries<Scalar<V>>& series) {
  const V inverse = 1 / at_least(distance, splat<V>(1));
  const V u = inverse * inverse;
  const V far = inverse * (1 - u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u))));
  return distance < 36 ? near_mills_ratio(distance, series) : far;
}

struct TailAndDensity {
  Doubles lower_tail;
  Doubles density;
};

// The standard normal's distribution function and density, with relative accuracy in the left tail.
BAYESMLP_INLINE TailAndDensity standard_normal(const Doubles z, const MillsSeries<double>& series) {
  const Doubles density = exp(z * z * -0.5) * kNormalPeak;
  const Doubles tail = density * near_mills_ratio(at_least(z, -z), series);
  return {z < 0 ? tail : 1 - tail, density};
}

// Without relative accuracy: a tail beyond the reach is zero.
template <class V>
BAYESMLP_INLINE V normal_below(const V z) {
  constexpr double kReach = 8.3;
  const V distance = at_most(at_least(z, -z), splat<V>(kReach));
  V tail{};
  if (any_lane(distance != kReach)) {
    tail = exp(distance * distance / -2) * splat<V>(kNormalPeak) *
           near_mills_ratio(distance, mills_series<Scalar<V>>());
  }
  tail = distance == kReach ? V{} : tail;
  return z < 0 ? tail : 1 - tail;
}

// An interval's probability, as mass x exp(exponent) so that it cannot underflow, and its
// logarithm's derivatives by the ends.
template <class V>
struct IntervalProbability {
  V mass;
  V exponent;
  V by_lower;
  V by_upper;
};

template <class V>
BAYESMLP_INLINE IntervalProbability<V> normal_interval(const V lower, const V upper,
                                                       const MillsSeries<Scalar<V>>& series) {
  // Mirrored into the left tail, and in units of the density at the point nearest to zero.
  const auto mirrored = lower + upper > 0;
  const V far = mirrored ? -upper : lower;
  const V near = mirrored ? -lower : upper;
  const V top = at_most(near, V{});
  const V far_density = exp_or_zero((top - far) * (top + far) / 2);
  const V near_density = exp_or_zero((top - near) * (top + near) / 2);
  const V near_tail = near_density * mills_ratio(at_least(near, -near), series);
  const V wide_mass = (near > 0 ? splat<V>(1 / kNormalPeak) - near_tail : near_tail) -
                      far_density * mills_ratio(-far, series);

  // That difference loses a narrow interval, which gets the density's Taylor series instead.
  const V middle = (lower + upper) / 2;
  const V width = at_least(upper - lower, splat<V>(1e-15));
  const auto narrow = width * width * (1 + middle * middle) < splat<V>(1e-3);
  const V mass = narrow ? width : wide_mass;
  const V inverse = 1 / mass;
  const V bend = width * (middle * middle - 1) * splat<V>(1.0 / 12);
  const V by_middle = middle * (width * width * splat<V>(1.0 / 12) - 1);
  const V exponent = narrow ? width * bend - middle * middle : -top * top;
  return {
      mass, exponent / 2 - splat<V>(kHalfLogTwoPi),
      narrow ? by_middle / 2 - inverse - bend : -inverse * (mirrored ? near_density : far_density),
      narrow ? by_middle / 2 + inverse + bend : inverse * (mirrored ? far_density : near_density)};
}
