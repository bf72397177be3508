# Whether the flexible family's response stops at its least or its greatest value.

# In simulations, this Bayes factor kept 7 in 10 of the true ends of a five-point scale on 120 rows, and gave a ceiling
# to 2 of 100 rounded responses that had none.
least_bound_odds <- 5
most_pilot_rows <- 1000

# The scale, with a bound at each end where rows are heaped at a value that the model would have passed.
learn_bounded_scale <- function(model, run) {
  scale_with <- function(heaped) learn_response_scale(model$rows, model$response, model$family, heaped)
  scale <- scale_with(c(TRUE, TRUE))
  # Rows that share an exact value are already infinitely unlikely without a bound.
  ends <- rounded_interval(c(scale$lower, scale$upper), scale$rounding)
  tested <- scale$heaped & ends[, 1] < ends[, 2]
  if (!any(tested)) {
    return(scale)
  }
  pilot <- pilot_fit(model, scale, run)
  passed <- vapply(1:2, function(side) !tested[side] || bound_odds(pilot, model$rows, side) > least_bound_odds, NA)
  if (all(passed)) scale else scale_with(passed)
}

# 1 for proportions, 100 for percentages, or else Inf. The evidence is that no value lies above, where a normal tail
# through the median and the top decile would have put some: with n expected, the Bayes factor is exp(n).
natural_ceiling <- function(values, weights) {
  ceiling <- c(1, 100, Inf)[1 + (max(values) > 1) + (max(values) > 100)]
  counts <- tally(values, weights)
  quantiles <- counts$values[1 + findInterval(c(0.5, 0.9) * sum(weights), cumsum(counts$weights), left.open = TRUE)]
  expected <- sum(weights) * stats::pnorm(stats::qnorm(0.1) * (ceiling - quantiles[1]) / diff(quantiles))
  if (min(values) >= 0 && isTRUE(expected > log(least_bound_odds))) ceiling else Inf
}

# A small network, on a sample of the rows. Its direct connections let a trend carry on through the bound.
pilot_fit <- function(model, scale, run) {
  model$response <- with_scale(model$response, scale, model$rows)
  if (nrow(model$rows$frame) > most_pilot_rows) {
    model$rows <- slice_rows(model$rows, representative_rows(model, most_pilot_rows))
    model$rows$weights[] <- 1
    model$design <- through_terms(model, "learn", model$design)
  }
  model$network <- network_shape(input_count(model$design), 10, 2, model$family$name, "tanh", TRUE)
  model[c("prior", "method", "seed", "standardize")] <- list(prior_normal(), method_mcmc(2, 60, 40), 1L, TRUE)
  suppressWarnings(fit_model(model, run_options(run$cores, FALSE, quiet = TRUE)), classes = "bayesmlp_warning")
}

# The Bayes factor for the bound on one `side`, 1 for lower or 2 for upper. Without it, every row there would have had
# to stop within that value's own interval, so the factor is one over the chance of that.
bound_odds <- function(pilot, rows, side) {
  scale <- pilot$response$scale
  bound <- c(scale$lower, scale$upper)[side]
  at_bound <- which(!is_censored(rows$observed) & rounded_values(c(rows$observed$targets), scale$rounding) == bound)
  total <- sum(rows$weights[at_bound])
  rows <- slice_rows(rows, utils::head(at_bound[rows$weights[at_bound] > 0], most_pilot_rows))
  closed <- rounded_interval(bound, scale$rounding)
  open <- replace(closed, side, c(-Inf, Inf)[side])
  stopped <- over_blocks(pilot, rows, function(mixture, block) {
    each <- rep(1, nrow(block$frame))
    log_chance <- function(interval) flexible_log_probability(mixture, interval[each, , drop = FALSE])
    block$weights * (log_chance(closed) - log_chance(open))
  }, 1L)
  1 / mean(exp(colSums(stopped) * total / sum(rows$weights)))
}

# Whether the first of these counts is so large that, thinning out as they do, five more rows would have
# lain beyond it. Off a grid and among many values, it must also stand out, or large weights would make any end a point
# mass.
is_heaped <- function(counts, on_grid) {
  stands_out <- on_grid || length(counts) <= 20 || counts[1] > 2 * stats::median(counts)
  length(counts) > 1 && stands_out && counts[1] * min(1, counts[1] / counts[2]) >= 5
}
