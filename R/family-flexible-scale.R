# What values the flexible family's response can take.
#
# A `scale` has the `lower` and `upper` bounds, the `rounding` and the `knots`. A finite bound is a point mass, unless
# the continuous response only `approaches_lower`, by way of its `asymptote`. Predictions are rounded too, unless they
# are `continuous`. `constants` are as flexible.h describes them, and `atoms` and `smooth` as response_scale.h does.
# A bound that few or no rows reach is only assumed, and has the `nearest` training value that lies short of it.
# Nothing shows how many fell before anyone had entered, so predictions are for those who pass that `origin`.

# Only the ends that are `allowed` may be bounds on account of the rows that are `heaped` there. Otherwise the upper
# bound is the `ceiling`.
learn_response_scale <- function(rows, response, family, allowed, ceiling) {
  counted <- rows$weights > 0
  bounds <- rows$observed$bounds[counted, , drop = FALSE]
  exact <- bounds[, 1] == bounds[, 2]
  # An interval that starts at zero says nothing about values there.
  values <- c(bounds[exact | bounds[, 1] != 0, 1], bounds[, 2])
  values <- values[is.finite(values)]
  if (all(bounds[, 2] == Inf) || all(bounds[, 1] == -Inf)) {
    refuse("Every value of {.var {response$name}} is censored on the same side, so its size cannot be estimated.")
  }
  if (is_constant(values)) refuse("{.var {response$name}} has only one value, so it has no distribution to learn.")
  if (isTRUE(family$whole)) {
    fractions <- rows$observed$bounds != round(rows$observed$bounds) & counted
    check_rows(fractions, response$name, "must be whole, since `whole` is TRUE", row.names(rows$frame))
  }

  # Intervals alone already say how little is known of each value, and any two values lie on a grid.
  rounding <- if (any(exact) && sum(rows$weights) > 2 || isTRUE(family$whole)) find_grid(values) else no_rounding
  ties <- count_ties(rows, counted & !is_censored(rows$observed), rounding)
  scale <- response_limits(rounded_values(range(values), rounding), ties, rounding, response, family, allowed, ceiling)
  rounding$cells <- find_cells(ties, rounding, c(scale$lower, scale$upper))
  scale[c("rounding", "continuous")] <- list(rounding, isFALSE(family$whole))
  entries <- rows$observed$entry[counted]
  if (length(entries) > 0 && min(entries) >= scale$lower && min(entries) > scale$asymptote) scale$origin <- min(entries)
  outside <- is_impossible(rows$observed$bounds, scale) & counted
  check_rows(outside, response$name, "must lie in the `range` of family_flexible()", row.names(rows$frame))
  atoms <- find_atoms(ties, scale)
  smooth <- is.null(atoms) && scale$upper == Inf && (scale$lower == -Inf || scale$approaches_lower)
  c(
    scale, place_knots(latent_bounds(bounds, scale), rows$weights[counted], scale), list(atoms = atoms, smooth = smooth)
  )
}

# `ends` are the least and the greatest value.
response_limits <- function(ends, ties, rounding, response, family, allowed, ceiling) {
  censored <- !is.null(response$censoring)
  heaped <- allowed & is.null(family$range) & !censored &
    c(ends[1] != 0 && is_heaped(ties$counts, rounding$step > 0), is_heaped(rev(ties$counts), rounding$step > 0))
  # Two values that recur are a yes and a no, as 0 and 1 are, and need no further test.
  two_valued <- length(ties$counts) == 2 && sum(ties$counts) >= 10 && !censored
  limits <- family$range %||% ifelse(heaped | two_valued, ends, c(if (ends[1] >= 0) 0 else -Inf, ceiling))
  # No time is rounded down to a bound at which none was seen.
  lower <- point_above(limits[1] + (censored && ends[1] > limits[1]) * rounding$step / 1000, rounding)
  bounds <- c(lower, point_below(limits[2], rounding))
  reached <- vapply(bounds, function(bound) sum(ties$counts[ties$values == bound]), 1)
  assumed <- is.finite(bounds) & reached < least_heap & is.null(family$range) & !censored & !two_valued
  inside <- ties$values[!ties$values %in% bounds]
  list(
    lower = lower, upper = bounds[2], heaped = heaped & !two_valued,
    nearest = ifelse(assumed, c(inside[1], rev(inside)[1]), NA),
    approaches_lower = is.finite(lower) && ends[1] > lower,
    asymptote = on_grid_edges(lower - rounding$step / 2, rounding)
  )
}

# The distinct values in order, with their total weights.
tally <- function(values, weights) {
  list(values = sort(unique(values)), weights = c(rowsum(weights, values)))
}

is_impossible <- function(bounds, scale) {
  bounds[, 2] < scale$lower - scale$rounding$slack | bounds[, 1] > scale$upper + scale$rounding$slack |
    scale$approaches_lower & bounds[, 2] <= scale$asymptote
}

# The response is a continuous one, rounded and held within its bounds. This gives the interval that the continuous one
# lay in. A row that is censored at a value is known to be recorded above it, as Kaplan and Meier take it.
latent_bounds <- function(bounds, scale) {
  exact <- bounds[, 1] == bounds[, 2]
  held <- pmin(pmax(bounds, scale$lower), scale$upper)
  latent <- cbind(exceeded_edge(held[, 1], scale$rounding), exceeded_edge(held[, 2], scale$rounding))
  single <- which(exact | latent[, 1] >= latent[, 2])
  latent[single, ] <- rounded_interval(held[single, 2], scale$rounding)
  latent <- on_grid_edges(latent, scale$rounding)
  # A censored row lies above its lower end, so it cannot be in a point mass there.
  at_lower <- replace(bounds[, 1] < scale$lower, single, latent[single, 1] <= scale$lower)
  latent[which(at_lower | scale$approaches_lower & latent[, 1] <= scale$asymptote), 1] <- -Inf
  latent[which(latent[, 2] >= scale$upper), 2] <- Inf
  # A new value past a bound that is only approached counts as one below all the training values.
  if (scale$approaches_lower) {
    latent[which(is_impossible(bounds, scale) & held[, 2] == scale$lower), 2] <- scale$knots[1] %||% NA
  }
  latent
}

predicted_rounding <- function(scale) {
  if (scale$continuous) no_rounding else scale$rounding
}

recorded_values <- function(latent, scale) {
  within_bounds(rounded_values(latent, predicted_rounding(scale)), scale)
}

within_bounds <- function(values, scale) {
  pmin(pmax(values, scale$lower), scale$upper)
}

# The length that a value's probability is divided by, to give a density in the data's units. It is 1 for a value that
# has a density already, or is in a point mass of a response that is otherwise continuous.
recorded_widths <- function(values, scale) {
  intervals <- rounded_interval(within_bounds(values, scale), scale$rounding)
  widths <- intervals[, 2] - intervals[, 1]
  ifelse(widths > 0, widths, 1)
}

# The moments sum over so many recorded values one by one, and treat the rest as continuous.
most_atoms <- 24

# Neighbouring values around the commonest, where rounding matters most. NULL if they would hold few of the rows.
find_atoms <- function(ties, scale) {
  if (scale$continuous || max(0, ties$counts) * most_atoms <= sum(ties$counts) / 2) {
    return(NULL)
  }
  values <- ties$values[which.max(ties$counts)]
  if (!is_atom(values, scale)) {
    return(NULL)
  }
  repeat {
    atoms <- atoms_of(values, scale)
    more <- atoms$beside[is.finite(range(atoms$edges)) & is_atom(atoms$beside, scale)]
    if (length(more) == 0 || length(values) >= most_atoms) {
      return(atoms)
    }
    values <- sort(c(values, more))
  }
}

is_atom <- function(values, scale) {
  intervals <- rounded_interval(values, scale$rounding)
  intervals[, 1] < intervals[, 2]
}

atoms_of <- function(values, scale) {
  latent <- latent_bounds(cbind(values, values), scale)
  edges <- c(latent[1, 1], latent[, 2])
  hair <- max(scale$rounding$step / 2, 4 * scale$rounding$slack, 1e-14 * abs(values))
  list(values = values, edges = edges, beside = recorded_values(range(edges) + c(-hair, hair), scale))
}

is_rounded <- function(rounding) {
  rounding$step > 0 || !is.null(rounding$cells)
}

# Whether each row lies in a point mass of a response that is otherwise continuous, and so has a probability and no
# density.
is_point_mass <- function(fit, rows) {
  scale <- fit$response$scale
  if (is.null(scale)) {
    return(has_support(fit, "non_negative") & rows$observed$targets[, 1] %in% 0)
  }
  bounds <- rows$observed$bounds
  !is_censored(rows$observed) & rowSums(is.infinite(latent_bounds(bounds, scale))) > 0 &
    !is_atom(within_bounds(bounds[, 1], scale), scale)
}
