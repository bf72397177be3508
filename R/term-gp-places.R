# The places of a gp() term, their neighbours, and the process's values at any others.

# On 14,000 house prices, 7 lose 0.3% of RMSE and 5 lose 0.7%. The cost grows with their cube.
neighbour_count <- 10L

# So many units lie between the levels of `by`, which leaves them independent.
level_gap <- 1e9

# The model with its rows' places, and in its `gp`: the `levels` of any `by`; for gp(.), the `ranks` of each input's
# values; the distinct `places` in the process's order; their usual distance, which is the core's `unit`; and in that
# unit their `extent` and the `least_range` that is likely.
learn_places <- function(model) {
  design <- model$design
  weights <- case_weights(model$rows)
  if (!is.null(design$gp$by)) design$gp$levels <- sort(unique(by_labels(design, model$rows$data)), method = "radix")
  if (length(design$gp$coordinates) == 0) {
    design$gp$ranks <- apply(gp_inputs(design, model$rows$frame), 2, simplify = FALSE, function(values) {
      known <- weights > 0 & !is.na(values)
      shares <- c(prop.table(rowsum(weights[known], match(values[known], sort(unique(values[known]))))))
      list(x = sort(unique(values[known])), y = cumsum(shares) - shares / 2)
    })
  }
  model$rows$gp <- row_places(design, model$rows$frame, model$rows$data)
  places <- vctrs::vec_unique(model$rows$gp[weights > 0, , drop = FALSE])
  places <- places[do.call(order, rev(asplit(places, 2))), , drop = FALSE]
  gp <- design$gp
  gp$places <- if (is_series(gp)) places else places[with_fixed_stream(sample.int(nrow(places))), , drop = FALSE]
  coordinates <- places[, seq_len(ncol(places) - !is.null(gp$by)), drop = FALSE]
  gp$unit <- max(sum(apply(coordinates, 2, function(values) diff(range(values)))) / 2, 1e-100)
  gaps <- nearest_places(gp, gp$places, gp$places, 2)$distances[, 2]
  gaps <- gaps[gaps > 0 & gaps < level_gap / 2]
  if (length(gaps) < 3) {
    refuse("{.code {gp$label}} needs at least three distinct places{if (is.null(gp$by)) '' else ' within groups'}.")
  }
  usual <- stats::median(gaps)
  gp[c("unit", "extent")] <- list(gp$unit * usual, 1 / usual)
  gp$least_range <- stats::quantile(gaps, 0.05)[[1]] / usual / 2
  model$design$gp <- gp
  model
}

is_series <- function(gp) {
  length(gp$coordinates) == 1
}

gp_inputs <- function(design, frame) {
  x <- design_matrix(design, frame)[, is_common(design), drop = FALSE]
  if (ncol(x) == 0) refuse("{.code {design$gp$label}} needs some predictors that vary.")
  x
}

by_labels <- function(design, data) {
  labels <- c(group_labels(list(design$gp$by), data, environment(design$terms)))
  check_rows(is.na(labels), toString(design$gp$by), "must not be missing in gp()", row.names(data))
  labels
}

# rows x coordinates, and then the number of any `by`'s level.
row_places <- function(design, frame, data) {
  gp <- design$gp
  columns <- lapply(gp$coordinates, function(coordinate) {
    name <- deparse1(coordinate)
    values <- eval(coordinate, data, environment(design$terms))
    if (!is.numeric(values) && !inherits(values, c("Date", "POSIXct", "difftime")) && !all(is.na(values))) {
      refuse(c(
        "{.var {name}} must be a number, a date or a time to stand in {.fn gp}.",
        i = "Turn text into dates with {.fn as.Date}. Labels go after {.code by =}."
      ))
    }
    if (length(values) != nrow(data)) refuse("{.var {name}} must have one value for each row.")
    check_rows(!is.finite(values), name, "must not be missing or infinite in gp()", row.names(data))
    as.numeric(values)
  })
  if (length(columns) == 0) {
    columns <- Map(asplit(gp_inputs(design, frame), 2), gp$ranks, f = function(values, known) {
      ranks <- NA * values
      if (length(known$x) > 1) ranks <- stats::approx(known, xout = values, rule = 2, ties = "ordered")$y
      replace(ranks, is.na(ranks), 0.5)
    })
  }
  if (!is.null(gp$by)) {
    labels <- by_labels(design, data)
    columns <- c(columns, list(match(labels, c(gp$levels, labels))))
  }
  # Adding zero makes a negative zero the same place as any other.
  matrix(unlist(columns) + 0, nrow(frame), length(columns))
}

# NA for a place that no training row had.
place_numbers <- function(gp, places) {
  vctrs::vec_match(places, gp$places)
}

core_coordinates <- function(gp, places) {
  factors <- rep(1 / gp$unit, ncol(places))
  if (!is.null(gp$by)) factors[ncol(places)] <- level_gap
  t((t(places) - gp$places[1, ]) * factors)
}

# For each of the `targets`, the `numbers` of the nearest few `places` that come `before` a number, and their
# `distances`. Where there are too few, the number is 0.
nearest_places <- function(gp, places, targets, count, before = Inf) {
  places <- core_coordinates(gp, places)
  targets <- core_coordinates(gp, targets)
  manhattan <- length(gp$coordinates) == 0
  # The search is Euclidean, and in many dimensions only a rough one is quick. So it offers more to choose from.
  found <- RANN::nn2(places, targets, min(4 * count, nrow(places)), eps = as.numeric(manhattan))
  distances <- if (manhattan) 0 * found$nn.dists else found$nn.dists
  for (j in seq_len(ncol(places))[manhattan]) distances <- distances + abs(places[found$nn.idx, j] - targets[, j])
  distances[found$nn.idx >= before] <- Inf
  kept <- t(matrix(order(row(distances), distances), ncol(distances)))[, pmin(seq_len(count), ncol(distances))]
  distances <- matrix(distances[c(kept)], ncol = count)
  distances[, seq_len(count) > ncol(found$nn.idx)] <- Inf
  list(numbers = found$nn.idx[c(kept)] * is.finite(distances), distances = distances)
}

# The `places`, as the core takes them. The first `given` ones have no neighbours.
place_graph <- function(gp, places, given = 0) {
  count <- nrow(places)
  neighbours <- matrix(0L, neighbour_count, count)
  if (is_series(gp) && given == 0 && identical(places, gp$places)) {
    neighbours[1, ] <- seq_len(count) - 1L
    given <- count
  }
  # Each search is among at most twice as many places as come before its first.
  while (given < count) {
    own <- (given + 1):min(2 * given + 1, count)
    found <- nearest_places(gp, places[1:max(own), , drop = FALSE], places[own, , drop = FALSE], neighbour_count, own)
    neighbours[, own] <- t(found$numbers)
    given <- max(own)
  }
  list(coordinates = t(core_coordinates(gp, places)), neighbours = neighbours, manhattan = length(gp$coordinates) == 0)
}
