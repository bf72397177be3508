// Kernel header: probabilities under the standard normal, with relative accuracy in its tails.

// exp(), but zero where that is negligible beside one: products of tiny numbers would be
// subnormal, which is many times slower.
template <class V>
BAYESMLP_INLINE V exp_or_zero(const V x) {
  return x < -37 ? V{} : exp(at_least(x, splat<V>(-37)));
}

// The upper tail over the density, for a distance up to 36.
template <class V>
BAYESMLP_INLINE V near_mills_ratio(const V distance, const MillsSeries& series) {
  using T = Scalar<V>;
  const V t = T(kMillsScale) / (T(kMillsScale) + distance);
  const V u = t * T(2 / (1 - kMillsStart)) - T((1 + kMillsStart) / (1 - kMillsStart));
  V b1{};
  V b2{};
  BAYESMLP_UNROLL
  for (int k = kMillsTerms - 1; k > 0; --k) {  // Clenshaw's recurrence
    const V b0 = (u + u) * b1 + (T(series[k]) - b2);
    b2 = b1;
    b1 = b0;
  }
  return t * (u * b1 - b2 + T(series[0]));
}

// The same at any distance, by the asymptotic series where the other ends.
template <class V>
BAYESMLP_INLINE V mills_ratio(const V distance) {
  const V inverse = 1 / at_least(distance, splat<V>(1));
  const V u = inverse * inverse;
  const V far = inverse * (1 - u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u))));
  return distance < 36 ? near_mills_ratio(distance, mills_series()) : far;
}

// Without relative accuracy: a tail beyond the reach is zero.
template <class V>
BAYESMLP_INLINE V normal_below(const V z) {
  constexpr double kReach = 8.3;
  const V distance = at_most(at_least(z, -z), splat<V>(kReach));
  V tail{};
  if (sum_lanes(kReach - distance) != 0) {
    tail = exp(distance * distance / -2) * splat<V>(kNormalPeak) *
           near_mills_ratio(distance, mills_series());
  }
  tail = distance == kReach ? V{} : tail;
  return z < 0 ? tail : 1 - tail;
}

// The log probability of an interval, and its derivatives by the ends.
template <class V>
struct LogProbability {
  V value;
  V by_lower;
  V by_upper;
};

template <class V>
BAYESMLP_INLINE LogProbability<V> normal_interval(const V lower, const V upper) {
  // Mirrored into the left tail, and in units of the density at the point nearest to zero.
  const auto mirrored = lower + upper > 0;
  const V far = mirrored ? -upper : lower;
  const V near = mirrored ? -lower : upper;
  const V top = at_most(near, V{});
  const V far_density = exp_or_zero((top - far) * (top + far) / 2);
  const V near_density = exp_or_zero((top - near) * (top + near) / 2);
  const V near_tail = near_density * mills_ratio(at_least(near, -near));
  const V mass = (near > 0 ? splat<V>(1 / kNormalPeak) - near_tail : near_tail) -
                 far_density * mills_ratio(-far);
  const V by_far = far_density / mass;
  const V by_near = near_density / mass;

  // That difference loses a narrow interval, which gets the density's Taylor series instead.
  const V middle = (lower + upper) / 2;
  const V width = at_least(upper - lower, splat<V>(1e-15));
  const auto narrow = width * width * (1 + middle * middle) < splat<V>(1e-3);
  const V bend = width * (middle * middle - 1) / 12;
  const V by_middle = middle * (width * width / 12 - 1);
  const V by_width = 1 / width + bend;
  const V exponent = narrow ? width * bend - middle * middle : -top * top;
  return {log(narrow ? width : mass) + exponent / 2 - splat<V>(kHalfLogTwoPi),
          narrow ? by_middle / 2 - by_width : -(mirrored ? by_near : by_far),
          narrow ? by_middle / 2 + by_width : (mirrored ? by_far : by_near)};
}
