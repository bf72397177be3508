# Positive amounts, whose standard deviation is in proportion to their mean.

gamma_definition <- function() {
  list(
    link = "log",
    coupled = FALSE,
    # The shape is a precision on the log scale, so it has the prior of the Gaussian family's.
    parameters = list(shape = family_parameter(start = 2, shape = 0.5, rate = noise_rate, sharpening = 1)),
    describe = describe_columns,
    encode = function(y, response, rows) {
      amounts <- numeric_targets(y, response, "gamma")
      check_amounts(amounts, response$name, rows)
      list(targets = amounts)
    },
    check_targets = function(y) check_amounts(y, "y", NULL),
    scaling = function(rows, moments) {
      rates <- rows$observed$targets / exp(rows$offset %||% 0)
      typical <- unname(colSums(rows$weights * rates)) / sum(rows$weights)
      if (!all(is.finite(log(typical)))) refuse("The {.arg offset} is too large. It is on the log scale.")
      scaling <- unscaled_outputs(rows)
      scaling$targets$scale <- typical
      scaling$link$center <- log(typical)
      scaling
    },
    inverse_link = exp,
    marginalise = as_points,
    exact_mean = function(mixture) exp(mixture$mean + output_variances(mixture) / 2),
    limit_mean = function(...) limit_log_link_mean(..., least = 0),
    is_sharp = function(observed) TRUE,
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
    },
    quantiles = gamma_quantiles,
    error_constant = function(targets, parameters) {
      log(targets) - rep(stats::dgamma(1, parameters, parameters, log = TRUE), each = nrow(targets))
    }
  )
}

check_amounts <- function(y, name, rows) {
  check_rows(y <= 0, name, "must be positive for the gamma family; with zeros, use `family = \"flexible\"`", rows)
}

gamma_quantiles <- function(mixture, probs, cores) {
  points <- as_points(mixture)
  links <- matrix(points$mean, ncol = dim(points$mean)[3])
  shapes <- array(parameter_array(points, "shape"), dim(links))
  typical <- rowMeans(shapes)
  center <- rowMeans(links)
  spread <- sqrt(trigamma(typical) + rowMeans((links - center)^2))
  below <- function(log_amounts, index) {
    shape <- shapes[index, , drop = FALSE]
    rowMeans(stats::pgamma(shape * exp(log_amounts - links[index, , drop = FALSE]), shape))
  }
  vapply(probs, function(p) {
    exp(solve_quantile(below, p, center + log(pmax(stats::qgamma(p, typical, typical), 1e-300)), spread))
  }, center)
}
