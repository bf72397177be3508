#' @rdname families
#' @export
family_gaussian <- function(sigma = NULL) {
  new_family("gaussian", sigma = check_fixed_parameter(sigma))
}

# Against a sum of squares it counts as 0.004, which stops a network from fitting ever finer detail.
noise_rate <- 0.002

# A shape of a counts as 2a rows without noise. The usual 1/2 would narrow the intervals from a few rows, so there it is
# worth a fiftieth of them. Under 0.1, the prior's draws can underflow.
with_noise_shape <- function(response, rows) {
  size <- sum(rows$weights)
  if (size < 50) response$noise_shape <- max(size / 100, 0.1)
  response
}

noise_precision <- function(start, ...) {
  family_parameter(start, function(response) response$noise_shape %||% 0.5, noise_rate, sharpening = 1, ...)
}

noise_scale <- function() {
  noise_precision(start = 10, power = -2, in_units = TRUE)
}

gaussian_definition <- function() {
  list(
    outputs = list(family_output("mean", "identity")),
    parameters = list(sigma = noise_scale()),
    least_squares = TRUE,
    support = "real",
    marginalise = identity,
    log_density = gaussian_log_density,
    variance = function(mixture, mean) parameter_array(mixture, "sigma")^2 + output_variances(mixture),
    simulate = function(mixture, response, trials) {
      split_components(mixture$mean + stats::rnorm(length(mixture$mean)) * parameter_array(mixture, "sigma"),
                       response)
    },
    survival = function(mixture, values) {
      stats::pnorm((mixture$mean - c(values)) / sqrt(parameter_array(mixture, "sigma")^2 + output_variances(mixture)))
    },
    quantiles = function(mixture, probs, cores) {
      mixture_quantiles(mixture$mean, output_variances(mixture), probs, cores, mixture$parameters$sigma^2)
    }
  )
}

gaussian_log_density <- function(mixture, observed) {
  residuals <- c(observed$targets) - mixture$mean
  sigma <- parameter_array(mixture, "sigma")
  if (is.null(mixture$covariance)) {
    return(sum_outputs(stats::dnorm(residuals, sd = sigma, log = TRUE)))
  }
  # The outputs share weights, so they are correlated: whiten the residuals output by output.
  covariance <- mixture$covariance
  outputs <- seq_len(dim(residuals)[2])
  for (k in outputs) covariance[, k, k, ] <- covariance[, k, k, ] + sigma[, k, ]^2
  root <- covariance_roots(covariance)
  for (k in outputs) {
    for (j in seq_len(k - 1)) {
      residuals[, k, ] <- residuals[, k, ] - root[, k, j, ] * residuals[, j, ] / sigma[, j, ]
    }
    sigma[, k, ] <- root[, k, k, ]
  }
  sum_outputs(stats::dnorm(residuals, sd = sigma, log = TRUE))
}

# A model of one number, with this family in place of its own. A censored row counts as its known end.
as_gaussian_model <- function(model) {
  model[c("family", "response")] <- list(new_family("gaussian"), c(name = "y", describe_columns(0, "y")))
  model$rows$observed <- model$rows$observed["targets"]
  model$rows$offset <- model$rows$offset[, 1, drop = FALSE]
  if (!is.null(model$network)) model$network[c("family", "outputs")] <- list("gaussian", 1L)
  model
}
