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
#' The flexible family gives a row at a point mass, or an outlier that it censors, a probability where other families
#' give a density. Such an evidence says so when it is printed, and warns if it is compared with one that differs.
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
#'   gets six times that, since it is so quick. Four times the effort halves the standard error. The limit is
#'   10,000.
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
  refuse_adjusted(fit, "The evidence", "Compare models by {.fn loo::kfold}.")
  refuse_gp(fit, "The evidence", "Compare models by {.fn loo::kfold}.")
  check_flag(symmetry)
  if (method_definition(fit$method)$samples) {
    check_limit(check_positive(effort), most_evidence_effort, "effort")
    return(with_mixed_rows(sampled_evidence(fit, effort, run_options(cores, verbose)), fit))
  }
  hidden <- fit$network$hidden
  flips <- fit$network$activation %in% c("tanh", "identity")
  with_mixed_rows(max(fit$modes$log_evidence) + symmetry * sum(lfactorial(hidden) + flips * hidden * log(2)), fit)
}

# A probability and a density differ by the response's units. So an evidence in which some rows have a probability
# where another family gives them a density knows which those are, and checks what it is compared with.
with_mixed_rows <- function(value, fit) {
  rows <- which(lacks_density(fit))
  if (length(rows) == 0) value else structure(value, rows = rows, class = "bayesmlp_mixed_evidence")
}

#' @export
Ops.bayesmlp_mixed_evidence <- function(e1, e2) {
  plain <- function(value) structure(unclass(value), rows = NULL)
  operator <- get(.Generic, baseenv()) # nolint: object_usage_linter.
  if (missing(e2)) {
    return(operator(plain(e1)))
  }
  compares <- .Generic %in% c("-", "<", ">", "<=", ">=") # nolint: object_usage_linter.
  if (compares && !identical(attr(e1, "rows"), attr(e2, "rows"))) {
    caution(c(
      "Some rows have a probability in one evidence and a density in the other, so the two cannot be compared: their
       difference changes with the response's units.", i = "Compare the fits by the CRPS of {.fn compare_fits}."
    ), "bayesmlp_mixed_scores")
  }
  operator(plain(e1), plain(e2))
}

#' @export
print.bayesmlp_mixed_evidence <- function(x, ...) {
  print(structure(unclass(x), rows = NULL), ...)
  cat(strwrap(cli::pluralize(
    "{length(attr(x, 'rows'))} row{?s} at a point mass, or censored as outliers, {?has/have} a probability and no ",
    "density. Compare it only with fits that treat them so too."
  )), sep = "\n")
  invisible(x)
}

#' @export
as.data.frame.bayesmlp_mixed_evidence <- function(x, ...) {
  as.data.frame(as.numeric(x), ...)
}
