# Normal noise whose log scale is a second output.

# On the standardised scale; Heteroscedastic::kLeastNoise in the core.
least_noise <- 0.003

heteroscedastic_definition <- function() {
  list(
    link = "identity",
    support = "real",
    noise_outputs = 1L,
    describe = function(y, name) {
      if (is.matrix(y)) refuse("The heteroscedastic family needs a response of one column.")
      list(outputs = make.unique(c(name, "log_sigma")), means = name, named = FALSE)
    },
    learn = function(model, run) {
      rows <- model$rows
      left <- (rows$observed$targets - (rows$offset[, 1] %||% 0))[rows$weights > 0]
      c(model$response, if (!is_constant(left)) list(noise_ceiling = diff(range(left))))
    },
    constants = function(response, scaling) {
      if (!is.null(response$noise_ceiling)) c(log(response$noise_ceiling) - scaling$link$center[2], 1)
    },
    scaling = function(rows, moments) {
      scaling <- location_scaling(rows, moments)
      scaling$link <- list(center = c(scaling$link$center, log(scaling$link$scale)), scale = c(scaling$link$scale, 1))
      scaling$offsets <- list(center = c(0, 0), scale = scaling$link$scale)
      scaling
    },
    inverse_link = function(link) link[, 1, , drop = FALSE],
    output_function = function(link) {
      link[, 2, ] <- sqrt(exp(2 * link[, 2, ]) + least_noise^2)
      link
    },
    marginalise = given_noise,
    log_density = function(mixture, observed) {
      normals <- given_noise(mixture)
      sum_outputs(stats::dnorm(normals$mean, observed$targets[, 1], sqrt(normals$variance), TRUE))
    },
    variance = function(mixture, mean) given_noise(mixture)$variance,
    simulate = function(mixture, response, trials) {
      normals <- given_noise(mixture)
      split_components(normals$mean + sqrt(normals$variance) * stats::rnorm(length(normals$mean)), response)
    },
    survival = function(mixture, values) {
      normals <- given_noise(mixture)
      stats::pnorm((normals$mean - c(values)) / sqrt(normals$variance))
    },
    quantiles = function(mixture, probs, cores) {
      normals <- given_noise(mixture)
      mixture_quantiles(normals$mean, normals$variance, probs, cores)
    },
    noise = typical_noise,
    fault = floored_noise_fault
  )
}

# The predictive distribution as normals, each with a `mean` and `variance`. A Gaussian component is
# split along its log noise, given which its mean is still normal.
given_noise <- function(mixture) {
  if (!is.null(mixture$variance)) {
    return(mixture)
  }
  rows <- dim(mixture$mean)[1]
  mean <- c(mixture$mean[, 1, ])
  log_noise <- c(mixture$mean[, 2, ])
  unsure <- 0
  if (!is.null(mixture$covariance)) {
    z <- rep(normal_points(128, 1), each = length(mean))
    root <- covariance_roots(mixture$covariance[, 2:1, 2:1, , drop = FALSE])
    log_noise <- log_noise + c(root[, 1, 1, ]) * z
    mean <- mean + c(root[, 2, 1, ]) * z
    unsure <- c(root[, 2, 2, ])^2
  }
  if (!is.null(mixture$response$noise_ceiling)) {
    knee <- log(mixture$response$noise_ceiling) - 1
    log_noise <- pmin.int(log_noise, knee) + tanh(pmax.int(log_noise - knee, 0))
  }
  # Far from the data a linearised log noise can be anything; its square must stay finite.
  variance <- unsure + exp(2 * pmin.int(log_noise, 150)) + (least_noise * mixture$unit)^2
  shape <- c(rows, 1, if (rows > 0) length(mean) / rows else dim(mixture$mean)[3])
  list(mean = array(mean, shape), variance = array(variance, shape))
}

typical_noise <- function(fit) {
  log_noise <- over_blocks(fit, fit$rows, function(mixture, block) {
    average_components(log(given_noise(mixture[c("mean", "unit", "response")])$variance)) / 2
  }, 1L)
  exp(stats::weighted.mean(log_noise, fit$rows$weights))
}

# Such a fit has given each outlier a wide noise of its own, so its residuals look normal, but new outliers get none.
floored_noise_fault <- function(mixture) {
  noise <- sqrt(given_noise(mixture)$variance) / (least_noise * mixture$unit)
  if (mean(noise < 3) > 0.1 && mean(noise > 100) > 0.02) {
    sprintf("its noise is near its floor in %.0f%% of rows, and over 100 times that in others", 100 * mean(noise < 3))
  }
}
