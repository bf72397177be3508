#' The evidence for a model
#'
#' The evidence is the log marginal likelihood, which says how probable the model made the data before it saw them.
#' Higher is better. Use it to compare a few models of the same rows, such as with and without a term. It depends on the
#' prior far more than predictions do, so to choose a model for prediction, prefer [compare_fits()] or
#' [kfold()][loo-methods].
#'
#' The difference between two models is the logarithm of their Bayes factor, of which 1 is weak support and 3 is strong.
#' Its standard error is the square root of the sum of their squared standard errors. Note that R's arithmetic keeps
#' only the first one's attribute.
#'
#' MCMC averages over the weights, the prior's scales and the family's parameters. The Laplace method averages over the
#' weights around its best mode, and holds the rest at their estimates. The two therefore agree only if the prior and
#' the noise are fixed, and otherwise each should be compared only with its own kind. Both take the network's shape and
#' the standardisation as given. With missing predictors, MCMC refuses, and the Laplace evidence is too high.
#'
#' MCMC takes up to about ten times as long as the fit did. It gives an error if the standard error would be above 1, as
#' is usual for a wide network on precise data, or if the chains have not converged. It also refuses sampling weights,
#' [gp()], and two hidden layers on 4000 rows or more.
#'
#' The flexible family gives a probability to a row at a point mass, where other families give a density. Such an
#' evidence says so when it is printed, and warns if it is compared with one that treats those rows differently.
#'
#' @param fit (bayesmlp) A model fitted by MCMC or the Laplace approximation.
#' @param symmetry (flag) For the Laplace method, whether to count the copies of the mode that reordering the units or
#'   flipping their signs would give. A layer of M tanh units has `factorial(M) * 2^M` of them. This counts too many
#'   unless there are only a few units. MCMC counts every mode in any case.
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
