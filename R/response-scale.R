# What values the flexible family's response can take, and where its transformation may bend.
#
# A `scale` has the `lower` and `upper` bounds, whether values are `whole`, and the `knots`. Values pile up at
# a finite bound, unless the response only `approaches_lower`. `constants` are as flexible.h describes them.

knot_probabilities <- c(0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98)

learn_response_scale <- function(rows, response, family) {
  counted <- rows$weights > 0
  bounds <- rows$observed$bounds[counted, , drop = FALSE]
  weights <- rows$weights[counted]
  exact <- bounds[, 1] == bounds[, 2]
  # An interval that starts at zero says nothing about values there.
  values <- c(bounds[exact | bounds[, 1] != 0, 1], bounds[, 2])
  values <- values[is.finite(values)]
  if (all(bounds[, 2] == Inf) || all(bounds[, 1] == -Inf)) {
    refuse("Every value of {.var {response$name}} is censored on the same side, so nothing bounds it on the other.")
  }
  if (is_constant(values)) refuse("{.var {response$name}} has only one value, so it has no distribution to learn.")

  censored <- !is.null(response$censoring)
  # Beyond this, doubles are too coarse for the halves between whole numbers.
  whole <- family$whole %||% (!censored && all(values == round(values) & abs(values) < 1e12))
  limits <- family$range %||% natural_range(values, if (!censored) tally(bounds[, 1], weights), whole)
  if (whole) limits <- c(ceiling(limits[1]), floor(limits[2]))
  scale <- list(
    lower = limits[1], upper = limits[2], whole = whole,
    approaches_lower = !whole && is.finite(limits[1]) && min(values) > limits[1]
  )
  problem <- "must lie in the `range` of family_flexible(), and be whole if `whole` is TRUE"
  check_rows(is_impossible(rows$observed$bounds, scale) & counted, response$name, problem, row.names(rows$frame))
  c(scale, place_knots(latent_bounds(bounds, scale), weights, scale))
}

# The distinct values in order, with their total weights.
tally <- function(values, weights) {
  list(values = sort(unique(values)), weights = c(rowsum(weights, values)))
}

natural_range <- function(values, counts, whole) {
  piled <- c(FALSE, FALSE)
  if (!is.null(counts)) piled <- c(is_pile(counts$weights, whole), is_pile(rev(counts$weights), whole))
  c(if (piled[1]) min(values) else if (min(values) >= 0) 0 else -Inf, if (piled[2]) max(values) else Inf)
}

# Whether the first of these counts is so large that, thinning out as they do, five more rows would have
# lain beyond it. Among many fractions, it must also stand out, or large weights would make any end a pile.
is_pile <- function(counts, whole) {
  stands_out <- whole || length(counts) <= 20 || counts[1] > 2 * stats::median(counts)
  stands_out && counts[1] * min(1, counts[1] / counts[2]) >= 5
}

is_impossible <- function(bounds, scale) {
  bounds[, 2] < scale$lower | bounds[, 1] > scale$upper | scale$approaches_lower & bounds[, 2] == scale$lower |
    scale$whole & bounds[, 1] == bounds[, 2] & bounds[, 1] != round(bounds[, 1])
}

# The response is a continuous one, rounded if it is whole and held within its bounds. This gives the interval
# that the continuous one lay in.
latent_bounds <- function(bounds, scale) {
  exact <- bounds[, 1] == bounds[, 2]
  if (!scale$approaches_lower) bounds[which(bounds[, 2] < scale$lower), 2] <- scale$lower
  bounds[which(bounds[, 1] > scale$upper), 1] <- scale$upper
  # A new value past a bound that is only approached counts as one below all the training values.
  if (scale$approaches_lower) bounds[which(bounds[, 2] <= scale$lower), 2] <- scale$knots[1] %||% NA
  lower <- bounds[, 1] + scale$whole * (0.5 - exact)
  upper <- bounds[, 2] + scale$whole * 0.5
  # A censored row lies above its lower end, so it cannot be in a pile there.
  open_below <- bounds[, 1] < scale$lower | bounds[, 1] == scale$lower & (exact | scale$approaches_lower)
  cbind(ifelse(open_below, -Inf, lower), ifelse(bounds[, 2] >= scale$upper, Inf, upper))
}

recorded_values <- function(latent, scale) {
  pmin(pmax(if (scale$whole) ceiling(latent - 0.5) else latent, scale$lower), scale$upper)
}

# Knots lie at quantiles of the intervals' ends. h gets the mean and spread of the knots' normal scores, so that
# the network sees a response of about unit size.
place_knots <- function(latent, weights, scale) {
  ends <- tally(c(latent), c(weights, weights))
  finite <- is.finite(ends$values)
  scores <- stats::qnorm((cumsum(ends$weights) - ends$weights / 2) / sum(ends$weights))[finite]
  values <- ends$values[finite]
  # An open interval's one finite end would otherwise gather all the knots in a pile.
  closed <- is.finite(latent[, 2] - latent[, 1])
  inner <- tally(c(latent), rep(weights * ifelse(closed, 1, 1e-3), 2))$weights[finite]
  reached <- (cumsum(inner) - inner / 2) / sum(inner)
  # With few rows in an outer segment, h could make a spike of them.
  wanted <- knot_probabilities[pmin(knot_probabilities, 1 - knot_probabilities) * sum(inner) / 2 >= 8]
  chosen <- if (length(values) <= length(knot_probabilities) + 2) {
    seq_along(values)
  } else {
    unique(c(1, pmax(1, findInterval(wanted + 1e-9, reached)), length(values)))
  }
  knots <- values[chosen]
  chosen <- chosen[c(TRUE, diff(knots) > 1e-12 * abs(knots[-1]))]
  knots <- if (length(chosen) > 1) values[chosen] else values[chosen] + 0:1
  chosen <- rep_len(chosen, length(knots))
  shares <- diff(c(0, reached[chosen[-1]] + reached[chosen[-length(chosen)]], 2)) / 2
  center <- sum(shares * scores[chosen])
  spread <- max(sqrt(sum(shares * (scores[chosen] - center)^2)), 0.25)
  # The Box-Cox power is of the distance from the bound, or else from a little below the values.
  quartile <- if (length(values) == 1) knots[2] else values[max(2, findInterval(0.25, reached))]
  distances <- knots - knots[1] + if (scale$approaches_lower) knots[1] - scale$lower else (quartile - knots[1]) / 2
  list(knots = knots, constants = c(center, spread, shares, diff(knots) / diff(range(knots)), diff(log(distances))))
}

# Each value's `segment` and the share `along` it, as the core takes them, with the `length` that a whole share
# stands for there. Below the first knot, a bound that is only approached lies at minus infinity.
scale_positions <- function(values, scale) {
  knots <- scale$knots
  segment <- findInterval(values, knots)
  length <- diff(knots)[pmin(pmax(segment, 1), length(knots) - 1)]
  along <- (values - knots[pmax(segment, 1)]) / length
  if (scale$approaches_lower) {
    near <- which(segment == 0)
    left <- pmax(values[near] - scale$lower, 0) / (knots[1] - scale$lower)
    along[near] <- log(left) * (knots[1] - scale$lower) / length[near]
    length[near] <- length[near] * left
  }
  list(segment = ifelse(is.finite(along), segment, -1), along = ifelse(is.finite(along), along, 0), length = length)
}

# A place is a number that runs through the segments in turn, and is k at knot k.
place_positions <- function(places, scale) {
  segment <- pmin(pmax(floor(places), 0), length(scale$knots))
  list(segment = segment, along = places - pmax(segment, 1))
}

place_values <- function(places, scale) {
  knots <- scale$knots
  at <- place_positions(places, scale)
  distance <- at$along * diff(knots)[pmin(pmax(at$segment, 1), length(knots) - 1)]
  values <- knots[pmax(at$segment, 1)] + distance
  if (scale$approaches_lower) {
    near <- which(at$segment == 0)
    room <- knots[1] - scale$lower
    values[near] <- scale$lower + pmax(room * exp(distance[near] / room), .Machine$double.xmin)
  }
  values
}

# The core's `targets` for latent intervals. One that is under `finest` of its segment is taken as a point, which
# is faster and cannot be lost in rounding.
# `log_unit` turns the core's density at a point into one in the data's units, or into
# the narrow interval's probability.
interval_targets <- function(latent, scale, finest) {
  width <- latent[, 2] - latent[, 1]
  middle <- scale_positions(latent[, 1] + width / 2, scale)
  point <- which(width < finest * middle$length)
  lower <- scale_positions(latent[, 1], scale)
  upper <- scale_positions(latent[, 2], scale)
  targets <- cbind(lower$segment, lower$along, upper$segment, upper$along)
  targets[point, ] <- cbind(middle$segment, middle$along)[point, c(1, 2, 1, 2)]
  log_unit <- numeric(nrow(latent))
  log_unit[point] <- log(ifelse(width[point] > 0, width[point], 1) / middle$length[point])
  list(targets = targets, log_unit = log_unit)
}

has_whole_values <- function(fit) {
  isTRUE(family_definition(fit$family)$counts) || isTRUE(fit$response$scale$whole)
}

# Whether each row lies in a pile of a response that is otherwise continuous.
is_piled <- function(fit, rows) {
  scale <- fit$response$scale
  if (is.null(scale) || scale$whole) {
    return(logical(nrow(rows$frame)))
  }
  !is_censored(rows$observed) & rowSums(is.infinite(latent_bounds(rows$observed$bounds, scale))) > 0
}
