# An observation is exact, or is known only to lie in an interval. What rows have `observed` is a list of:
#   targets  rows x means: the values; for an interval, its known end or its middle
#   trials   for counts of successes, of which the targets are then shares
#   bounds   rows x 2, if the family takes intervals: the least and the greatest that each value can be
#   entry    if rows entered late: the value that each is known to exceed, or it would not have been seen

is_censored <- function(observed) {
  if (is.null(observed$bounds)) logical(nrow(observed$targets)) else observed$bounds[, 1] < observed$bounds[, 2]
}

# The response where it is known, and otherwise NA.
exact_targets <- function(observed) {
  targets <- observed$targets
  # An outlier is censored only for the fit, and lies past its bound.
  bounds <- observed$bounds
  outlying <- if (!is.null(bounds)) rowSums(is.infinite(bounds)) == 1 & rowSums(bounds == c(targets)) == 0
  targets[which(is_censored(observed) & !(outlying %||% FALSE)), ] <- NA
  replace(targets, is.na(targets), NA)
}

# rows x components of a marginalised mixture: the density of an exact observation, and the probability of an interval.
# All scores and likelihoods come from here.
log_likelihoods <- function(mixture, observed, definition) {
  if (!is.null(observed$entry)) {
    entered <- definition$log_probability(mixture, cbind(observed$entry, Inf))
    return(log_likelihoods(mixture, observed[names(observed) != "entry"], definition) - entered)
  }
  censored <- is_censored(observed) %in% TRUE
  if (!any(censored)) {
    return(definition$log_density(mixture, observed))
  }
  at <- function(rows) replace(mixture, "mean", list(mixture$mean[rows, , , drop = FALSE]))
  values <- matrix(0, length(censored), dim(mixture$mean)[3])
  values[censored, ] <- definition$log_probability(at(censored), observed$bounds[censored, , drop = FALSE])
  if (!all(censored)) values[!censored, ] <- definition$log_density(at(!censored), slice_rows(observed, !censored))
  values
}

# The same for any mixture, averaged over its components.
mean_log_likelihoods <- function(mixture, observed, definition) {
  # Such a likelihood may be far narrower than the posterior.
  sharp <- definition$link == "log" || !is.null(observed$trials)
  log_mean_exp(if (sharp && !is.null(mixture$covariance) && ncol(mixture$mean) == 1) {
    integrate_likelihood(mixture, function(points) log_likelihoods(points, observed, definition))
  } else {
    log_likelihoods(definition$marginalise(mixture), observed, definition)
  })
}

# Where an observation lies in its predictive distribution. A discrete or censored one covers a stretch of it, over
# which it is spread evenly (Czado, Gneiting and Held 2009).
# The probability of a value `from` the observed one upwards, and of one `beyond` it, each as rows x outputs x
# components of a marginalised mixture. NULL for classes that have no order.
observed_tails <- function(mixture, observed, definition) {
  if (!is.null(observed$entry)) {
    entered <- pmax(exp(c(definition$log_probability(mixture, cbind(observed$entry, Inf)))), .Machine$double.xmin)
    return(lapply(definition$tails(mixture, observed), function(tail) pmin(tail / entered, 1)))
  }
  if (!is.null(definition$tails)) {
    return(definition$tails(mixture, observed))
  }
  if (!is.null(definition$survival)) {
    beyond <- definition$survival(mixture, observed$targets)
    from <- if (definition$support == "count") definition$survival(mixture, observed$targets - 1) else beyond
    if (definition$support == "non_negative") from[observed$targets == 0] <- 1
    list(from = from, beyond = beyond)
  }
}

# rows x (outputs x levels): how much of each row lies in the central interval of each level.
covered_shares <- function(fit, rows, levels, cores) {
  definition <- family_definition(fit$family)
  over_blocks(predictive_fit(fit), rows, function(mixture, block) {
    tails <- observed_tails(definition$marginalise(mixture), block$observed, definition)
    from <- c(average_components(tails$from))
    beyond <- c(average_components(tails$beyond))
    reached <- function(p) ifelse(from > beyond, pmin(pmax((p - beyond) / (from - beyond), 0), 1), p >= from)
    shares <- vapply(levels, function(level) reached((1 + level) / 2) - reached((1 - level) / 2), from)
    matrix(shares, nrow(block$frame))
  }, cores)
}

response_rounding <- function(fit) {
  family_definition(fit$family)$rounding(fit$response)
}

# For each training row, whether it has a probability although it is an exact value of a continuous response.
lacks_density <- function(fit) {
  outlying <- is_censored(fit$rows$observed) & is.null(fit$response$censoring)
  (is_point_mass(fit, fit$rows) | outlying) & fit$rows$weights > 0
}

is_coarse <- function(fit, rows) {
  is_rounded(response_rounding(fit)) || any(is_censored(rows$observed) | is_point_mass(fit, rows))
}
