// Kernel header: what a family says about new rows, given their outputs.

inline void errors_by_row(const Data& data, const double* const outputs, const int count,
                          const Likelihood& likelihood, double* const errors) {
  using V = Doubles;
  const FamilyKernels<V> family = family_kernels<V>(likelihood.family);
  Vector derived;
  if (family.rules.derive != nullptr) {
    family.rules.derive(likelihood.constants, likelihood.parameters, derived);
  }
  const PackedMatrix<V> parts(3, std::max(count, data.responses));
  for (int row = 0; row < data.rows; row += kLanes<V>) {
    const int rows = std::min(kLanes<V>, data.rows - row);
    pack(outputs + row, data.rows, rows, count, parts.from(0));
    pack(data.targets + row, data.stride, rows, data.responses, parts.from(1));
    const Cases<V> cases{parts.group(0), parts.group(1), count, likelihood, derived.data()};
    write_lanes(family.error(cases, parts.group(2)), rows, errors + row);
  }
}

// The flexible family's response as a function of its normal noise, for one set of parameters.
class FlexibleResponse {
  using V = Doubles;
  using F = Flexible<V>;

 public:
  FlexibleResponse(const ResponseScale& scale, const Likelihood& likelihood)
      : scale_(scale), last_(static_cast<int>(scale.knots.size())) {
    F::derive(likelihood.constants, likelihood.parameters, derived_);
    // Rounding matters most just above the least value, so the first steps are summed one by one.
    from_ = scale.lower;
    if (scale.whole && std::isfinite(from_)) {
      while (from_ < std::min(scale.upper, scale.lower + kExactSteps)) {
        steps_.push_back(transformed(from_ + 0.5));
        ++from_;
      }
    }
    ends_ = {transformed(from_), transformed(scale.upper)};
  }

  // Adds `share` of the moments about the first knot, where h(Y) is normal.
  BAYESMLP_INLINE void add_moments(const V centre, const V width, const double share, V& mean,
                                   V& square) const {
    const double origin = scale_.knots[0];
    const V inverse = 1 / width;
    V reached{};
    for (std::size_t j = 0; j < steps_.size(); ++j) {
      const V below = normal_below((steps_[j] - centre) * inverse);
      add_atom(scale_.lower + j, share * (below - reached), mean, square);
      reached = below;
    }
    if (from_ >= scale_.upper) return add_atom(from_, share * (1 - reached), mean, square);

    const V low = within_reach((ends_[0] - centre) * inverse);
    const V high = within_reach((ends_[1] - centre) * inverse);
    const V under = std::isfinite(ends_[0]) ? normal_below((ends_[0] - centre) * inverse) : V{};
    const V over = std::isfinite(ends_[1]) ? normal_below((centre - ends_[1]) * inverse) : V{};
    if (std::isfinite(ends_[0])) add_atom(from_, share * (under - reached), mean, square);
    if (std::isfinite(ends_[1])) add_atom(scale_.upper, share * over, mean, square);
    V total = splat<V>(1e-300);
    V first{};
    V second{};
    for (std::size_t i = 0; i < scale_.nodes.size(); ++i) {
      const V z = (low + high + (high - low) * scale_.nodes[i]) / 2;
      const V weight = scale_.weights[i] * exp(z * z / -2);
      const V value = at_least(from_first_knot(centre + width * z), splat<V>(from_ - origin));
      const V bounded = at_most(value, splat<V>(scale_.upper - origin));
      total += weight;
      first += weight * bounded;
      second += weight * bounded * bounded;
    }
    const V between = share * at_least(1 - under - over, V{}) / total;
    mean += between * first;
    square += between * second;
  }

  const double* normal(const int index) const { return derived_.data() + index * F::kPerNormal; }

 private:
  static constexpr int kExactSteps = 24;
  static constexpr double kReach = 6;  // standard deviations

  static BAYESMLP_INLINE V within_reach(const V z) {
    return at_most(at_least(z, splat<V>(-kReach)), splat<V>(kReach));
  }

  BAYESMLP_INLINE void add_atom(const double value, const V probability, V& mean, V& square) const {
    const double excess = value - scale_.knots[0];
    mean += probability * excess;
    square += probability * (excess * excess);
  }

  const double* segment(const int k) const {
    return derived_.data() + F::kFirstSegment + k * F::kPerSegment;
  }
  double origin_of(const int k) const { return scale_.knots[std::max(k - 1, 0)]; }
  double length_of(const int k) const {
    const int inner = std::clamp(k, 1, last_ - 1);
    return scale_.knots[inner] - scale_.knots[inner - 1];
  }

  double transformed(const double value) const {
    if (!std::isfinite(value)) return value;
    if (scale_.approaches_lower && value <= scale_.lower) return -HUGE_VAL;
    int k = 0;
    while (k < last_ && value >= scale_.knots[k]) ++k;
    const double* const s = segment(k);
    const double t = (value - origin_of(k)) / length_of(k);
    return s[F::kStart] + s[F::kSlope] * std::log1p(s[F::kBend] * t) / s[F::kBend];
  }

  // The inverse of h, less the first knot.
  BAYESMLP_INLINE V from_first_knot(const V value) const {
    // Below the first knot, a logarithm takes the response towards a bound that it only approaches.
    const double room = scale_.knots[0] - scale_.lower;
    V bend = splat<V>(scale_.approaches_lower ? length_of(0) / room : 0);
    V along = (value - segment(0)[F::kStart]) * (1 / segment(0)[F::kSlope]);
    V length = splat<V>(length_of(0));
    V origin{};
    for (int k = 1; k <= last_; ++k) {
      const double* const s = segment(k);
      const auto here = value >= s[F::kStart];
      bend = here ? splat<V>(s[F::kBend]) : bend;
      along = here ? (value - s[F::kStart]) * (1 / s[F::kSlope]) : along;
      length = here ? splat<V>(length_of(k)) : length;
      origin = here ? splat<V>(origin_of(k) - scale_.knots[0]) : origin;
    }
    const V x = bend * along;
    return origin + length * along * (x * x < 1e-8 ? 1 + x / 2 * (1 + x / 3) : (exp(x) - 1) / x);
  }

  const ResponseScale& scale_;
  const int last_;
  Vector derived_;
  Vector steps_;  // h at the first half-integers
  double from_;   // where those end
  std::array<double, 2> ends_{};
};

inline void moments_by_row(const ResponseScale& scale, const double* const outputs, const int rows,
                           const Likelihood& likelihood, double* const means,
                           double* const variances) {
  using V = Doubles;
  using F = Flexible<V>;
  const FlexibleResponse response(scale, likelihood);
  for (int row = 0; row < rows; row += kLanes<V>) {
    V centre{};
    V output{};
    read_lanes(outputs + row, rows - row, centre);
    read_lanes(outputs + rows + row, rows - row, output);
    const V spread = F::spread_of(output);
    V mean{};
    V square{};
    for (int c = 0; c < F::kNormals; ++c) {
      const double* const normal = response.normal(c);
      const V width = exp(F::log_scale(normal, spread));
      response.add_moments(centre + width * normal[F::kCentre], width,
                           std::exp(normal[F::kLogShare]), mean, square);
    }
    write_lanes(mean + scale.knots[0], rows - row, means + row);
    write_lanes(at_least(square - mean * mean, V{}), rows - row, variances + row);
  }
}
