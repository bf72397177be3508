#' A network by itself
#'
#' For teaching, research and checks: plain matrices, with no scaling and no prior.
#'
#' Weights are one flat vector in the order of the nnet package: layer by layer and unit by unit,
#' the bias first and then the incoming weights, with each output unit's skip weights after its own.
#' So `parameters = nnet_fit$wts` with `activation = "logistic"` is that nnet model.
#'
#' @param inputs (integer) The number of inputs.
#' @param hidden (integer vector) Units in each hidden layer; `0` for none.
#' @param outputs (integer) The number of outputs.
#' @param family (string or family) Sets the output function and the error; see [families]. The
#'   ordinal and flexible families have no network by itself. A gamma's shape is 2.
#'   A Tweedie's power is 1.5, and its dispersion 2.
#'   Noise has scale 1, and Student noise 4 degrees of freedom unless [family_student()] sets them.
#'   A negative binomial's `theta` is 1 unless [family_negative_binomial()] sets it.
#' @param parameters (numeric vector) The weights. `NULL` draws them from R's random stream.
#' @param fit (bayesmlp) A fitted model.
#' @param which (integer) Which draw or mode; by default the last draw or the best mode.
#' @inheritParams bayesmlp
#' @return An object of class `"mlp_network"`, whose weights [coef()] returns. The network of a fit
#'   works on the standardised scale; its element `scaling` has the centres and scales of the inputs
#'   (`x`) and the outputs (`link`). If the inputs' `width` is positive, that column first becomes
#'   `asinh((x - origin) / width)`; see [bayesmlp()].
#' @seealso [mlp_forward()] to evaluate it.
#' @examples
#' net <- mlp_network(inputs = 2, hidden = 3)
#' coef(net)
#' @export
mlp_network <- function(inputs, hidden, outputs = 1, family = "gaussian", activation = "tanh",
                        skip = FALSE, parameters = NULL) {
  family <- as_family(family)
  require_plain_network(family)
  outputs <- output_count(family, if (!missing(outputs)) check_count(outputs))
  network <- network_shape(check_count(inputs, 0), hidden, outputs, family$name, activation, skip)
  size <- parameter_count(network)
  parameters <- parameters %||% stats::rnorm(size, sd = 1 / sqrt(weight_table(network)$fan_in))
  new_network(network, check_weight_vector(parameters, size), weight_names(network), family)
}

#' @rdname mlp_network
#' @export
as_network <- function(fit, which = NULL) {
  fit <- open_fit(fit)
  require_plain_network(fit$family)
  parameters <- network_weights(fit, which)[seq_len(parameter_count(fit$network))]
  own <- lapply(named_parameters(fit, network_index(fit, which)), c)
  network <- new_network(fit$network, parameters, names(parameters), own)
  network$scaling <- list(x = lapply(fit$scaling$x, `[`, seq_len(fit$network$inputs)), link = fit$scaling$link)
  network
}

require_plain_network <- function(family) {
  definition <- family_definition(family)
  if (!is.null(definition$component_means) && is.null(definition$output_function)) {
    refuse(c(
      "The {family$name} family has no network by itself, since its output function is learned from a response.",
      i = "{.code predict(fit, type = \"link\")} gives a fit's outputs, and {.fn coef} its weights.",
      i = "For a plain network, fit with {.code family = \"gaussian\"}."
    ))
  }
}

# A network keeps its family's parameters by name, but those in the response's units are always 1. It has none that
# only a training response brings.
new_network <- function(shape, parameters, labels, values) {
  shape$parameters <- stats::setNames(parameters, labels)
  declared <- family_definition(new_family(shape$family))$parameters
  declared <- Filter(function(parameter) !parameter$in_units && is.null(parameter$count), declared)
  for (name in names(declared)) shape[[name]] <- values[[name]] %||% declared[[name]]$start^(1 / declared[[name]]$power)
  structure(shape, class = "mlp_network")
}

network_parameter_table <- function(net) {
  family <- new_family(net$family)
  for (name in names(family_definition(family)$parameters)) family[[name]] <- net[[name]] %||% 1
  parameter_table(family, rep(1, net$outputs))
}

check_weight_vector <- function(value, size, name = deparse(substitute(value))) {
  if (!is.numeric(value) || length(value) != size || !all(is.finite(value))) {
    refuse("{.arg {name}} must be {size} finite number{?s}, one for each weight.")
  }
  as.numeric(value)
}

#' @export
coef.mlp_network <- function(object, ...) {
  rlang::check_dots_empty()
  object$parameters
}

#' @export
print.mlp_network <- function(x, ...) {
  cat("Network for the ", x$family, " family: ", format_network(x), "\n", sep = "")
  invisible(x)
}
