#' @rdname families
#' @export
family_gaussian <- function(sigma = NULL) {
  if (!is.null(sigma) && (!is.numeric(sigma) || !all(is.finite(sigma) & sigma > 0))) {
    refuse("{.arg sigma} must be positive, or NULL to learn it.")
  }
  new_family("gaussian", sigma = sigma)
}

gaussian_definition <- function() {
  list(
    has_noise = TRUE,
    coupled = FALSE,
    describe = describe_columns,
    encode = function(y, response, rows) list(targets = numeric_targets(y, response, "gaussian")),
    scaling = location_scaling,
    inverse_link = identity,
    marginalise = identity,
    log_density = gaussian_log_density,
    variance = function(mixture, mean) noise_array(mixture)^2 + output_variances(mixture),
    simulate = function(mixture, response, trials) {
      split_components(mixture$mean + stats::rnorm(length(mixture$mean)) * noise_array(mixture),
                       response)
    },
    quantiles = function(mixture, probs, cores) {
      mixture_quantiles(mixture$mean, output_variances(mixture), probs, cores, mixture$sigma^2)
    }
  )
}

# The network explains what the offset leaves, so that is what gets standardised.
location_scaling <- function(rows) {
  outputs <- weighted_moments(rows$observed$targets - (rows$offset %||% 0), rows$weights)
  list(targets = outputs, link = outputs)
}

gaussian_log_density <- function(mixture, observed) {
  residuals <- c(observed$targets) - mixture$mean
  sigma <- noise_array(mixture)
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
