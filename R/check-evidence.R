#' The evidence for a model
#'
#' The log marginal likelihood: how probable the model made the data before it saw them, in the response's own units.
#' Higher is better. Use it to compare a few models of the same rows, such as with and without a term. It depends on the
#' prior far more than predictions do; to choose a model for prediction, prefer [compare_fits()] or
#' [loo()][loo-methods].
#'
#' A difference between two models is the log of their Bayes factor: 1 is weak support, and 3 or more is strong. Its
#' standard error is the root of the sum of their squared ones; R's arithmetic keeps only the first's attribute.
#'
#' @section What it is conditional on:
#' | | MCMC | Laplace |
#' | --- | --- | --- |
#' | the weights | averaged over, with all their modes | averaged over one Gaussian, at the best mode |
#' | the prior's scales, and the groups' variation | averaged over, unless fixed | at their estimates |
#' | the noise, and the family's other parameters | averaged over, unless fixed | at their estimates |
#' | missing predictors | refused | at imputations that have seen the response, which flatters the model |
#' | the network's shape, the standardisation, and the flexible family's knots and bounds | as chosen | as chosen |
#'
#' So the two methods give the same quantity only if the prior and the noise are fixed. Otherwise Laplace's is the more
#' generous to a model with many scales, and should be compared only with its own kind.
#'
#' @section From MCMC:
#' The chains are run again at lower and lower powers of the likelihood; see `vignette("methods")`. With the default
#' `effort` that takes up to about ten times as long as the fit did.
#'
#' No number is given if its standard error is above 1, as it usually is for a wide network on precise data, or if the
#' fit warns of its chains. Nor is one for missing predictors, sampling weights, or two layers on 4000 rows or more.
#'
#' @param fit (bayesmlp) A model fitted by MCMC or the Laplace approximation.
#' @param symmetry (flag) For Laplace, whether to count the mode's twins, when comparing networks of different
#'   sizes. A layer of M units has M! orderings, and with tanh or identity units 2^M choices of sign.
#'   This overcounts when units are idle or alike, and so for all but a few. MCMC counts every mode in any case.
#' @param effort (number) For MCMC, about how many times the fit's own work to spend. A model with no hidden layer
#'   gets six times that, since it is so quick. Four times the effort halves the standard error.
#' @inheritParams bayesmlp
#' @return A number. From MCMC, it has its standard error as the attribute `se`, and depends only on the fit and
#'   `effort`.
#' @seealso `vignette("laplace-or-mcmc")`.
#' @examples
#' linear <- bayesmlp(mpg ~ hp, mtcars, hidden = 0, method = "laplace")
#' curved <- update(linear, hidden = 2, seed = 1)
#' c(evidence(linear), evidence(curved, symmetry = TRUE))
#'
#' evidence(update(curved, method = "mcmc", family = "gaussian"), effort = 2)
#' @export
evidence <- function(fit, symmetry = FALSE, effort = 9, cores = parallelly::availableCores(),
                     verbose = interactive()) {
  fit <- open_fit(fit)
  require_method(fit, c("mcmc", "laplace"), "The evidence")
  refuse_survey(fit, "The evidence", "Compare models by {.fn loo::kfold}.")
  check_flag(symmetry)
  if (method_definition(fit$method)$samples) {
    return(sampled_evidence(fit, check_positive(effort), run_options(cores, verbose)))
  }
  hidden <- fit$network$hidden
  flips <- fit$network$activation %in% c("tanh", "identity")
  max(fit$modes$log_evidence) + symmetry * sum(lfactorial(hidden) + flips * hidden * log(2))
}
