// Kernel header: P(Y <= y) = F((h(y) - f) / s), with one output for f and one for s.
//
// 1 / h' is linear in y between knots, so h can be exactly a line or any shifted logarithm. A value
// comes as its segment and the share t of the way along it, where h = start + slope log(1 + bend t)
// / bend. The outer two segments have no bend. The targets are the segment and share of the lower
// end of the row's interval, then those of its upper end. An open end has the segment -1, and equal
// ends are an exact value, whose density is per unit of t.
//
// F mixes two normals: a core, and a wider tail that may lie to one side. The second output, held
// within limits, adds to the core's log scale, and by a learned share to the tail's.
//
// The constants are those of `Constant`, each knot's share of the rows, the lengths between the
// knots, and their lengths on a log scale. The parameters are those of `Parameter`, and then one
// for each of those segments. It multiplies the ratio of h' at its ends that a Box-Cox power gives.
//
// One more constant says that rows entered late. Two more targets then give the value that each was
// known to exceed, and its likelihood is divided by the chance of that.

template <class V>
struct Flexible : Family {
  // h is given this mean and standard deviation. The penalty is explained at output_penalty().
  enum Constant { kPenalty, kMean, kDeviation, kFirstShare };
  enum Parameter {
    kPrecision,
    kTailOdds,
    kTailLogWidth,
    kTailSide,
    kTailSteadiness,
    kSkew,
    kFirstRatio
  };
  // The derived values: those of each normal in F, then those of each segment. A normal's centre
  // is in units of its scale.
  enum Normal { kLogShare, kLogScale, kPower, kCentre, kPerNormal };
  enum Segment { kStart, kSlope, kBend, kPerSegment };
  static constexpr int kNormals = 2;
  static constexpr int kFirstSegment = kNormals * kPerNormal;

  // How far the log scale may stray from its usual value, or it could be anything beyond the data.
  static constexpr double kScaleReach = 3;
  // Nothing lies so many standard deviations beyond the other end.
  static constexpr double kOpenEnd = 40;

  // The power is 1 - kSkewGain log(skew), so that a logarithm costs the prior no more than a slight
  // bend.
  static constexpr double kSkewGain = 8;

  static int knots(const Vector& constants) {
    return (static_cast<int>(constants.size()) - kFirstShare + 2) / 3;
  }

  static bool has_entries(const Vector& constants) { return constants.size() % 3 == 2; }

  // h at one end, with its derivatives by t and by the segment's slope and bend.
  struct End {
    V value;
    V steepness;
    V by_slope;
    V by_bend;
    V slope;
    V log_steepness_by_bend;
  };

  static BAYESMLP_INLINE End end_at(const Cases<V>& cases, const V segment, const V t) {
    V start{};
    V slope = splat<V>(1);
    V bend = splat<V>(1);
    const Scalar<V>* values = cases.derived + kFirstSegment;
    V number{};
    for (int k = knots(cases.likelihood.constants); k >= 0; --k, values += kPerSegment) {
      const auto here = segment == number;
      start = here ? values[kStart] - V{} : start;
      slope = here ? values[kSlope] - V{} : slope;
      bend = here ? values[kBend] - V{} : bend;
      number += 1;
    }
    const V x = bend * t;
    const V sum = 1 + x;
    const V shrink = 1 / sum;
    const V per_bend = 1 / bend;
    // As log1p(), with its division shared.
    const V length = (log(sum) + (x - (sum - 1)) * shrink) * per_bend;
    const V length_by_bend = x * x < splat<V>(1e-4)
                                 ? t * t * (x * (splat<V>(2.0 / 3) - x * 3 / 4) - splat<V>(0.5))
                                 : (t * shrink - length) * per_bend;
    return {start + slope * length, slope * shrink, length,
            slope * length_by_bend, slope,          -t * shrink};
  }

  // The change in the log scale, as a share of its reach.
  static BAYESMLP_INLINE V scale_change(const V output) {
    return tanh(output * splat<V>(1 / kScaleReach));
  }

  static BAYESMLP_INLINE V log_scale(const Scalar<V>* const normal, const V change) {
    return normal[kLogScale] + normal[kPower] * Scalar<V>(kScaleReach) * change;
  }

  // A normal's share times its probability between two residuals, or its density where they are
  // `exact`, as mass x exp(exponent). The rest are its logarithm's derivatives by those and by the
  // change in the log scale.
  struct Noise {
    V mass;
    V exponent;
    V by_lower;
    V by_upper;
    V by_scale;
    V information[2];  // about f and that change, if it were known which normal holds
  };

  template <bool kAllExact>
  static BAYESMLP_INLINE Noise noise_of(const Cases<V>& cases, const Scalar<V>* const normal,
                                        const V change, const V lower, const V upper, const V exact,
                                        const MillsSeries<Scalar<V>>& series) {
    const V log_width = log_scale(normal, change);
    const V inverse = exp(-log_width);
    V a = lower * inverse - normal[kCentre];
    V known = splat<V>(1);
    IntervalProbability<V> p{known, splat<V>(-kHalfLogTwoPi) - log_width - a * a / 2, -a, V{}};
    if constexpr (!kAllExact) {
      V b = cases.targets[2] < 0 ? V{} : upper * inverse - normal[kCentre];
      a = cases.targets[0] < 0 ? at_most(b, V{}) - splat<V>(kOpenEnd) : a;
      b = cases.targets[2] < 0 ? at_least(a, V{}) + splat<V>(kOpenEnd) : b;
      const IntervalProbability<V> q = normal_interval(a, b, series);
      const V shift = q.by_lower + q.by_upper;
      const V curvature = shift * shift + a * q.by_lower + b * q.by_upper;
      known = exact > 0 ? known : at_most(at_least(curvature, V{}), known);
      p = {exact > 0 ? p.mass : q.mass, exact > 0 ? p.exponent : q.exponent,
           exact > 0 ? p.by_lower : q.by_lower, exact > 0 ? p.by_upper : q.by_upper};
    }
    const V power = normal[kPower] - V{};
    return {p.mass,
            p.exponent + normal[kLogShare],
            p.by_lower * inverse,
            p.by_upper * inverse,
            -power * ((p.by_lower * lower + p.by_upper * upper) * inverse + exact),
            {known * inverse * inverse, 2 * known * power * power}};
  }

  // Adds the error's derivatives by the values of the rows' segments.
  static BAYESMLP_INLINE void pull(const Cases<V>& cases, const V segment, const V by_start,
                                   const V by_slope, const V by_bend) {
    const V counted = cases.weight != 0 ? segment : splat<V>(-1);
    const V weighted[] = {cases.weight * by_start, cases.weight * by_slope, cases.weight * by_bend};
    V* pulls = cases.pulls + kFirstSegment;
    V number{};
    for (int k = knots(cases.likelihood.constants); k >= 0; --k, pulls += kPerSegment) {
      const auto here = counted == number;
      BAYESMLP_UNROLL
      for (int j = 0; j < kPerSegment; ++j) pulls[j] += here ? weighted[j] : V{};
      number += 1;
    }
  }

  template <bool kAllExact, bool kInformation>
  static BAYESMLP_INLINE V score(const Cases<V>& cases, const V exact, V* const deltas,
                                 V* const information) {
    const MillsSeries<Scalar<V>>& series = mills_series<Scalar<V>>();
    const V change = scale_change(cases.outputs[1]);
    const End low = end_at(cases, cases.targets[0], cases.targets[1]);
    const End high = kAllExact ? low : end_at(cases, cases.targets[2], cases.targets[3]);
    const V lower = low.value - cases.outputs[0];
    const V upper = high.value - cases.outputs[0];
    const Noise core =
        noise_of<kAllExact>(cases, cases.derived, change, lower, upper, exact, series);
    const Noise tail =
        noise_of<kAllExact>(cases, cases.derived + kPerNormal, change, lower, upper, exact, series);
    const V gap = tail.exponent - core.exponent;
    const V odds = exp_or_zero(at_most(gap, -gap));
    const V core_mass = gap > 0 ? odds * core.mass : core.mass;
    const V tail_mass = gap > 0 ? tail.mass : odds * tail.mass;
    const V per_mass = 1 / (core_mass + tail_mass);
    const V in_core = core_mass * per_mass;
    const V in_tail = tail_mass * per_mass;
    const V by_lower = in_core * core.by_lower + in_tail * tail.by_lower;
    const V by_upper = in_core * core.by_upper + in_tail * tail.by_upper;
    const V slope = 1 - change * change;
    const V penalty = penalty_of(cases);
    deltas[0] = by_lower + by_upper;
    deltas[1] =
        penalty * cases.outputs[1] - slope * (in_core * core.by_scale + in_tail * tail.by_scale);
    if constexpr (kInformation) {
      information[0] = in_core * core.information[0] + in_tail * tail.information[0];
      information[1] =
          penalty + slope * slope * (in_core * core.information[1] + in_tail * tail.information[1]);
    }
    if (cases.pulls != nullptr) {
      pull(cases, cases.targets[0], -by_lower, -by_lower * low.by_slope - exact / low.slope,
           -by_lower * low.by_bend - exact * low.log_steepness_by_bend);
      if (!kAllExact) {
        pull(cases, cases.targets[2], -by_upper, -by_upper * high.by_slope,
             -by_upper * high.by_bend);
      }
    }
    return penalty * cases.outputs[1] * cases.outputs[1] / 2 -
           at_least(core.exponent, tail.exponent) -
           log((exact > 0 ? low.steepness : splat<V>(1)) * (core_mass + tail_mass));
  }

  template <bool kInformation>
  static V score(const Cases<V>& cases, V* const deltas, V* const information) {
    const V same_segment = cases.targets[0] == cases.targets[2] ? splat<V>(1) : V{};
    const V closed = cases.targets[0] < 0 ? V{} : same_segment;
    const V exact = cases.targets[1] == cases.targets[3] ? closed : V{};
    const V total = any_lane(exact == 0)
                        ? score<false, kInformation>(cases, exact, deltas, information)
                        : score<true, kInformation>(cases, exact, deltas, information);
    if (!has_entries(cases.likelihood.constants)) return total;
    const V beyond[] = {cases.targets[4], cases.targets[5], splat<V>(-1), V{}};
    Cases<V> entry = cases;
    entry.targets = beyond;
    entry.weight = -cases.weight;
    V slopes[2];
    V known[2];
    const V at_entry = score<false, kInformation>(entry, V{}, slopes, known);
    // Both scores have the penalty, which must stay.
    const V penalty = penalty_of(cases);
    for (int k = 0; k < 2; ++k) {
      const V kept = k == 1 ? penalty : V{};
      deltas[k] += kept * cases.outputs[k] - slopes[k];
      if constexpr (kInformation) information[k] = at_least(information[k] - known[k], V{}) + kept;
    }
    return total - at_entry + penalty * cases.outputs[1] * cases.outputs[1] / 2;
  }

  static BAYESMLP_INLINE V penalty_of(const Cases<V>& cases) {
    return splat<V>(cases.likelihood.constants[kPenalty] + cases.likelihood.tempering);
  }

  static V error(const Cases<V>& cases, V* const deltas) {
    return score<false>(cases, deltas, nullptr);
  }

  static void curvature_times(const Cases<V>& cases, const V* const direction, V* const product) {
    const V step = splat<V>(1e-4);
    const V steps[] = {step * exp(log_scale(cases.derived, scale_change(cases.outputs[1]))), step};
    differenced_curvature<Flexible>(cases, direction, steps, product);
  }

  static void information_times(const Cases<V>& cases, const V* const direction, V* const product) {
    V deltas[2];
    V information[2];
    score<true>(cases, deltas, information);
    for (int k = 0; k < 2; ++k) product[k] = direction[k] * information[k];
  }

  static int responses(int /*outputs*/, const Vector& constants) {
    return has_entries(constants) ? 6 : 4;
  }

  static int parameter_count(int /*outputs*/, const Vector& constants) {
    return kFirstRatio + std::max(knots(constants) - 1, 0);
  }

  static double information(const Data& /*data*/, const Vector& parameters, const int output) {
    return output == 0 ? parameters[kPrecision] : 2;
  }

  static double noise_precision(const Vector& parameters) {
    const double odds = parameters[kTailOdds];
    return parameters[kPrecision] * (1 + odds) /
           (1 + odds * std::exp(2 * parameters[kTailLogWidth]));
  }

  // A prior on the second output at the training rows, which the error includes. It leaves the
  // usual scale to the precision, which step sizes can follow, and it stops repeated rows from
  // drawing their scale towards zero.
  static double output_penalty(const Data& data, const Vector& constants, const Vector& outputs) {
    double total = 0;
    for (int row = 0; row < data.rows; ++row) {
      total += data.weight(row) * outputs[data.rows + row] * outputs[data.rows + row];
    }
    return constants[kPenalty] * total / 2;
  }

  static void derive(const Vector& constants, const Vector& parameters, Vector& derived) {
    const int count = knots(constants);
    derived.resize(kFirstSegment + kPerSegment * (count + 1));
    derive_normals(parameters, derived.data());
    const double* const shares = constants.data() + kFirstShare;
    const double* const lengths = shares + count;
    const double* const log_lengths = lengths + count - 1;
    const double skew = kSkewGain * std::log(parameters[kSkew]);
    double* const segments = derived.data() + kFirstSegment;
    const auto set = [&](const int k, const double start, const double slope, const double bend) {
      segments[k * kPerSegment + kStart] = start;
      segments[k * kPerSegment + kSlope] = slope;
      // The kernel divides by the bend.
      segments[k * kPerSegment + kBend] = std::abs(bend) < 1e-12 ? 1e-12 : bend;
      return segments[k * kPerSegment + kBend];
    };
    double value = 0;
    double steepness = 1;
    double mean = 0;
    double square = 0;
    set(0, 0, lengths[0], 0);
    for (int k = 1; k < count; ++k) {
      // A smaller ratio would be lost in the bend, and leave h infinite.
      const double ratio =
          std::max(parameters[kFirstRatio + k - 1] * std::exp(skew * log_lengths[k - 1]), 1e-14);
      const double bend = set(k, value, steepness * lengths[k - 1], ratio - 1);
      value += steepness * lengths[k - 1] * std::log1p(bend) / bend;
      steepness /= ratio;
      mean += shares[k] * value;
      square += shares[k] * value * value;
    }
    set(count, value, steepness * lengths[count - 2], 0);
    // The network has its own centre and scale, so h's are held fixed.
    const double scale = constants[kDeviation] / std::sqrt(square - mean * mean);
    for (int k = 0; k <= count; ++k) {
      double* const segment = segments + k * kPerSegment;
      segment[kStart] = constants[kMean] + scale * (segment[kStart] - mean);
      segment[kSlope] *= scale;
    }
  }

  // The tail's shift shrinks with its extra width, so that F tends to the normal.
  static void derive_normals(const Vector& parameters, double* const core) {
    const double odds = parameters[kTailOdds];
    core[kLogShare] = -std::log1p(odds);
    core[kLogScale] = -std::log(parameters[kPrecision]) / 2;
    core[kPower] = 1;
    core[kCentre] = 0;
    double* const tail = core + kPerNormal;
    tail[kLogShare] = -std::log1p(1 / odds);
    tail[kLogScale] = core[kLogScale] + parameters[kTailLogWidth];
    tail[kPower] = 1 / (1 + parameters[kTailSteadiness]);
    tail[kCentre] = -std::expm1(-parameters[kTailLogWidth]) * std::log(parameters[kTailSide]);
  }
};
