// Bindings for Shapley values. Each network takes the walks from its `first` to its `last`.
#include "predict/shapley.h"
#include "r_convert.h"

using namespace bayesmlp;

namespace {

class Explanation {
 public:
  Explanation(const Rcpp::List& network, const Rcpp::NumericMatrix& parameters,
              const Rcpp::NumericMatrix& x, const Rcpp::List& walks)
      : architecture(as_architecture(network)),
        rows(view_of(x)),
        networks(parameters.ncol()),
        terms(Rf_nrows(walks["orders"])),
        plan_{view_of(walks["starts"], architecture.inputs()), zero_based(walks["orders"], terms),
              zero_based(walks["owners"], terms), terms},
        first_(zero_based(walks["first"], walk_count())),
        last_(zero_based(walks["last"], walk_count())),
        weights_(doubles_of(parameters, static_cast<R_xlen_t>(architecture.size()) * networks)) {
    if (rows.columns != architecture.inputs() ||
        static_cast<int>(plan_.owners.size()) != rows.columns ||
        Rf_ncols(walks["orders"]) != walk_count() || static_cast<int>(first_.size()) != networks ||
        last_.size() != first_.size()) {
      Rcpp::stop("The walks do not fit the networks.");
    }
  }

  int walk_count() const { return plan_.starts.columns; }

  // rows x columns x networks, which walk(walker, network, weights, first, end, credits) writes.
  template <class Walk>
  Rcpp::NumericVector credits(const int columns, const int cores, const Walk& walk) const {
    Rcpp::NumericVector result = new_array({rows.rows, columns, networks});
    double* const credits = result.begin();
    const int shares = std::min(cores, networks);
    const auto run = [&](const int share) {
      const auto walker = make_walker(architecture, rows, plan_);
      for (R_xlen_t s = share; s < networks; s += shares) {
        walk(*walker, s, weights_ + s * architecture.size(), first_[s], last_[s] + 1,
             credits + s * rows.rows * columns);
      }
    };
    run_tasks(shares, cores, run, check_interrupt);
    return result;
  }

  const Architecture architecture;
  const ConstView rows;
  const int networks;
  const int terms;

 private:
  const Walks plan_;
  const std::vector<int> first_;
  const std::vector<int> last_;
  const double* const weights_;
};

}  // namespace

// rows x (terms x outputs) x networks
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_shapley(const Rcpp::List& network, const Rcpp::NumericMatrix& parameters,
                                 const Rcpp::NumericMatrix& x, const Rcpp::List& walks,
                                 const int cores) {
  const Explanation explanation(network, parameters, x, walks);
  return explanation.credits(
      explanation.terms * explanation.architecture.outputs(), cores,
      [](Walker& walker, R_xlen_t /*network*/, const double* const weights, const int first,
         const int end, double* const credits) { walker.credits(weights, first, end, credits); });
}

// rows x (terms + 1) x networks, for the flexible family's `mean`. That has the family's `scale`,
// `constants` and `parameters`, and the rest of a MeanScale with a last dimension for the networks.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_mean_shapley(const Rcpp::List& network,
                                      const Rcpp::NumericMatrix& parameters,
                                      const Rcpp::NumericMatrix& x, const Rcpp::List& walks,
                                      const Rcpp::List& mean, const int cores) {
  const Explanation explanation(network, parameters, x, walks);
  const ResponseScale scale = as_response_scale(mean["scale"]);
  const Likelihood family{"flexible", {}, constants_of(mean)};
  const R_xlen_t count = family.rules().parameter_count(2, family.constants);
  const double* const own = doubles_of(mean["parameters"], count * explanation.networks);
  const int rows = explanation.rows.rows;
  const int starts = Rf_nrows(mean["added_at_starts"]);
  const int outside = Rf_ncols(mean["added"]);
  const R_xlen_t columns = static_cast<R_xlen_t>(outside) * explanation.networks;
  const double* const added = doubles_of(mean["added"], rows * columns);
  const double* const at_starts = doubles_of(mean["added_at_starts"], starts * columns);
  const std::vector<int> start_rows = zero_based(walks["start_rows"], starts);
  if (explanation.architecture.outputs() != 2 || outside > explanation.terms ||
      static_cast<int>(start_rows.size()) != explanation.walk_count()) {
    Rcpp::stop("The mean does not fit the walks.");
  }
  return explanation.credits(
      explanation.terms + 1, cores,
      [&](Walker& walker, const R_xlen_t s, const double* const weights, const int first,
          const int end, double* const credits) {
        const MeanScale mean_scale{
            scale,
            {family.family, Vector(own + s * count, own + (s + 1) * count), family.constants},
            {added + s * outside * rows, rows, outside, 1, rows},
            {at_starts + s * outside * starts, starts, outside, 1, starts},
            start_rows};
        walker.mean_credits(weights, mean_scale, first, end, credits);
      });
}
