#' Jacobians and Hessians of a network
#'
#' Derivatives by the weights, in the order of `coef(net)`, of the error that [mlp_error()] gives
#' (Bishop 2006, section 5.4).
#'
#' The `"exact"` Hessian is analytic. The `"outer_product"` (Gauss-Newton) one leaves out the terms
#' that are proportional to the residuals, and is never indefinite. `"finite_difference"` takes
#' central differences of the gradient. `nnet::nnetHess()` is twice the exact Hessian for squared
#' error, and equal to it for classes.
#'
#' @param type (string) `"exact"`, `"outer_product"` or `"finite_difference"`.
#' @param v (numeric vector) A value for each weight.
#' @param alpha (number) A positive constant that is added to the Hessian's diagonal.
#' @inheritParams mlp_forward
#' @return
#' * `mlp_jacobian()`: the derivatives of the outputs before the output function, as rows by weights
#'   (by outputs, if there are several).
#' * `mlp_hessian()`: a symmetric matrix.
#' * `mlp_hessian_times()`: the exact Hessian times `v`. It takes about two gradients' time, and
#'   never forms the matrix.
#' * `mlp_inverse_hessian()`: the inverse of `alpha` times the identity plus the outer-product
#'   Hessian, built by a rank-one update for each row and output.
#' @references Bishop, C. M. (2006). *Pattern Recognition and Machine Learning*. Springer.
#' @examples
#' net <- mlp_network(inputs = 2, hidden = 3)
#' x <- matrix(rnorm(40), 20)
#' y <- x[, 1] * x[, 2]
#' eigen(mlp_hessian(net, x, y))$values
#' mlp_hessian_times(net, x, y, v = coef(net))
#' @export
mlp_hessian <- function(net, x, y, type = "exact", weights = NULL, offset = NULL) {
  type <- check_choice(type, hessian_types)
  # The outer product does not depend on the targets.
  y <- if (type != "outer_product" || !missing(y)) required(y)
  problem <- network_problem(net, x, y, weights, offset)
  check_hessian_memory(net)
  by_weights(core_hessian(problem, net$parameters, type), net)
}

#' @rdname mlp_hessian
#' @export
mlp_jacobian <- function(net, x) {
  problem <- network_problem(net, x)
  axes <- list(NULL, names(net$parameters), NULL)[seq_len(2 + (net$outputs > 1))]
  shape <- c(nrow(problem$x), length(net$parameters), net$outputs)[seq_along(axes)]
  check_memory(prod(shape), "The Jacobian", "Use fewer rows")
  structure(check_result(core_jacobian(problem, net$parameters)), dim = shape, dimnames = axes)
}

#' @rdname mlp_hessian
#' @export
mlp_hessian_times <- function(net, x, y, v, weights = NULL, offset = NULL) {
  problem <- network_problem(net, x, required(y), weights, offset)
  v <- check_weight_vector(v, length(net$parameters))
  stats::setNames(check_result(core_hessian_times(problem, net$parameters, v)), names(net$parameters))
}

#' @rdname mlp_hessian
#' @export
mlp_inverse_hessian <- function(net, x, alpha, weights = NULL, offset = NULL) {
  problem <- network_problem(net, x, NULL, weights, offset)
  check_hessian_memory(net)
  inverse <- core_inverse_hessian(problem, net$parameters, check_positive(alpha))
  if (is.null(inverse)) refuse("The updates lost their precision. Use a larger {.arg alpha}.")
  by_weights(inverse, net)
}

by_weights <- function(matrix, net) {
  dimnames(matrix) <- rep(list(names(net$parameters)), 2)
  check_result(matrix)
}
