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

// Both pass on a NaN in x. Given a constant bound, GCC would compare and blend in place of x86's
// one instruction.
template <class V>
BAYESMLP_INLINE V at_least(const V x, const V bound) {
#ifdef __SSE2__
  if constexpr (std::is_same_v<V, Floats>) {
    if constexpr (sizeof(V) == 16) return _mm_max_ps(bound, x);
    if constexpr (sizeof(V) == 32) return _mm256_max_ps(bound, x);
    if constexpr (sizeof(V) == 64) return _mm512_maskz_max_ps(0xFFFF, bound, x);
  } else {
    if constexpr (sizeof(V) == 16) return _mm_max_pd(bound, x);
    if constexpr (sizeof(V) == 32) return _mm256_max_pd(bound, x);
    if constexpr (sizeof(V) == 64) return _mm512_maskz_max_pd(0xFF, bound, x);
  }
#endif
  return bound > x ? bound : x;
}
template <class V>
BAYESMLP_INLINE V at_most(const V x, const V bound) {
#ifdef __SSE2__
  if constexpr (std::is_same_v<V, Floats>) {
    if constexpr (sizeof(V) == 16) return _mm_min_ps(bound, x);
    if constexpr (sizeof(V) == 32) return _mm256_min_ps(bound, x);
    if constexpr (sizeof(V) == 64) return _mm512_maskz_min_ps(0xFFFF, bound, x);
  } else {
    if constexpr (sizeof(V) == 16) return _mm_min_pd(bound, x);
    if constexpr (sizeof(V) == 32) return _mm256_min_pd(bound, x);
    if constexpr (sizeof(V) == 64) return _mm512_maskz_min_pd(0xFF, bound, x);
  }
#endif
  return bound < x ? bound : x;
}

template <class V>
BAYESMLP_INLINE double sum_lanes(const V x) {
  double sum = 0;
  for (int lane = 0; lane < kLanes<V>; ++lane) sum += x[lane];
  return sum;
}

// Of a comparison's result.
template <class Mask>
BAYESMLP_INLINE bool any_lane(const Mask mask) {
  std::uint64_t words[sizeof mask / 8];
  std::memcpy(words, &mask, sizeof mask);
  std::uint64_t any = 0;
  BAYESMLP_UNROLL
  for (const std::uint64_t word : words) any |= word;
  return any != 0;
}

// Every other lane from kFirst on: those of a, then those of b.
template <std::size_t kFirst, class V, std::size_t... kLane>
BAYESMLP_INLINE V alternate_lanes(const V a, const V b, std::index_sequence<kLane...> /*lanes*/) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, (2 * kLane + kFirst)...);
#else
  return __builtin_shuffle(a, b, Bits<V>{(2 * kLane + kFirst)...});
#endif
}

// Swaps the vectors' index with their lanes', in place.
template <class V>
BAYESMLP_INLINE void transpose(V (&square)[kLanes<V>]) {
  constexpr auto kEach = std::make_index_sequence<kLanes<V>>();
  BAYESMLP_UNROLL
  for (int round = 0; round < __builtin_ctz(kLanes<V>); ++round) {
    V next[kLanes<V>];
    BAYESMLP_UNROLL
    for (int i = 0; i < kLanes<V> / 2; ++i) {
      next[i] = alternate_lanes<0>(square[2 * i], square[2 * i + 1], kEach);
      next[i + kLanes<V> / 2] = alternate_lanes<1>(square[2 * i], square[2 * i + 1], kEach);
    }
    BAYESMLP_UNROLL
    for (int i = 0; i < kLanes<V>; ++i) square[i] = next[i];
  }
}

// Lane i of the result is the sum of the lanes of vectors[i].
template <class V, int kCount = kLanes<V>>
BAYESMLP_INLINE V sum_each(const V* const vectors) {
  if constexpr (kCount == 1) {
    return *vectors;
  } else {
    constexpr auto kEach = std::make_index_sequence<kLanes<V>>();
    const V a = sum_each<V, kCount / 2>(vectors);
    const V b = sum_each<V, kCount / 2>(vectors + kCount / 2);
    return alternate_lanes<0>(a, b, kEach) + alternate_lanes<1>(a, b, kEach);
  }
}

// An exponential as power * top / bottom, left undivided so that tanh and the logistic function
// cost one division. The power of two takes the integer part of the exponent; a Pade approximant,
// [3/3] for floats and [5/5] for doubles, takes the rest to a few units in the last place.
template <class V>
struct ExponentialParts {
  V power;
  V top;
  V bottom;
};

// exp(x), or with kBinary 2^x, which takes two multiplications fewer. x must be within range.
template <bool kBinary, class V>
BAYESMLP_INLINE ExponentialParts<V> exponential_parts(const V x) {
  using T = Scalar<V>;
  constexpr double kUnit = kBinary ? kLogTwo : 1;
  constexpr double kUnit2 = kUnit * kUnit;
  // Adding this rounds to an integer and leaves the biased exponent in the lowest bits.
  constexpr T kRounder = T(3ULL << (Format<V>::kMantissaBits - 1)) + Format<V>::kExponentBias;
  const V rounded = (kBinary ? x : x * T(1 / kLogTwo)) + kRounder;
  const V r = x - (kBinary ? rounded - kRounder : (rounded - kRounder) * T(kLogTwo));
  const V r2 = r * r;
  V even;
  V odd;
  if constexpr (std::is_same_v<T, float>) {
    even = r2 * T(12 / kUnit) + T(120 / (kUnit2 * kUnit));
    odd = r2 + T(60 / kUnit2);
  } else {
    even = (r2 * (30 / kUnit) + 3360 / (kUnit2 * kUnit)) * r2 + 30240 / (kUnit2 * kUnit2 * kUnit);
    odd = (r2 + 420 / kUnit2) * r2 + 15120 / (kUnit2 * kUnit2);
  }
  const V power =
      reinterpret_cast<V>(reinterpret_cast<Bits<V>>(rounded) << Format<V>::kMantissaBits);
  return {power, even + r * odd, even - r * odd};
}

template <class V>
BAYESMLP_INLINE V within(const V x, const double limit) {
  return at_most(at_least(x, splat<V>(-limit)), splat<V>(limit));
}

template <class V>
BAYESMLP_INLINE V exp(const V x) {
  const ExponentialParts<V> e = exponential_parts<false>(within(x, Format<V>::kLargestExponent));
  return e.power * e.top / e.bottom;
}

template <class V>
BAYESMLP_INLINE V logistic(const V x) {
  const ExponentialParts<V> e = exponential_parts<false>(within(x, Format<V>::kLargestExponent));
  return e.power * e.top / (e.power * e.top + e.bottom);
}

template <class V>
BAYESMLP_INLINE V monic_cubic(const V x, const double a, const double b, const double c) {
  return ((x + splat<V>(a)) * x + splat<V>(b)) * x + splat<V>(c);
}

// tanh is cheapest from its argument times this, which a layer can fold into its weights.
template <class V>
constexpr double kTanhGain = std::is_same_v<V, Floats> ? 0.027612226 : 2 / kLogTwo;

// For floats, the odd rational function of degrees 7 and 6 that has the least relative error,
// 1.5e-6, up to where it reaches one.
template <class V>
BAYESMLP_INLINE V tanh_of_gained(const V gained) {
  if constexpr (std::is_same_v<V, Floats>) {
    constexpr double kGain = kTanhGain<V>;
    constexpr double kGain2 = kGain * kGain;
    const V x = within(gained, 7.11399 * kGain);
    const V s = x * x;
    return x *
           monic_cubic(s, 15.98505 * kGain, 862.34723 * kGain * kGain2,
                       7005.4897 * kGain * kGain2 * kGain2) /
           monic_cubic(s, 147.81151 * kGain2, 3197.4536 * kGain2 * kGain2,
                       7005.498 * kGain2 * kGain2 * kGain2);
  } else {
    const ExponentialParts<V> e =
        exponential_parts<true>(within(gained, Format<V>::kLargestExponent));
    return (e.power * e.top - e.bottom) / (e.power * e.top + e.bottom);
  }
}

template <class V>
BAYESMLP_INLINE V tanh(const V x) {
  return tanh_of_gained(x * splat<V>(kTanhGain<V>));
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
