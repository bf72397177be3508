// Kernel header: solves for mixture quantiles, with a mixture in each vector lane.

#include "kernels/panel.h"
// Needs panel.h.
#include "kernels/normal_tail_kernel.h"
#include "kernels/packed_matrix.h"

// The `probability` quantile, at most a half, of mixtures whose means are multiplied by `sign`.
// It takes Newton's steps on the log of the tail, and bisects whenever one leaves the bracket.
inline Doubles lower_quantile(const Panel<Doubles> parts, const int components, const double sign,
                              const double probability) {
  const MillsSeries<double>& series = mills_series<double>();
  const double normal_z = normal_quantile(probability);
  const double share = 1.0 / components;
  const Doubles* const means = parts.group(0);
  const Doubles* const scales = parts.group(1);
  const Doubles* const inverse_scales = parts.group(2);

  // The mixture's quantile lies between those of its components.
  Doubles low = sign * means[0] + normal_z * scales[0];
  Doubles high = low;
  Doubles centre{};
  for (int s = 0; s < components; ++s) {
    const Doubles own = sign * means[s] + normal_z * scales[s];
    low = at_most(own, low);
    high = at_least(own, high);
    centre += sign * share * means[s];
  }
  Doubles sd{};
  for (int s = 0; s < components; ++s) {
    const Doubles gap = sign * means[s] - centre;
    sd += gap * gap + scales[s] * scales[s];
  }
  for (int lane = 0; lane < kLanes<Doubles>; ++lane) sd[lane] = std::sqrt(sd[lane] * share);

  const double target = probability * components;
  Doubles x = at_most(at_least(centre + normal_z * sd, low), high);
  Doubles active = splat<Doubles>(1);
  for (int step = 0; step < 200 && sum_lanes(active) > 0; ++step) {
    Doubles tail{};
    Doubles density{};
    for (int s = 0; s < components; ++s) {
      const TailAndDensity normal =
          standard_normal((x - sign * means[s]) * inverse_scales[s], series);
      tail += normal.lower_tail;
      density += normal.density * inverse_scales[s];
    }
    const Doubles excess = log(tail / target);
    high = excess > 0 ? x : high;
    low = excess > 0 ? low : x;
    const Doubles newton = x - excess * tail / density;
    const Doubles bounded = at_most(at_least(newton, low), high);
    const Doubles next = bounded == newton ? newton : (low + high) / 2;
    // A lane stops for good, so that its result does not depend on its neighbours. The step that
    // follows an error of 1e-5 leaves about its square, unless it is a long one between components.
    const Doubles moved = next == x ? Doubles{} : active;
    const Doubles stride = (next - x) / sd / 10;
    x = active > 0 ? next : x;
    active = excess * excess + stride * stride < 1e-10 ? Doubles{} : moved;
  }
  return x;
}

inline void normal_quantiles(const NormalMixtures& mixtures, const Vector& probabilities,
                             double* const quantiles) {
  const int count = mixtures.components;
  const PackedMatrix<Doubles> parts(3, count);
  for (int row = 0; row < mixtures.rows; row += kLanes<Doubles>) {
    const int rows = mixtures.rows - row;
    for (int s = 0; s < count; ++s) {
      const std::ptrdiff_t first = row + s * mixtures.stride;
      read_lanes(mixtures.means + first, rows, parts.group(0)[s]);
      if (row > 0 && mixtures.variances == nullptr) continue;
      const double noise =
          mixtures.noise == nullptr ? 0 : mixtures.noise[s * mixtures.noise_stride];
      Doubles scale = splat<Doubles>(std::sqrt(noise));
      if (mixtures.variances != nullptr) {
        for (int lane = 0; lane < std::min(rows, kLanes<Doubles>); ++lane) {
          scale[lane] = std::sqrt(std::max(mixtures.variances[first + lane], 0.0) + noise);
        }
      }
      parts.group(1)[s] = scale;
      parts.group(2)[s] = 1 / at_least(scale, splat<Doubles>(1e-150));
    }
    for (std::size_t p = 0; p < probabilities.size(); ++p) {
      const double sign = probabilities[p] > 0.5 ? -1 : 1;
      const double tail = std::min(probabilities[p], 1 - probabilities[p]);
      write_lanes(sign * lower_quantile(parts.from(0), count, sign, tail), rows,
                  quantiles + row + static_cast<std::ptrdiff_t>(p) * mixtures.stride);
    }
  }
}
