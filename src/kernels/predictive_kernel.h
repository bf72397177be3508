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
    for (const double edge : scale.edges) edges_.push_back(transformed(edge));
    const auto stretch = [&](const double least, const double most) {
      return Stretch{least, most, transformed(least), transformed(most)};
    };
    below_ = stretch(scale.lower, edges_.empty() ? scale.upper : scale.beside[0]);
    if (!edges_.empty()) above_ = stretch(scale.beside[1], scale.upper);
  }

  // Adds `share` of the moments about the first knot, where h(Y) is normal.
  BAYESMLP_INLINE void add_moments(const V centre, const V width, const double share, V& mean,
                                   V& square) const {
    const Normal noise{centre, width, 1 / width, share};
    if (edges_.empty()) return add_stretch(below_, noise, V{}, V{}, mean, square);
    V reached = noise.under(edges_.front());
    if (std::isfinite(edges_.front())) add_stretch(below_, noise, V{}, 1 - reached, mean, square);
    for (std::size_t j = 0; j < scale_.atoms.size(); ++j) {
      const V under = noise.under(edges_[j + 1]);
      add_atom(scale_.atoms[j], share * (under - reached), mean, square);
      reached = under;
    }
    if (std::isfinite(edges_.back())) add_stretch(above_, noise, reached, V{}, mean, square);
  }

  const double* normal(const int index) const { return derived_.data() + index * F::kPerNormal; }

 private:
  // Values that are taken as continuous, with h at their ends.
  struct Stretch {
    double least;
    double most;
    double from;
    double to;
  };

  struct Normal {
    V centre;
    V width;
    V inverse;
    double share;

    BAYESMLP_INLINE V under(const double value) const {
      if (!std::isfinite(value)) return splat<V>(value > 0 ? 1 : 0);
      return normal_below((value - centre) * inverse);
    }
    BAYESMLP_INLINE V over(const double value) const {
      return std::isfinite(value) ? normal_below((centre - value) * inverse) : V{};
    }
  };

  static constexpr double kReach = 6;  // standard deviations

  static BAYESMLP_INLINE V within_reach(const V z) {
    return at_most(at_least(z, splat<V>(-kReach)), splat<V>(kReach));
  }

  BAYESMLP_INLINE void add_atom(const double value, const V probability, V& mean, V& square) const {
    const double excess = value - scale_.knots[0];
    mean += probability * excess;
    square += probability * (excess * excess);
  }

  // Whatever lies outside the stretch goes to its ends, less the probabilities that are `before`
  // and `after` it.
  BAYESMLP_INLINE void add_stretch(const Stretch& stretch, const Normal& noise, const V before,
                                   const V after, V& mean, V& square) const {
    const double origin = scale_.knots[0];
    const V low = within_reach((stretch.from - noise.centre) * noise.inverse);
    const V high = within_reach((stretch.to - noise.centre) * noise.inverse);
    const V under = noise.under(stretch.from);
    const V over = noise.over(stretch.to);
    if (std::isfinite(stretch.from)) {
      add_atom(stretch.least, noise.share * (under - before), mean, square);
    }
    if (std::isfinite(stretch.to))
      add_atom(stretch.most, noise.share * (over - after), mean, square);
    V total = splat<V>(1e-300);
    V first{};
    V second{};
    for (std::size_t i = 0; i < scale_.nodes.size(); ++i) {
      const V z = (low + high + (high - low) * scale_.nodes[i]) / 2;
      const V weight = scale_.weights[i] * exp(z * z / -2);
      const V value = at_least(from_first_knot(noise.centre + noise.width * z),
                               splat<V>(stretch.least - origin));
      const V bounded = at_most(value, splat<V>(stretch.most - origin));
      total += weight;
      first += weight * bounded;
      second += weight * bounded * bounded;
    }
    const V between = noise.share * at_least(1 - under - over, V{}) / total;
    mean += between * first;
    square += between * second;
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
    if (scale_.approaches_lower && value <= scale_.asymptote) return -HUGE_VAL;
    int k = 0;
    while (k < last_ && value >= scale_.knots[k]) ++k;
    const double* const s = segment(k);
    const double room = scale_.knots[0] - scale_.asymptote;
    const double distance = k == 0 && scale_.approaches_lower
                                ? room * std::log((value - scale_.asymptote) / room)
                                : value - origin_of(k);
    const double t = distance / length_of(k);
    return s[F::kStart] + s[F::kSlope] * std::log1p(s[F::kBend] * t) / s[F::kBend];
  }

  // The inverse of h, less the first knot.
  BAYESMLP_INLINE V from_first_knot(const V value) const {
    // Below the first knot, a logarithm takes the response towards a bound that it only approaches.
    const double room = scale_.knots[0] - scale_.asymptote;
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
  Vector edges_;     // h at those of the atoms
  Stretch below_{};  // the atoms; without them, all values
  Stretch above_{};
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
    const V change = F::scale_change(output);
    V mean{};
    V square{};
    for (int c = 0; c < F::kNormals; ++c) {
      const double* const normal = response.normal(c);
      const V width = exp(F::log_scale(normal, change));
      response.add_moments(centre + width * normal[F::kCentre], width,
                           std::exp(normal[F::kLogShare]), mean, square);
    }
    // Rounding can take a sum of values that lie on a bound to just beyond it.
    const V total = at_least(mean + scale.knots[0], splat<V>(scale.lower));
    write_lanes(at_most(total, splat<V>(scale.upper)), rows - row, means + row);
    write_lanes(at_least(square - mean * mean, V{}), rows - row, variances + row);
  }
}
