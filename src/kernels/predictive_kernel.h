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
    // Below the first knot, a logarithm takes the response towards a bound that it only approaches.
    const double room = scale.knots[0] - scale.asymptote;
    for (int k = 0; k <= last_; ++k) {
      const double* const s = segment(k);
      const double first_bend = scale.approaches_lower ? length_of(0) / room : 0;
      inverses_.push_back({s[F::kStart], (k == 0 ? first_bend : s[F::kBend]) / s[F::kSlope],
                           length_of(k) / s[F::kSlope], origin_of(k) - scale.knots[0]});
    }
    for (int c = 0; c < F::kNormals; ++c) shares_[c] = std::exp(normal(c)[F::kLogShare]);
    for (const double edge : scale.edges) edges_.push_back(transformed(edge));
    const auto stretch = [&](const double least, const double most) {
      return Stretch{least, most, transformed(least), transformed(most)};
    };
    below_ = stretch(scale.lower, edges_.empty() ? scale.upper : scale.beside[0]);
    if (!edges_.empty()) above_ = stretch(scale.beside[1], scale.upper);
  }

  struct Moments {
    V mean;
    V variance;
  };

  // Of a new observation, given the two outputs.
  Moments moments(const V centre, const V output) const {
    const V change = F::scale_change(output);
    V mean{};
    V square{};
    for (int c = 0; c < F::kNormals; ++c) {
      const V width = exp(F::log_scale(normal(c), change));
      add_moments(centre + width * normal(c)[F::kCentre], width, shares_[c], mean, square);
    }
    // Rounding can take a sum of values that lie on a bound to just beyond it.
    const V total = at_least(mean + scale_.knots[0], splat<V>(scale_.lower));
    return {at_most(total, splat<V>(scale_.upper)), at_least(square - mean * mean, V{})};
  }

 private:
  // Adds `share` of the moments about the first knot, where h(Y) is normal.
  BAYESMLP_INLINE void add_moments(const V centre, const V width, const double share, V& mean,
                                   V& square) const {
    if (scale_.smooth) {
      for (std::size_t i = 0; i < scale_.nodes.size(); ++i) {
        const V value = at_least(from_first_knot(centre + width * scale_.nodes[i]),
                                 splat<V>(scale_.lower - scale_.knots[0]));
        mean += share * scale_.weights[i] * value;
        square += share * scale_.weights[i] * value * value;
      }
      return;
    }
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

  // In a segment, Y less the first knot is origin + slope (exp(rate d) - 1) / rate, where d is the
  // excess of h over its start.
  struct Inverse {
    double start;
    double rate;
    double slope;
    double origin;
  };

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
    const V inside = at_least(1 - under - over, V{});
    if (sum_lanes(inside) == 0) return;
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
    const V between = noise.share * inside / total;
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
    V start = splat<V>(inverses_[0].start);
    V rate = splat<V>(inverses_[0].rate);
    V slope = splat<V>(inverses_[0].slope);
    V origin{};
    for (int k = 1; k <= last_; ++k) {
      const Inverse& inverse = inverses_[k];
      const auto here = value >= inverse.start;
      start = here ? splat<V>(inverse.start) : start;
      rate = here ? splat<V>(inverse.rate) : rate;
      slope = here ? splat<V>(inverse.slope) : slope;
      origin = here ? splat<V>(inverse.origin) : origin;
    }
    const V x = rate * (value - start);
    const ExponentialParts<V> e = exponential_parts<false>(within(x, 600));
    const V growth = x * x < 1e-8 ? 1 + x * (0.5 + x * (1.0 / 6))
                                  : (e.power * e.top - e.bottom) / (e.bottom * x);
    return origin + slope * (value - start) * growth;
  }

  const ResponseScale& scale_;
  const int last_;
  Vector derived_;
  std::vector<Inverse> inverses_;
  double shares_[F::kNormals] = {};
  Vector edges_;     // h at those of the atoms
  Stretch below_{};  // the atoms; without them, all values
  Stretch above_{};
};

inline void moments_by_row(const ResponseScale& scale, const double* const outputs, const int rows,
                           const Likelihood& likelihood, double* const means,
                           double* const variances) {
  using V = Doubles;
  const FlexibleResponse response(scale, likelihood);
  for (int row = 0; row < rows; row += kLanes<V>) {
    V centre{};
    V output{};
    read_lanes(outputs + row, rows - row, centre);
    read_lanes(outputs + rows + row, rows - row, output);
    const auto [mean, variance] = response.moments(centre, output);
    write_lanes(mean, rows - row, means + row);
    write_lanes(variance, rows - row, variances + row);
  }
}

inline void probabilities_by_row(const double* const positions, const double* const outputs,
                                 const int rows, const Likelihood& likelihood,
                                 double* const probabilities) {
  using V = Doubles;
  using F = Flexible<V>;
  Vector derived;
  F::derive(likelihood.constants, likelihood.parameters, derived);
  const double* const normals[] = {derived.data(), derived.data() + F::kPerNormal};
  const double shares[] = {std::exp(normals[0][F::kLogShare]), std::exp(normals[1][F::kLogShare])};
  for (int row = 0; row < rows; row += kLanes<V>) {
    V output[2] = {};
    V position[2] = {};
    for (int k = 0; k < 2; ++k) {
      read_lanes(outputs + static_cast<std::ptrdiff_t>(k) * rows + row, rows - row, output[k]);
      read_lanes(positions + static_cast<std::ptrdiff_t>(k) * rows + row, rows - row, position[k]);
    }
    const Cases<V> cases{output, position, 2, likelihood, derived.data()};
    const V residual = F::end_at(cases, position[0], position[1]).value - output[0];
    const V change = F::scale_change(output[1]);
    V below{};
    for (int c = 0; c < F::kNormals; ++c) {
      below += shares[c] * normal_below(residual * exp(-F::log_scale(normals[c], change)) -
                                        normals[c][F::kCentre]);
    }
    write_lanes(below, rows - row, probabilities + row);
  }
}

// All rows share the positions, so h is found once for each, and each row's scales once for all.
inline void add_survival(const double* const segments, const double* const shares, const int count,
                         const double* const outputs, const int rows, const Likelihood& likelihood,
                         double* const totals) {
  using V = Doubles;
  using F = Flexible<V>;
  Vector derived;
  F::derive(likelihood.constants, likelihood.parameters, derived);
  Vector transformed(count);
  for (int t = 0; t < count; t += kLanes<V>) {
    V position[2] = {};
    read_lanes(segments + t, count - t, position[0]);
    read_lanes(shares + t, count - t, position[1]);
    const Cases<V> cases{nullptr, position, 2, likelihood, derived.data()};
    write_lanes(F::end_at(cases, position[0], position[1]).value, count - t, &transformed[t]);
  }
  const MillsSeries<double> series = mills_series<double>();
  for (int c = 0; c < F::kNormals; ++c) {
    const double* const normal = derived.data() + c * F::kPerNormal;
    const double share = std::exp(normal[F::kLogShare]);
    for (int row = 0; row < rows; row += kLanes<V>) {
      V output[2] = {};
      read_lanes(outputs + row, rows - row, output[0]);
      read_lanes(outputs + rows + row, rows - row, output[1]);
      const V inverse = exp(-F::log_scale(normal, F::scale_change(output[1])));
      for (int t = 0; t < count; ++t) {
        double* const place = totals + static_cast<std::ptrdiff_t>(t) * rows + row;
        const V z = (output[0] - transformed[t]) * inverse + normal[F::kCentre];
        V total{};
        read_lanes(place, rows - row, total);
        write_lanes(total + share * standard_normal(z, series).lower_tail, rows - row, place);
      }
    }
  }
}
