# How the flexible family's response was recorded. A value stands for the interval that was rounded to it, so ties
# have a probability, which the model cannot drive to infinity as it could a density.
#
# A `rounding` has a grid of points `origin` + k x `step`, or a step of zero for none. Tied values off an even grid,
# such as visits at 1, 3, 6 and 12 months, have `cells` of their own: rows of `value`, `lower` and `upper`. Values
# within `slack` of each other differ only by floating point.

no_rounding <- list(step = 0, origin = 0, slack = 0)

# The coarsest grid that all the `values` lie on, by Euclid's algorithm.
find_grid <- function(values) {
  values <- sort(unique(values))
  whole <- all(values == round(values))
  # An outlier must not blur the rest.
  slack <- min(1e-12 * max(abs(values)), 1e-9 * diff(range(values)))
  gaps <- diff(values)
  gaps <- if (whole) gaps else gaps[gaps > 1e-12 * abs(values[-1]) & gaps > 1e-12 * stats::median(abs(values))]
  step <- if (length(gaps) > 0) min(gaps) else 0
  finest <- if (whole) 1e-12 * max(abs(values)) else 1e4 * slack
  while (step > finest) {
    counts <- round(gaps / step)
    left <- abs(gaps - step * counts)
    off <- left > if (whole) 0 else 1e-6 * step * counts
    if (!any(off)) {
      return(fitted_grid(values, sum(gaps) / sum(counts), if (whole) 0 else slack))
    }
    step <- min(left[off])
  }
  replace(no_rounding, "slack", if (whole) 0 else 1e-12 * stats::median(abs(values)))
}

fitted_grid <- function(values, step, slack) {
  origin <- values[1] - step * round(values[1] / step)
  if (abs(origin) <= slack * max(1, abs(values[1]) / diff(range(values)))) {
    origin <- 0
    step <- max(abs(values)) / round(max(abs(values)) / step)
  }
  grid <- list(step = step, origin = origin, slack = slack)
  if (all(abs(grid_point(values, grid) - values) <= slack)) grid else replace(no_rounding, "slack", slack)
}

# The point that `choose` takes each value to. It prints as the data do: 0.3, and not 3 x 0.1.
grid_point <- function(values, rounding, choose = round) {
  if (rounding$step == 0) {
    return(values)
  }
  points <- rounding$origin + rounding$step * choose((values - rounding$origin) / rounding$step)
  if (rounding$slack > 0) signif(points, 14) else points
}

# Two values' common edge must be one number, whichever it was reached from.
on_grid_edges <- function(edges, rounding) {
  step <- rounding$step
  if (step == 0) edges else rounding$origin + step * (floor((edges - rounding$origin) / step) + 0.5)
}

point_below <- function(values, rounding) {
  if (rounding$step == 0) values else grid_point(values + rounding$slack, rounding, floor)
}

point_above <- function(values, rounding) {
  if (rounding$step == 0) values else grid_point(values - rounding$slack, rounding, ceiling)
}

# The distinct `values` among the exact rows, with the `counts` of their ties.
count_ties <- function(rows, exact, rounding) {
  y <- grid_point(rows$observed$bounds[exact, 1], rounding)
  found <- tally(y, tie_counts(rows, y, exact))
  distinct <- c(TRUE, diff(found$values) > rounding$slack)[seq_along(found$values)]
  list(values = found$values[distinct], counts = c(rowsum(found$weights, cumsum(distinct))))
}

# Between the outermost common values, a gap that has too many rows at its ends to be empty by chance is shared out
# between them, by their counts. Those outermost values reach as far outwards as they do inwards.
find_cells <- function(ties, rounding, limits) {
  values <- ties$values
  counts <- ties$counts
  last <- length(values)
  common <- which(counts >= min(5, max(2, counts / 2)))
  if (last < 2 || length(common) == 0) {
    return(NULL)
  }
  # A bound holds all that lies beyond it, so its count says nothing of the gap.
  bounded <- values[c(1, last)] == limits
  counts[c(1, last)[bounded]] <- pmin(counts[c(1, last)], counts[c(2, last - 1)])[bounded]
  step <- rounding$step
  gaps <- diff(values)
  shares <- counts[-last] / (counts[-last] + counts[-1])
  places <- pmin(gaps / step, sum(counts))
  unlikely <- (2 / (places + 1))^(counts[-last] + counts[-1] - 2) < 0.05 / length(gaps)
  closed <- seq_along(gaps) >= min(common) & seq_along(gaps) < max(common) & unlikely

  # How far each value reaches beyond its own grid point's half step.
  in_steps <- function(lengths, choose) if (step > 0) step * choose(lengths / step + 1e-6) else lengths
  free <- in_steps(gaps - step, round)
  up <- c(ifelse(closed, in_steps(shares * free, round), 0), 0)
  down <- c(0, ifelse(closed, free - up[-last], 0))
  room_down <- c((values[1] - limits[1]) / 2, (1 - shares) * free)
  room_up <- c(shares * free, (limits[2] - values[last]) / 2)
  ends <- range(common)
  inward <- pmin(pmax(ends - 0:1, 1), last - 1)
  # Off a grid, no tie comes by chance.
  reaches <- counts[ends] > 1 & (step == 0 | unlikely[inward])
  if (reaches[1]) down[ends[1]] <- in_steps(min(free[inward[1]] / 2, room_down[ends[1]]), floor)
  if (reaches[2]) up[ends[2]] <- in_steps(min(free[inward[2]] / 2, room_up[ends[2]]), floor)

  upper <- values + up + step / 2
  lower <- values - down - step / 2
  lower[c(FALSE, closed)] <- upper[c(closed, FALSE)]
  if (any(up + down > 0)) cbind(value = values, lower, upper)[up + down > 0, , drop = FALSE]
}

# The row of `cells` that holds each value, or NA.
cell_numbers <- function(values, rounding) {
  cells <- rounding$cells
  if (is.null(cells)) {
    return(rep(NA_integer_, length(values)))
  }
  numbers <- findInterval(values + rounding$slack, cells[, "lower"])
  ifelse(numbers > 0 & values <= c(NA, cells[, "upper"])[numbers + 1] + rounding$slack, numbers, NA)
}

# values x 2: the interval that is recorded as each value. Its ends are equal if nothing else is.
rounded_interval <- function(values, rounding) {
  intervals <- outer(grid_point(values, rounding), c(-0.5, 0.5) * rounding$step, `+`)
  numbers <- cell_numbers(values, rounding)
  intervals[!is.na(numbers), ] <- rounding$cells[numbers[!is.na(numbers)], c("lower", "upper")] %||% numeric()
  intervals
}

rounded_values <- function(latent, rounding) {
  numbers <- cell_numbers(latent, rounding)
  replace(
    grid_point(latent, rounding), !is.na(numbers), rounding$cells[numbers[!is.na(numbers)], "value"] %||% numeric()
  )
}

# The recorded response exceeds each value when the continuous one exceeds this.
exceeded_edge <- function(values, rounding) {
  edges <- point_below(values, rounding) + rounding$step / 2
  numbers <- cell_numbers(values, rounding)
  inside <- which(!is.na(numbers))
  if (length(inside) > 0) {
    cells <- rounding$cells[numbers[inside], , drop = FALSE]
    edges[inside] <- ifelse(values[inside] + rounding$slack >= cells[, "value"], cells[, "upper"], cells[, "lower"])
  }
  edges
}
