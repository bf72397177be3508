// Bindings that ask a family about given outputs. A `mixture` has the `family`, its `constants`,
// its `parameters` x components, and `outputs` as rows x outputs x components.
#include "r_convert.h"
#include "r_interrupts.h"

using namespace bayesmlp;
using Rcpp::as;

namespace {

class Components {
 public:
  explicit Components(const Rcpp::List& mixture)
      : outputs_(as<Rcpp::NumericVector>(mixture["outputs"])),
        shape_(as<std::vector<int>>(outputs_.attr("dim"))),
        likelihood_{as<std::string>(mixture["family"]), {}, constants_of(mixture)} {
    likelihood_.parameters.resize(
        likelihood_.rules().parameter_count(width(), likelihood_.constants));
    parameters_ = doubles_of(mixture["parameters"],
                             static_cast<R_xlen_t>(likelihood_.parameters.size()) * count());
  }

  int rows() const { return shape_.at(0); }
  int width() const { return shape_.at(1); }
  int count() const { return shape_.at(2); }
  int responses() const { return likelihood_.rules().responses(width(), likelihood_.constants); }

  // Calls work(outputs, likelihood, place) for every `step`th component from the `first`; `place`
  // is its column's start in a matrix of rows x components.
  template <class Work>
  void in_turn(const int first, const int step, const Work& work) const {
    Likelihood likelihood = likelihood_;
    const std::size_t size = likelihood.parameters.size();
    for (R_xlen_t s = first; s < count(); s += step) {
      check_cancelled();
      std::copy_n(parameters_ + s * size, size, likelihood.parameters.begin());
      work(values_ + s * rows() * width(), likelihood, s * rows());
    }
  }

  template <class Work>
  void for_each(const int cores, const Work& work) const {
    const int shares = std::min(cores, count());
    run_tasks(
        shares, cores, [&](const int share) { in_turn(share, shares, work); }, check_interrupt);
  }

 private:
  const Rcpp::NumericVector outputs_;
  const double* const values_ = outputs_.begin();
  const std::vector<int> shape_;
  Likelihood likelihood_;
  const double* parameters_;
};

}  // namespace

// rows x components. If they are to be `normalised`, each row's own normaliser is taken off.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_row_errors(const Rcpp::List& mixture, SEXP targets, const int cores,
                                    const bool normalised = false) {
  const Components components(mixture);
  const int rows = components.rows();
  const int responses = components.responses();
  const Data data{rows, responses, rows, nullptr,
                  doubles_of(targets, static_cast<R_xlen_t>(rows) * responses)};
  Rcpp::NumericVector result = new_array({rows, components.count()});
  double* const errors = result.begin();
  components.for_each(
      cores, [&](const double* const outputs, const Likelihood& likelihood, const R_xlen_t place) {
        row_errors(data, outputs, components.width(), likelihood, errors + place);
        const FamilyRules rules = likelihood.rules();
        for (int row = 0; row < rows && normalised; ++row) {
          errors[place + row] -= rules.log_normaliser(data.slice(row, 1), likelihood.parameters);
        }
      });
  return result;
}

// The `mean` and `variance`, each rows x 1 x components.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_flexible_moments(const Rcpp::List& mixture, const Rcpp::List& scale,
                                 const int cores) {
  const Components components(mixture);
  const ResponseScale response = as_response_scale(scale);
  Rcpp::NumericVector mean = new_array({components.rows(), 1, components.count()});
  Rcpp::NumericVector variance = new_array({components.rows(), 1, components.count()});
  double* const means = mean.begin();
  double* const variances = variance.begin();
  components.for_each(
      cores, [&](const double* const outputs, const Likelihood& likelihood, const R_xlen_t place) {
        flexible_moments(response, outputs, components.rows(), likelihood, means + place,
                         variances + place);
      });
  return Rcpp::List::create(Rcpp::_["mean"] = mean, Rcpp::_["variance"] = variance);
}

// rows x components
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_flexible_probabilities(const Rcpp::List& mixture, SEXP positions,
                                                const int cores) {
  const Components components(mixture);
  const double* const at = doubles_of(positions, static_cast<R_xlen_t>(components.rows()) * 2);
  Rcpp::NumericVector result = new_array({components.rows(), components.count()});
  double* const below = result.begin();
  components.for_each(
      cores, [&](const double* const outputs, const Likelihood& likelihood, const R_xlen_t place) {
        flexible_probabilities(at, outputs, components.rows(), likelihood, below + place);
      });
  return result;
}

// rows x positions: the components' total probability of lying above each. Threads share out the
// positions, so that the order of each sum is fixed.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_flexible_survival(const Rcpp::List& mixture,
                                           const Rcpp::NumericMatrix& positions, const int cores) {
  const Components components(mixture);
  const R_xlen_t count = positions.nrow();
  const double* const at = doubles_of(positions, 2 * count);
  Rcpp::NumericMatrix result(components.rows(), positions.nrow());
  double* const totals = result.begin();
  const int shares = std::min(cores, positions.nrow());
  const auto add_share = [&](const int share) {
    const R_xlen_t first = count * share / shares;
    const auto own = static_cast<int>(count * (share + 1) / shares - first);
    components.in_turn(
        0, 1, [&](const double* const outputs, const Likelihood& likelihood, R_xlen_t /*place*/) {
          add_flexible_survival(at + first, at + count + first, own, outputs, components.rows(),
                                likelihood, totals + first * components.rows());
        });
  };
  run_tasks(shares, cores, add_share, check_interrupt);
  return result;
}

// The family's derived values x components, for `parameters` x components.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_derived(const std::string& family, const std::vector<double>& constants,
                                 const Rcpp::NumericMatrix& parameters) {
  const FamilyRules rules = family_rules(family);
  if (rules.derive == nullptr || parameters.nrow() != rules.parameter_count(1, constants)) {
    Rcpp::stop("The parameters do not fit the family.");
  }
  Vector all;
  Vector derived;
  for (int s = 0; s < parameters.ncol(); ++s) {
    rules.derive(constants, Vector(parameters.column(s).begin(), parameters.column(s).end()),
                 derived);
    all.insert(all.end(), derived.begin(), derived.end());
  }
  Rcpp::NumericVector result = new_array({static_cast<int>(derived.size()), parameters.ncol()});
  std::copy(all.begin(), all.end(), result.begin());
  return result;
}
