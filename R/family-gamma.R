# Positive amounts, whose standard deviation is in proportion to their mean.

gamma_definition <- function() {
  list(
    outputs = list(family_output("mean", "log")),
    support = "positive",
    # The shape is a precision on the log scale, so it has the prior of the Gaussian family's.
    parameters = list(shape = noise_precision(start = 2)),
    log_density = function(mixture, observed) {
      shape <- parameter_array(mixture, "shape")
      amounts <- c(observed$targets)
      excess <- log(amounts) - mixture$mean
      sum_outputs(shape * (excess - exp(excess) + log(shape)) - lgamma(shape) - log(amounts))
    },
    variance = function(mixture, mean) mean^2 / parameter_array(mixture, "shape"),
    simulate = function(mixture, response, trials) {
      shape <- parameter_array(mixture, "shape")
      split_components(exp(mixture$mean) * stats::rgamma(length(shape), shape, shape), response)
    },
    survival = function(mixture, values) {
      shape <- parameter_array(mixture, "shape")
      stats::pgamma(shape * exp(log(pmax(c(values), 0)) - mixture$mean), shape, lower.tail = FALSE)
    }
  )
}

check_amounts <- function(y, name, rows) {
  check_rows(y <= 0, name, "must be positive for this family; with zeros, use `family = \"tweedie\"`", rows)
}
