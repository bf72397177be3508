# Normal noise whose log scale is a second output, with a learned share of outliers.

# On the standardised scale; Heteroscedastic::kLeastNoise in the core.
least_noise <- 0.003

heteroscedastic_definition <- function() {
  list(
    outputs = list(family_output("mean", "identity"), family_output("noise", "log", terms = FALSE)),
    support = "real",
    parameters = list(outlier_odds = family_parameter(
      start = 0.001, shape = 0.5, rate = 20, waits = TRUE, count = function(response) length(response$outlier_sd)
    )),
    describe = function(y, name) describe_column(y, name, "log_sigma"),
    learn = function(model, pilot) {
      rows <- model$rows
      left <- rows$observed$targets - (rows$offset[, 1] %||% 0)
      seen <- range(left[rows$weights > 0])
      c(model$response, if (!is_constant(seen)) {
        list(noise_ceiling = diff(seen), outlier_sd = weighted_moments(left, rows$weights)$scale)
      })
    },
    constants = function(response, scaling) {
      if (!is.null(response$noise_ceiling)) {
        c(
          log(response$noise_ceiling) - scaling$link$center[2], response$penalty %||% 1,
          (response$outlier_sd / scaling$link$scale[1])^2
        )
      }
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
      part <- function(variance) sum_outputs(stats::dnorm(normals$mean, observed$targets[, 1], sqrt(variance), TRUE))
      core <- part(normals$variance) + log1p(-c(normals$share))
      tail <- part(normals$variance + normals$added) + log(c(normals$share))
      pmax(core, tail) + log1p(exp(-abs(pmax(core, -1e308) - tail)))
    },
    variance = function(mixture, mean) {
      normals <- given_noise(mixture)
      normals$variance + normals$share * normals$added
    },
    simulate = function(mixture, response, trials) {
      normals <- given_noise(mixture)
      errors <- stats::rnorm(length(normals$mean))
      added <- if (normals$added > 0) ifelse(stats::runif(length(errors)) < normals$share, normals$added, 0) else 0
      split_components(normals$mean + sqrt(normals$variance + added) * errors, response)
    },
    survival = function(mixture, values) contaminated_survival(given_noise(mixture), values),
    quantiles = contaminated_quantiles,
    noise = typical_noise
  )
}

contaminated_survival <- function(normals, values) {
  above <- function(variance) stats::pnorm((normals$mean - c(values)) / sqrt(variance))
  (1 - normals$share) * above(normals$variance) + normals$share * above(normals$variance + normals$added)
}

# The search starts from the quantiles without outliers.
contaminated_quantiles <- function(mixture, probs, cores) {
  normals <- given_noise(mixture)
  plain <- mixture_quantiles(normals$mean, normals$variance, probs, cores)
  if (normals$added == 0) {
    return(plain)
  }
  below <- function(values, index) {
    some <- lapply(normals[c("mean", "variance", "share")], function(part) part[index, , , drop = FALSE])
    1 - rowMeans(contaminated_survival(c(some, normals["added"]), values))
  }
  sd <- sqrt(rowMeans(normals$variance))
  vapply(seq_along(probs), function(k) solve_quantile(below, probs[k], plain[, k], sd), sd)
}

# The predictive distribution as normals, each with a `mean` and `variance`, to which a `share` of outliers have some
# `added`. A Gaussian component is split along its log noise, given which its mean is still normal.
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
  odds <- rep(mixture$parameters$outlier_odds %||% 0, each = rows)
  list(
    mean = array(mean, shape), variance = array(variance, shape), share = array(odds / (1 + odds), shape),
    added = (mixture$response$outlier_sd %||% 0)^2
  )
}

typical_noise <- function(fit) {
  log_noise <- over_blocks(fit, fit$rows, function(mixture, block) {
    average_components(log(given_noise(mixture[c("mean", "unit", "response")])$variance)) / 2
  }, 1L)
  exp(stats::weighted.mean(log_noise, fit$rows$weights))
}
