#' Evaluate a network
#'
#' The outputs, the error and its gradient by backpropagation. The error is summed over rows: half
#' the squared error for the gaussian family, and otherwise the negative log-likelihood.
#'
#' @param net (mlp_network) From [mlp_network()] or [as_network()].
#' @param x (numeric matrix) A row for each case and a column for each input.
#' @param y (numeric matrix or vector) A column for each output. Classes may also be a factor.
#' @param weights (numeric vector) How many times each row counts.
#' @param offset (numeric matrix or vector) Added to the outputs before the output function.
#' @return `mlp_forward()` gives rows by outputs, after the output function (for the heteroscedastic
#'   family, the mean and the noise scale); `mlp_error()` a number;
#'   `mlp_gradient()` a vector like `coef(net)`.
#' @examples
#' net <- mlp_network(inputs = 2, hidden = 3)
#' x <- matrix(rnorm(10), 5)
#' mlp_forward(net, x)
#' mlp_gradient(net, x, y = rnorm(5))
#' @export
mlp_forward <- function(net, x, offset = NULL) {
  problem <- network_problem(net, x, offset = offset)
  outputs <- network_functions(problem, cbind(net$parameters))
  matrix(outputs, nrow(problem$x), net$outputs)
}

# rows x outputs x networks, after the output function.
network_functions <- function(problem, parameters) {
  net <- problem$network
  link <- check_result(core_values(problem, parameters, length(net$hidden), 1L))
  definition <- family_definition(new_family(net$family))
  check_result((definition$output_function %||% definition$inverse_link)(link))
}

#' @rdname mlp_forward
#' @export
mlp_error <- function(net, x, y, weights = NULL, offset = NULL) {
  problem <- network_problem(net, x, required(y), weights, offset)
  model <- list(family = new_family(net$family))
  if (!has_likelihood_error(model)) {
    return(check_result(core_gradient(problem, net$parameters, FALSE)$error))
  }
  table <- problem$family_parameters
  mixture <- list(
    mean = core_values(problem, cbind(net$parameters), length(net$hidden), 1L), unit = 1,
    parameters = lapply(split(table$start^(1 / table$power), table$name), cbind)
  )
  check_result(-sum((problem$weights %||% 1) * log_likelihoods(mixture, problem, family_definition(model$family))))
}

#' @rdname mlp_forward
#' @export
mlp_gradient <- function(net, x, y, weights = NULL, offset = NULL) {
  problem <- network_problem(net, x, required(y), weights, offset)
  gradient <- core_gradient(problem, net$parameters, FALSE)$gradient
  stats::setNames(check_result(gradient), names(net$parameters))
}

required <- function(y) {
  y %||% refuse("{.arg y} must be given.")
}

check_result <- function(values) {
  if (!all(is.finite(range(0, values)))) {
    refuse("The result overflowed: the weights or the data are too large.")
  }
  values
}

# Like core_problem(), with unit noise and no prior.
network_problem <- function(net, x, y = NULL, weights = NULL, offset = NULL) {
  if (!inherits(net, "mlp_network")) {
    refuse("{.arg net} must come from {.fn mlp_network} or {.fn as_network}.")
  }
  check_weight_vector(net$parameters, parameter_count(net), "net$parameters")
  x <- as_number_matrix(x, NROW(x), net$inputs)
  rows <- nrow(x)
  if (!is.null(weights)) {
    weights <- c(as_number_matrix(weights, rows, 1))
    check_rows(weights < 0, "weights", "must not be negative")
  }
  if (!is.null(offset) && NCOL(offset) == 1) {
    offset <- outer(c(offset), output_field(net, "offset"))
  }
  model <- list(family = new_family(net$family))
  if (!is.null(y)) y <- check_targets(as_number_matrix(class_targets(y, model), rows, mean_count(net), "y"), model)
  problem <- list(
    network = net, x = x, weights = weights, targets = y, family_parameters = network_parameter_table(net)
  )
  if (is.null(offset)) {
    return(problem)
  }
  with_terms(problem, list(core_term("offset", NULL, net$outputs, x = as_number_matrix(offset, rows, net$outputs))))
}

as_number_matrix <- function(given, rows, columns, name = deparse(substitute(given))) {
  value <- if (is.data.frame(given)) as.matrix(plain_variables(given)) else plain_variable(given, name)
  if (!is.numeric(value) && !is.logical(value) || length(dim(value)) > 2) {
    refuse("{.arg {name}} must be a numeric matrix or vector.")
  }
  if (NROW(value) != rows || NCOL(value) != columns) {
    refuse(
      "{.arg {name}} must have {rows} row{?s} and {columns} column{?s}, not {NROW(value)} and
       {NCOL(value)}."
    )
  }
  if (!is.finite(sum(value))) check_rows(!is.finite(value), name, "must be finite")
  if (is.matrix(value) && is.double(value)) value else matrix(as.numeric(value), rows, columns)
}
