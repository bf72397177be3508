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
  hidden <- fit$network$hidden
  flips <- fit$network$activation %in% c("tanh", "identity")
  twins <- sum(lfactorial(hidden) + flips * hidden * log(2))
  max(fit$modes$log_evidence) + check_flag(symmetry) * twins
}

#' The weights' posterior covariance
#'
#' The covariance of the Gaussian around one mode of a Laplace fit, on the standardised scale.
#'
#' @param object (bayesmlp) A model fitted with `method = "laplace"`. Without a hidden layer the
#'   weights are identified, and an MCMC fit gives the covariance of its draws.
#' @param which (integer) Which mode; by default the best.
#' @param ... Must be empty.
#' @return A matrix with a row and column for each element of [coef()].
#' @examples
#' vcov(bayesmlp(mpg ~ hp + wt, mtcars, hidden = 0, method = "laplace"))
#' @export
vcov.bayesmlp <- function(object, which = NULL, ...) {
  rlang::check_dots_empty()
  object <- open_fit(object)
  index <- network_index(object, which)
  check_hessian_memory(object$network)
  covariance <- if (object$method$name == "mcmc" && length(object$network$hidden) == 0) {
    stats::cov(t(object$parameters))
  } else {
    require_method(object, "laplace", "The weights' covariance")
    core_covariance_matrix(mode_covariances(object, 1L, index)[[1]], nrow(object$parameters))
  }
  structure(covariance, dimnames = rep(list(coef_names(object)), 2))
}
