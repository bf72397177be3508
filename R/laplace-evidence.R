#' The evidence of a Laplace fit
#'
#' The log marginal likelihood at the best mode, given the estimated scales and noise, and in the
#' response's own units. Higher is better. [summary()][summary.bayesmlp] shows how much it varies
#' between modes; differences between models that are smaller than that mean little.
#'
#' @param fit (bayesmlp) A model fitted with `method = "laplace"`.
#' @param symmetry (flag) Whether to count the mode's twins, when comparing networks of different
#'   sizes. A layer of M units has M! orderings, and with tanh or identity units 2^M choices of sign.
#'   This overcounts when some units are idle.
#' @return A number.
#' @examples
#' linear <- bayesmlp(mpg ~ hp, mtcars, hidden = 0, method = "laplace")
#' curved <- update(linear, hidden = 2, seed = 1)
#' c(evidence(linear), evidence(curved, symmetry = TRUE))
#' @export
evidence <- function(fit, symmetry = FALSE) {
  fit <- open_fit(fit)
  require_method(fit, "laplace", "The evidence")
  refuse_survey(fit, "The evidence", "Compare models by {.fn loo::kfold}.")
  hidden <- fit$network$hidden
  flips <- fit$network$activation %in% c("tanh", "identity")
  twins <- sum(lfactorial(hidden) + flips * hidden * log(2))
  max(fit$modes$log_evidence) + check_flag(symmetry) * twins
}
