// The binding that interpolates the flexible family's means; see R/family-flexible-table.R.
#include <algorithm>
#include <array>
#include <cmath>

#include "r_convert.h"

using namespace bayesmlp;

namespace {

// Lagrange's cubic through the four nodes nearest to a `place`, which is counted in nodes.
struct Cubic {
  Cubic(const double place, const int nodes)
      : first(std::clamp(static_cast<int>(place) - 1, 0, nodes - 4)) {
    const double a = place - first;
    const double b = a - 1;
    const double c = a - 2;
    const double d = a - 3;
    weights = {b * c * d * (-1.0 / 6), a * c * d / 2, a * b * d / -2, a * b * c * (1.0 / 6)};
  }

  double of(const double* const values) const {
    const double* const own = values + first;
    return (weights[0] * own[0] + weights[1] * own[1]) +
           (weights[2] * own[2] + weights[3] * own[3]);
  }

  int first;
  std::array<double, 4> weights{};
};

}  // namespace

// The `table` is centres x changes x components, and `outputs` are rows x 2 x components. A change
// is tanh(the second output / reach), and `centres` and `changes` are the table's ends. Returns
// rows x 1 x components, with NaN outside the table.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_interpolate_means(const Rcpp::NumericVector& table,
                                           const std::vector<double>& centres,
                                           const std::vector<double>& changes, const double reach,
                                           const Rcpp::NumericVector& outputs, const int cores) {
  const auto nodes = Rcpp::as<std::vector<int>>(table.attr("dim"));
  const int rows = Rcpp::as<std::vector<int>>(outputs.attr("dim")).at(0);
  const int count = nodes.at(2);
  const double* const all = doubles_of(outputs, R_xlen_t{2} * rows * count);
  const double* const tables = table.begin();
  const double density = (nodes[0] - 1) / (centres.at(1) - centres[0]);
  const double change_density = (nodes[1] - 1) / (changes.at(1) - changes[0]);
  Rcpp::NumericVector result = new_array({rows, 1, count});
  double* const means = result.begin();
  const int shares = std::min(cores, count);
  const auto run = [&](const int share) {
    for (R_xlen_t s = share; s < count; s += shares) {
      const double* const own = tables + s * nodes[0] * nodes[1];
      for (int row = 0; row < rows; ++row) {
        const double place = (all[2 * s * rows + row] - centres[0]) * density;
        double& mean = means[s * rows + row] = NAN;
        if (!(place >= 0 && place <= nodes[0] - 1)) continue;
        const double change = 1 - 2 / (1 + std::exp(all[(2 * s + 1) * rows + row] * (2 / reach)));
        const double change_place = (change - changes[0]) * change_density;
        if (!(change_place >= 0 && change_place <= nodes[1] - 1)) continue;
        const Cubic along(place, nodes[0]);
        const Cubic across(change_place, nodes[1]);
        mean = 0;
        for (std::ptrdiff_t j = 0; j < 4; ++j) {
          mean += across.weights[j] * along.of(own + (across.first + j) * nodes[0]);
        }
      }
    }
  };
  run_tasks(shares, cores, run, check_interrupt);
  return result;
}
