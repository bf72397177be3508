# Scaling for columns whose mean and standard deviation belong to a few values: outliers, or a long tail.

# A standard deviation that is over this many times the bulk's own squeezes the bulk.
squeezing_ratio <- 2.5

# The sorted distinct `values` of the rows that count, and their total `weights`. Of very many rows, a sample shows
# the bulk, and the two extremes what lies beyond it.
value_table <- function(values, weights) {
  order <- order(values, na.last = NA)
  order <- order[weights[order] > 0]
  if (length(order) > 2e5 && all(weights == 1)) order <- order[evenly_spaced(length(order), 1e5)]
  values <- values[order]
  last <- c(values[-1] != values[-length(values)], TRUE)[seq_along(values)]
  list(values = values[last], weights = diff(c(0, cumsum(weights[order])[last])))
}

# The place of the lower median.
middle_of <- function(values, weights) {
  order <- order(values)
  order[findInterval(sum(weights) / 2, cumsum(weights[order]), left.open = TRUE) + 1]
}

# The median as `center`, and as `scale` the median distance of the other values from it, in the units of mad().
# `typical` is the value at that distance.
bulk_of <- function(values, weights) {
  middle <- middle_of(values, weights)
  distances <- abs(values[-middle] - values[middle])
  other <- middle_of(distances, weights[-middle])
  list(center = values[middle], scale = 1.4826 * distances[other], typical = values[-middle][other])
}

# The bulk, if the standard deviation `sd` does not describe it. It is sought among the rows, and then among
# the distinct values, in case most rows hold one code such as -999.
hidden_bulk <- function(table, sd) {
  values <- table$values
  if (length(values) < 3) {
    return(NULL)
  }
  # A few values tell the bulk's scale only roughly.
  reach <- far_distance * if (length(values) > 10) 1 else 3
  if_hidden <- function(weights) {
    bulk <- bulk_of(values, weights)
    far <- max(abs(values - bulk$center)) > reach * bulk$scale && !is_constant(c(bulk$center, bulk$typical))
    if (far && (sd > squeezing_ratio * bulk$scale || any(is_outlier(values, weights, bulk = bulk)))) bulk
  }
  if_hidden(table$weights) %||% if_hidden(rep(1, length(values)))
}

# As weighted_moments(), but those of the bulk where they differ widely.
robust_moments <- function(x, weights) {
  moments <- weighted_moments(x, weights)
  for (j in seq_len(ncol(x))) {
    bulk <- hidden_bulk(value_table(x[, j], weights), moments$scale[j])
    if (is.null(bulk)) next
    moments$center[j] <- bulk$center
    moments$scale[j] <- bulk$scale
  }
  moments
}

# A straight line within `width` of the origin, and a logarithm beyond.
compress <- function(values, origin, width) {
  asinh((values - origin) / width)
}

# As weighted_moments(). If any of the columns that are `eligible` need compressing first, it also has
# each column's `origin` and `width`; a width of zero leaves a column as it is.
input_scaling <- function(x, weights, eligible = rep(TRUE, ncol(x))) {
  scaling <- c(weighted_moments(x, weights), list(origin = numeric(ncol(x)), width = numeric(ncol(x))))
  for (j in which(eligible)) {
    collect_garbage(8 * nrow(x))
    table <- value_table(x[, j], weights)
    bulk <- hidden_bulk(table, scaling$scale[j])
    if (is.null(bulk)) next
    marks <- stats::quantile(table$values, 1:19 / 20, type = 1, names = FALSE)
    marks <- sort(unique(c(marks, bulk$center, bulk$typical)))
    marks <- marks[!marks %in% table$values[is_outlier(table$values, table$weights, 1, bulk)] | marks == bulk$typical]
    shape <- evenest_compression(marks, bulk$scale)
    # Even compressed, outliers should not set the scale.
    within <- pmin.int(pmax.int(x[, j], min(marks)), max(marks))
    found <- c(shape, weighted_moments(cbind(compress(within, shape$origin, shape$width)), weights))
    for (part in names(found)) scaling[[part]][j] <- found[[part]]
  }
  if (any(scaling$width > 0)) scaling else scaling[c("center", "scale")]
}

# The compression that spreads the sorted `marks` most evenly, by the mean logarithm of their gaps. For a
# symmetric bulk that is about 2 asinh(z / 2), and for a skewed one about a logarithm.
evenest_compression <- function(marks, sd) {
  candidates <- expand.grid(origin = marks, width = sd * 2^(1:-20))
  marks_by_candidate <- matrix(marks, nrow(candidates), length(marks), byrow = TRUE)
  compressed <- compress(marks_by_candidate, candidates$origin, candidates$width)
  gaps <- compressed[, -1, drop = FALSE] - compressed[, -length(marks), drop = FALSE]
  evenness <- rowMeans(log(gaps / rowSums(gaps)))
  # The first of those that tie, so that rounding does not decide.
  as.list(candidates[which(evenness >= max(evenness) - 1e-6)[1], ])
}

# The `origin` and `width` of a variable that the network sees compressed.
variable_compression <- function(fit, name) {
  column <- match(name, without_markers(fit$design$columns, column_marks(fit$design)))
  scaling <- fit$scaling$x
  if (isTRUE(scaling$width[column] > 0) && is.numeric(fit$rows$data[[name]])) {
    list(origin = scaling$origin[column], width = scaling$width[column])
  }
}
