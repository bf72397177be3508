// Kernel header: vector types of kVectorBytes bytes and their elementary functions.

using Floats = float __attribute__((vector_size(kVectorBytes)));
using Doubles = double __attribute__((vector_size(kVectorBytes)));

template <class V>
struct Format;
template <>
struct Format<Floats> {
  using Scalar = float;
  using Bits = std::uint32_t __attribute__((vector_size(kVectorBytes)));
  static constexpr int kMantissaBits = 23;
  static constexpr int kExponentBias = 127;
  static constexpr Scalar kLargestExponent = 80;
  static constexpr int kLogTerms = 5;
};
template <>
struct Format<Doubles> {
  using Scalar = double;
  using Bits = std::uint64_t __attribute__((vector_size(kVectorBytes)));
  static constexpr int kMantissaBits = 52;
  static constexpr int kExponentBias = 1023;
  static constexpr Scalar kLargestExponent = 690;
  static constexpr int kLogTerms = 10;
};

template <class V>
using Scalar = typename Format<V>::Scalar;
template <class V>
using Bits = typename Format<V>::Bits;
template <class V>
constexpr int kLanes = kVectorBytes / sizeof(Scalar<V>);

constexpr double kLogTwo = 0.693147180559945309417;

template <class V>
BAYESMLP_INLINE V splat(const double value) {
  return static_cast<Scalar<V>>(value) - V{};
}

template <class V>
BAYESMLP_INLINE V load(const Scalar<V>* const from) {
  V value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
BAYESMLP_INLINE void store(const V value, Scalar<V>* const to) {
  std::memcpy(to, &value, sizeof value);
}

// Both pass on a NaN in x.
template <class V>
BAYESMLP_INLINE V at_least(const V x, const V bound) {
  return bound > x ? bound : x;
}
template <class V>
BAYESMLP_INLINE V at_most(const V x, const V bound) {
  return bound < x ? bound : x;
}

template <class V>
BAYESMLP_INLINE double sum_lanes(const V x) {
  double sum = 0;
  for (int lane = 0; lane < kLanes<V>; ++lane) sum += x[lane];
  return sum;
}

// Sums of neighbouring lanes: those of a, then those of b.
template <class V, std::size_t... kLane>
BAYESMLP_INLINE V add_pairs(const V a, const V b, std::index_sequence<kLane...> /*lanes*/) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, (2 * kLane)...) +
         __builtin_shufflevector(a, b, (2 * kLane + 1)...);
#else
  return __builtin_shuffle(a, b, Bits<V>{(2 * kLane)...}) +
         __builtin_shuffle(a, b, Bits<V>{(2 * kLane + 1)...});
#endif
}

// Lane i of the result is the sum of the lanes of vectors[i].
template <class V, int kCount = kLanes<V>>
BAYESMLP_INLINE V sum_each(const V* const vectors) {
  if constexpr (kCount == 1) {
    return *vectors;
  } else {
    return add_pairs(sum_each<V, kCount / 2>(vectors),
                     sum_each<V, kCount / 2>(vectors + kCount / 2),
                     std::make_index_sequence<kLanes<V>>());
  }
}

// exp(kScale * x) = power * top / bottom, left undivided so that tanh and the logistic function
// cost one division. The power of two takes the integer part of the exponent; a Pade approximant,
// [3/3] for floats and [5/5] for doubles, takes the rest to a few units in the last place.
template <class V>
struct Exponential {
  V power;
  V top;
  V bottom;
};

template <int kScale, class V>
BAYESMLP_INLINE Exponential<V> exponential_parts(const V unbounded) {
  using T = Scalar<V>;
  constexpr T kScale2 = kScale * kScale;
  constexpr T kLimit = Format<V>::kLargestExponent / kScale;
  // Adding this rounds to an integer and leaves the biased exponent in the lowest bits.
  constexpr T kRounder = T(3ULL << (Format<V>::kMantissaBits - 1)) + Format<V>::kExponentBias;
  const V x = at_most(at_least(unbounded, splat<V>(-kLimit)), splat<V>(kLimit));
  const V rounded = x * T(kScale / kLogTwo) + kRounder;
  const V r = x - (rounded - kRounder) * T(kLogTwo / kScale);
  const V r2 = r * r;
  V even;
  V odd;
  if constexpr (std::is_same_v<T, float>) {
    even = r2 * (T(12) / kScale) + T(120) / (kScale2 * kScale);
    odd = r2 + 60 / kScale2;
  } else {
    even = (r2 * (T(30) / kScale) + 3360 / (kScale2 * kScale)) * r2 +
           30240 / (kScale2 * kScale2 * kScale);
    odd = (r2 + 420 / kScale2) * r2 + 15120 / (kScale2 * kScale2);
  }
  const V power =
      reinterpret_cast<V>(reinterpret_cast<Bits<V>>(rounded) << Format<V>::kMantissaBits);
  return {power, even + r * odd, even - r * odd};
}

template <class V>
BAYESMLP_INLINE V exp(const V x) {
  const Exponential<V> e = exponential_parts<1>(x);
  return e.power * e.top / e.bottom;
}

template <class V>
BAYESMLP_INLINE V tanh(const V x) {
  const Exponential<V> e = exponential_parts<2>(x);
  return (e.power * e.top - e.bottom) / (e.power * e.top + e.bottom);
}

template <class V>
BAYESMLP_INLINE V logistic(const V x) {
  const Exponential<V> e = exponential_parts<1>(x);
  return e.power * e.top / (e.power * e.top + e.bottom);
}

// For positive normal x = 2^k m with m near one: k log 2 + 2 atanh((m - 1) / (m + 1)).
template <class V>
BAYESMLP_INLINE V log(const V x) {
  using T = Scalar<V>;
  constexpr int kShift = Format<V>::kMantissaBits;
  const auto one = reinterpret_cast<Bits<V>>(splat<V>(1));
  const Bits<V> biased = reinterpret_cast<Bits<V>>(x * T(1.4142135623730951)) >> kShift;
  const V m = reinterpret_cast<V>(reinterpret_cast<Bits<V>>(x) - (biased << kShift) + one);
  const V carrier = splat<V>(static_cast<double>(1ULL << kShift));
  const V k = reinterpret_cast<V>(reinterpret_cast<Bits<V>>(carrier) | biased) - carrier -
              T(Format<V>::kExponentBias);
  const V u = (m - 1) / (m + 1);
  const V u2 = u * u;
  V series{};
  BAYESMLP_UNROLL
  for (int term = Format<V>::kLogTerms - 1; term >= 0; --term) {
    series = series * u2 + T(2) / T(2 * term + 1);
  }
  // x - x turns an infinite or missing x into NaN, which its bits alone would not.
  return k * T(kLogTwo) + u * series + (x - x);  // NOLINT(misc-redundant-expression)
}

// log(1 + x); the second term restores what rounding took from a small x.
template <class V>
BAYESMLP_INLINE V log1p(const V x) {
  const V sum = x + 1;
  return log(sum) + (x - (sum - 1)) / sum;
}

// log(1 + exp(x)), without overflow.
template <class V>
BAYESMLP_INLINE V softplus(const V x) {
  return at_least(x, V{}) + log1p(exp(at_most(x, -x)));
}
