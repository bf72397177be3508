// The binding for Shapley values.
#include "predict/shapley.h"
#include "r_convert.h"
#include "r_interrupts.h"

using namespace bayesmlp;

// rows x (1 + terms) x outputs x networks: the mean output at the walks' starts, and then the mean
// change that each term makes to it. Each network has its `weights` and `direct` ones, and takes
// the walks from its `first` to its `last`. With the flexible family's `scale`, `constants` and
// `parameters`, the one output is the response's mean.
//
// The last terms may have no columns. What they add to the first output is then in `added`, as rows
// x those terms x networks, and in `added_at_starts` for the rows that `start_rows` numbers.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_shapley(const Rcpp::List& network, const Rcpp::List& networks,
                                 const Rcpp::NumericMatrix& inputs, const Rcpp::List& walks,
                                 const int cores) {
  const Architecture architecture = as_architecture(network);
  const ConstView x = view_of(inputs);
  const ConstView starts = view_of(walks["starts"], x.columns);
  const ConstView weights = view_of(networks["weights"], architecture.size());
  const ConstView direct = view_of(networks["direct"], x.columns * architecture.outputs());
  const R_xlen_t count = weights.columns;
  const int terms = Rf_nrows(walks["orders"]);
  const std::vector<int> orders = zero_based(walks["orders"], terms);
  const std::vector<int> owners = zero_based(walks["owners"], terms);
  const std::vector<int> first = zero_based(networks["first"], starts.columns);
  const std::vector<int> last = zero_based(networks["last"], starts.columns);
  std::vector<std::vector<int>> columns(1 + terms);
  for (int j = 0; j < x.columns; ++j) columns[1 + owners.at(j)].push_back(j);

  const bool of_mean = element(networks, "scale") != R_NilValue;
  const ResponseScale scale = of_mean ? as_response_scale(networks["scale"]) : ResponseScale();
  const Vector constants = constants_of(networks);
  const ConstView parameters = view_of(networks["parameters"]);
  const ConstView added = view_of(networks["added"], x.rows);
  const ConstView added_at_starts = view_of(networks["added_at_starts"]);
  const std::vector<int> start_rows = zero_based(walks["start_rows"], added_at_starts.rows);
  const auto outside = static_cast<int>(added.columns / count);

  const int width = of_mean ? 1 : architecture.outputs();
  const int cells = x.rows * (1 + terms);
  Rcpp::NumericVector result = new_array({x.rows, 1 + terms, width, weights.columns});
  double* const credits = result.begin();
  const auto explain = [&](const int s) {
    const double* const own = parameters.data + s * parameters.column_step;
    const Likelihood likelihood{"flexible", Vector(own, own + parameters.rows), constants};
    const ConstView own_direct{direct.data + s * direct.column_step, x.columns,
                               architecture.outputs(), 1, x.columns};
    const double share = 1.0 / (last.at(s) - first.at(s) + 1);
    Matrix outputs(cells, architecture.outputs());
    Matrix moments(of_mean ? cells : 0, 2);
    for (R_xlen_t w = first[s]; w <= last[s]; ++w) {
      check_cancelled();
      Walk walk{starts.data + w * starts.column_step, {columns.data()}};
      for (int t = 0; t < terms; ++t) walk.steps.push_back(&columns[1 + orders.at(w * terms + t)]);
      const auto place_of = [&](const int step) { return walk.steps[step] - columns.data(); };
      walk_outputs(architecture, weights.data + s * weights.column_step, x, walk, outputs.view());
      add_direct(own_direct, x, walk, outputs.view());
      for (int t = 0; t < outside; ++t) {
        const double at_start = added_at_starts(start_rows.at(w), s * outside + t);
        bool reached = false;
        for (int step = 0, i = 0; step <= terms; ++step) {
          reached = reached || place_of(step) == 1 + terms - outside + t;
          for (int row = 0; row < x.rows; ++row, ++i) {
            outputs(i, 0) += reached ? added(row, s * outside + t) : at_start;
          }
        }
      }
      if (of_mean) {
        flexible_moments(scale, outputs.column(0), cells, likelihood, moments.column(0),
                         moments.column(1));
      }
      for (int k = 0; k < width; ++k) {
        const double* after = (of_mean ? moments : outputs).column(k);
        for (int step = 0; step <= terms; ++step, after += x.rows) {
          double* const credit =
              credits + (static_cast<R_xlen_t>(s) * width + k) * cells + place_of(step) * x.rows;
          add_scaled(share, after, credit, x.rows);
          if (step > 0) add_scaled(-share, after - x.rows, credit, x.rows);
        }
      }
    }
  };
  run_tasks(weights.columns, cores, explain, check_interrupt);
  return result;
}
