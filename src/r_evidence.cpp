// Bindings for the evidence of a sampled model.
#include "inference/mcmc/tempering.h"
#include "r_tasks.h"

namespace bayesmlp {
namespace {

std::vector<ParameterPrior> references_of(const Rcpp::List& settings, const Problem& problem) {
  std::vector<ParameterPrior> priors = problem.parameter_priors;
  const Vector shapes = vector_of(settings["shape"], priors.size());
  const Vector rates = vector_of(settings["rate"], priors.size());
  for (std::size_t j = 0; j < priors.size(); ++j) {
    priors[j].shape = shapes[j];
    priors[j].rate = rates[j];
  }
  return priors;
}

}  // namespace

// It has a chain's `state`. The result has the new `state`, and the `log_likelihood` of each draw.
Work rung_task(const Assignment& given) {
  const Rcpp::List& settings = given.settings;
  const MovePlan moves{settings["steps"], 0, false, 1};
  const Rung rung{settings["power"], settings["warmup"], settings["draws"]};
  const std::vector<ParameterPrior> references = references_of(settings, given.problem);
  return [=, state = as_named_vectors(given.task["state"])]() mutable -> Result {
    const Vector values = sample_rung(given.problem, references, moves, rung, given.random, state);
    return [=] {
      return Rcpp::List::create(Rcpp::_["state"] = state, Rcpp::_["log_likelihood"] = values);
    };
  };
}

Work prior_task(const Assignment& given) {
  const std::vector<ParameterPrior> references = references_of(given.settings, given.problem);
  const int count = given.settings["draws"];
  return [=]() -> Result {
    return [draws = sample_prior(given.problem, references, count, given.random)] {
      return wrap_matrix(draws);
    };
  };
}

}  // namespace bayesmlp
