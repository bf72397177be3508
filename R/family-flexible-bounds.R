# Whether the flexible family's response stops at its least or its greatest value.

# In simulations, this Bayes factor kept 7 in 10 of the true ends of a five-point scale on 120 rows, and gave a ceiling
# to 2 of 100 rounded responses that had none.
least_bound_odds <- 5

# A ceiling of 1 or 100 needs so many rows to be missing above it. By chance that happens once in 20.
least_missing_rows <- 3

# A pilot only judges where the response ends, which a few hundred rows show.
most_pilot_rows <- 1000

# The scale, with a bound at each end where the data show that the model would have passed it.
learn_bounded_scale <- function(model, pilot) {
  ceiling <- natural_ceiling(model, pilot)
  scale_with <- function(heaped) learn_response_scale(model$rows, model$response, model$family, heaped, ceiling)
  scale <- scale_with(c(TRUE, TRUE))
  # Rows that share an exact value are already infinitely unlikely without a bound.
  ends <- rounded_interval(c(scale$lower, scale$upper), scale$rounding)
  tested <- scale$heaped & ends[, 1] < ends[, 2]
  if (!any(tested)) {
    return(scale)
  }
  fit <- pilot(replace(model, "response", list(with_scale(model$response, scale, model$rows))))
  passed <- vapply(1:2, function(side) !tested[side] || bound_odds(fit, model$rows, side) > least_bound_odds, NA)
  if (all(passed)) scale else scale_with(passed)
}

# 1 for proportions, 100 for percentages, or else Inf. The evidence is that no value lies above, where normal noise
# around the rows' own means would have put some. A trend that merely ends below the ceiling has none.
natural_ceiling <- function(model, pilot) {
  rows <- slice_rows(model$rows, model$rows$weights > 0 & !is_censored(model$rows$observed))
  values <- c(rows$observed$targets)
  if (!is.null(model$family$range %||% model$response$censoring) || min(values) < 0 || max(values) > 100) {
    return(Inf)
  }
  ceiling <- if (max(values) > 1) 100 else 1
  is_shown <- function(means, sd) {
    isTRUE(sum(rows$weights * stats::pnorm(ceiling, means, sd, lower.tail = FALSE)) > least_missing_rows)
  }
  # Values that thin out below the ceiling need no trial fit. A normal tail through their top decile shows that.
  counts <- tally(values, rows$weights)
  top <- counts$values[1 + findInterval(c(0.5, 0.9) * sum(rows$weights), cumsum(counts$weights), left.open = TRUE)]
  if (is_constant(values) || !is_shown(top[1], diff(top) / stats::qnorm(0.9))) {
    return(Inf)
  }
  fit <- pilot(as_gaussian_model(replace(model, "rows", list(rows))))
  means <- c(summarise_rows(fit, rows, list(type = "link", interval = "none", se = FALSE, cores = 1L)))
  if (is_shown(means, noise_scales(fit))) ceiling else Inf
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

# The usual least count for a cell of a table. Fewer rows at an end cannot tell a bound from a tie.
least_heap <- 5

# Whether the first of these counts is so large that, thinning out as they do, so many more rows would have
# lain beyond it. Off a grid and among many values, it must also stand out, or large weights would make any end a point
# mass.
is_heaped <- function(counts, on_grid) {
  stands_out <- on_grid || length(counts) <= 20 || counts[1] > 2 * stats::median(counts)
  length(counts) > 1 && stands_out && counts[1] * min(1, counts[1] / counts[2]) >= least_heap
}

# The flexible family's transformation is straight beyond the data, until it bends away from a bound. Values that it
# holds within 1 / e of the last gap would have passed that bound. `values` has a row for each of the `labels`.
warn_of_assumed_bounds <- function(fit, values, labels) {
  scale <- fit$response$scale
  bounds <- c(scale$lower, scale$upper)
  for (side in which(!is.na(scale$nearest))) {
    near <- abs(values - bounds[side]) < abs(scale$nearest[side] - bounds[side]) / exp(1)
    held <- (labels %||% seq_len(NROW(near)))[rowSums(matrix(near, NROW(near)), na.rm = TRUE) > 0]
    if (length(held) == 0) next
    caution(c(
      "The prediction for {length(held)} row{?s} ({utils::head(held, 5)}) is limited by a
       {c('floor', 'ceiling')[side]} at {format(bounds[side])}. That bound was only assumed, because no training value
       of {.var {fit$response$name}} lies beyond it.",
      i = "If values can pass it, fit with {.code family = family_flexible(range = c(-Inf, Inf))}."
    ), "bayesmlp_extrapolation")
  }
}
