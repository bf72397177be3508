#' The coefficients' covariance and intervals
#'
#' With `hidden = 0`, the posterior covariance and credible intervals of the coefficients that [coef()] gives, in the
#' data's units. For MAP they come from the curvature at the minimum, with the decay as a prior; with no decay they are
#' [glm()]'s.
#'
#' With a hidden layer only a Laplace fit has them. They are then those of the Gaussian around one mode, for the weights
#' on the standardised scale.
#'
#' @param object (bayesmlp) A fitted model.
#' @param which (integer) Which mode; by default the best.
#' @param parm (character or integer) Which coefficients; by default all.
#' @param level (number) The intervals' probability.
#' @param ... Must be empty.
#' @return A matrix with a row and column for each element of [coef()], or from `confint()` a row
#'   with each one's interval.
#' @examples
#' vcov(bayesmlp(mpg ~ hp + wt, mtcars, hidden = 0, seed = 1))
#' @export
vcov.bayesmlp <- function(object, which = NULL, ...) {
  rlang::check_dots_empty()
  object <- open_fit(object)
  index <- network_index(object, which)
  check_hessian_memory(object$network)
  if (!has_identified_weights(object)) {
    require_method(object, "laplace", "The weights' covariance")
    return(structure(parameter_covariance(object, index), dimnames = rep(list(coef_names(object)), 2)))
  }
  map <- coefficient_map(object)$map
  map %*% parameter_covariance(object, index) %*% t(map)
}

# Of the first coef_count() parameters.
parameter_covariance <- function(fit, index) {
  if (method_definition(fit$method)$samples) {
    return(stats::cov(t(input_parameters(fit))))
  }
  if (has_uncertainty(fit)) {
    return(core_covariance_matrix(mode_covariances(fit, 1L, index)[[1]], coef_count(fit)))
  }
  require_density(fit)
  curvature <- linear_curvature(fit)
  covariance <- chol2inv(curvature$root)
  stretch <- if (is_survey(fit)) sandwich_stretch(curvature) else diag(nrow(covariance))
  stretch %*% covariance %*% t(stretch)
}

#' @rdname vcov.bayesmlp
#' @export
confint.bayesmlp <- function(object, parm = NULL, level = 0.95, ...) {
  rlang::check_dots_empty()
  object <- open_fit(object)
  if (!has_identified_weights(object)) require_uncertainty(object)
  center <- central_weights(object)
  probs <- (1 + c(-1, 1) * check_level(level)) / 2
  bounds <- if (method_definition(object$method)$samples) {
    t(apply(coefficient_draws(object), 1, stats::quantile, probs))
  } else {
    center + outer(sqrt(diag(vcov.bayesmlp(object))), stats::qt(probs, noise_df(object)))
  }
  dimnames(bounds) <- list(names(center), paste(format(100 * probs, trim = TRUE, scientific = FALSE, digits = 3), "%"))
  if (anyNA(center[parm %||% TRUE])) refuse("{.arg parm} must name or number elements of {.fn coef}.")
  bounds[parm %||% TRUE, , drop = FALSE]
}

# The degrees of freedom of the Student distribution that a mode's Gaussian becomes, once the noise is integrated out.
noise_df <- function(fit) {
  if (has_uncertainty(fit)) fit$modes$noise_df[fit$default_network] else Inf
}

# What vcov() is the covariance of.
central_weights <- function(fit) {
  at_mode <- !has_identified_weights(fit) && !method_definition(fit$method)$samples
  if (at_mode) network_weights(fit) else central_coefficients(fit)
}

coefficient_table <- function(fit, level) {
  map <- coefficient_map(fit)
  table <- data.frame(term = map$term, estimate = central_coefficients(fit), std.error = NA_real_)
  table[c("conf.low", "conf.high")] <- NA_real_
  if (has_density(fit)) table[3:5] <- cbind(sqrt(diag(vcov.bayesmlp(fit))), confint.bayesmlp(fit, level = level))
  if (anyDuplicated(map$term)) table$output <- map$output
  table
}
