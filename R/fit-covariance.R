#' The weights' posterior covariance and intervals
#'
#' The covariance of the Gaussian around one mode of a Laplace fit, on the standardised scale, and the
#' intervals that follow from it.
#'
#' @param object (bayesmlp) A model fitted with `method = "laplace"`. Without a hidden layer the
#'   weights are identified, and an MCMC fit gives the covariance and quantiles of its draws.
#' @param which (integer) Which mode; by default the best.
#' @param parm (character or integer) Which weights; by default all.
#' @param level (number) The intervals' probability.
#' @param ... Must be empty.
#' @return A matrix with a row and column for each element of [coef()], or from `confint()` a row
#'   with each one's interval.
#' @examples
#' vcov(bayesmlp(mpg ~ hp + wt, mtcars, hidden = 0, method = "laplace"))
#' @export
vcov.bayesmlp <- function(object, which = NULL, ...) {
  rlang::check_dots_empty()
  object <- open_fit(object)
  index <- network_index(object, which)
  check_hessian_memory(object$network)
  covariance <- if (object$method$name == "mcmc" && has_identified_weights(object)) {
    stats::cov(t(coef_draws(object)))
  } else {
    require_method(object, "laplace", "The weights' covariance")
    core_covariance_matrix(mode_covariances(object, 1L, index)[[1]], nrow(object$parameters))
  }
  structure(covariance, dimnames = rep(list(coef_names(object)), 2))
}

#' @rdname vcov.bayesmlp
#' @export
confint.bayesmlp <- function(object, parm = NULL, level = 0.95, ...) {
  rlang::check_dots_empty()
  object <- open_fit(object)
  require_uncertainty(object)
  center <- central_weights(object)
  probs <- (1 + c(-1, 1) * check_level(level)) / 2
  bounds <- if (method_definition(object$method)$samples) {
    t(apply(coef_draws(object), 1, stats::quantile, probs))
  } else {
    center + outer(sqrt(diag(vcov.bayesmlp(object))), stats::qnorm(probs))
  }
  dimnames(bounds) <- list(names(center), paste(format(100 * probs, trim = TRUE, scientific = FALSE, digits = 3), "%"))
  if (anyNA(center[parm %||% TRUE])) refuse("{.arg parm} must name or number elements of {.fn coef}.")
  bounds[parm %||% TRUE, , drop = FALSE]
}

has_identified_weights <- function(fit) {
  length(fit$network$hidden) == 0
}

# The mean of the draws, or the best mode.
central_weights <- function(fit) {
  if (!method_definition(fit$method)$samples) {
    return(coef(fit))
  }
  if (!has_identified_weights(fit)) {
    refuse(c(
      "A hidden layer's weights differ from draw to draw while the function stays the same, so they have no
       estimates or intervals.",
      i = "Use {.fn relevance} or {.fn predict}, or fit with {.code hidden = 0}."
    ))
  }
  rowMeans(coef_draws(fit))
}
