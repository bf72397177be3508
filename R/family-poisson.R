poisson_definition <- function() {
  list(
    has_noise = FALSE,
    coupled = FALSE,
    describe = describe_columns,
    encode = function(y, response, rows) {
      counts <- numeric_targets(y, response, "poisson")
      check_counts(counts, response, rows)
      list(targets = counts)
    },
    scaling = poisson_scaling,
    inverse_link = exp,
    marginalise = as_points,
    exact_mean = function(mixture) exp(mixture$mean + output_variances(mixture) / 2),
    log_density = function(mixture, observed) {
      counts <- c(observed$targets)
      sum_outputs(counts * mixture$mean - exp(mixture$mean) - lfactorial(counts))
    },
    variance = function(mixture, mean) mean,
    simulate = function(mixture, response, trials) {
      counts <- stats::rpois(length(mixture$mean), exp(mixture$mean))
      split_components(array(counts, dim(mixture$mean)), response)
    },
    quantiles = poisson_quantiles,
    error_constant = function(targets, df) lfactorial(targets) + targets * (1 - log(pmax(targets, 1e-30)))
  )
}

# The outputs are centred on the overall log rate. Half a count keeps that finite if all are zero.
poisson_scaling <- function(rows) {
  counts <- rows$observed$targets
  exposure <- exp(rows$offset %||% array(0, dim(counts)))
  rate <- (colSums(rows$weights * counts) + 0.5) / colSums(rows$weights * exposure)
  if (!all(is.finite(log(rate)))) {
    refuse("The {.arg offset} is too large. For the poisson family it is the log of the exposure.")
  }
  scaling <- unscaled_outputs(rows)
  scaling$link$center <- log(rate)
  scaling
}

# The least count whose mixture probability reaches each of `probs`, by bisection between the
# quantiles of the smallest and largest means.
poisson_quantiles <- function(mixture, probs, cores) {
  link <- as_points(mixture)$mean
  # Counts stay where doubles still hold every integer.
  means <- matrix(pmin.int(exp(link), 1e15), ncol = dim(link)[3])
  extremes <- mixture_quantiles(array(means, dim(link)), 0, c(0, 1), cores)
  vapply(probs, function(p) {
    low <- stats::qpois(p, extremes[, 1])
    high <- stats::qpois(p, extremes[, 2])
    while (length(open <- which(low < high)) > 0) {
      middle <- (low[open] + high[open]) %/% 2
      tails <- stats::ppois(middle, means[open, , drop = FALSE])
      reached <- rowMeans(matrix(tails, length(open))) >= p
      high[open[reached]] <- middle[reached]
      low[open[!reached]] <- middle[!reached] + 1
    }
    low
  }, numeric(nrow(means)))
}
