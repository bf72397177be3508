# Where the flexible family's transformation may bend, and values' places between those knots.

# Closer together in the tails, where a transformation bends most.
knot_probabilities <- c(0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98)

# Knots lie at quantiles of the intervals' ends. h gets the mean and SD of the knots' normal scores, so that
# the network sees a response of about unit size.
place_knots <- function(latent, weights, scale) {
  ends <- tally(c(latent), c(weights, weights))
  finite <- is.finite(ends$values)
  scores <- stats::qnorm((cumsum(ends$weights) - ends$weights / 2) / sum(ends$weights))[finite]
  values <- ends$values[finite]
  # An open interval's one finite end would otherwise gather all the knots in a point mass.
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
  sd <- max(sqrt(sum(shares * (scores[chosen] - center)^2)), 0.25)
  # The Box-Cox power is of the distance from the bound, or else from a little below the values.
  quartile <- if (length(values) == 1) knots[2] else values[max(2, findInterval(0.25, reached))]
  distances <- knots - knots[1] + if (scale$approaches_lower) knots[1] - scale$asymptote else (quartile - knots[1]) / 2
  list(knots = knots, constants = c(center, sd, shares, diff(knots) / diff(range(knots)), diff(log(distances))))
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
    left <- pmax(values[near] - scale$asymptote, 0) / (knots[1] - scale$asymptote)
    along[near] <- log(left) * (knots[1] - scale$asymptote) / length[near]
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
    room <- knots[1] - scale$asymptote
    values[near] <- scale$asymptote + pmax(room * exp(distance[near] / room), .Machine$double.xmin)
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
  # A grid's step is often exactly that share, and then rounding in the data's units must not decide.
  point <- which(width < (1 - 1e-6) * finest * middle$length)
  lower <- scale_positions(latent[, 1], scale)
  upper <- scale_positions(latent[, 2], scale)
  targets <- cbind(lower$segment, lower$along, upper$segment, upper$along)
  targets[point, ] <- cbind(middle$segment, middle$along)[point, c(1, 2, 1, 2)]
  log_unit <- numeric(nrow(latent))
  log_unit[point] <- log(ifelse(width[point] > 0, width[point], 1) / middle$length[point])
  list(targets = targets, log_unit = log_unit)
}
