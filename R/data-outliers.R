# Outliers: values that lie far from all the others, such as a code for "missing" or a slip of the keyboard.

# In robust SDs from the median. Normal, uniform and exponential samples stay well within this.
far_distance <- 10

# The one rule: an outlier is far, at least twice as far as any other value, and beyond a gap that a long tail would
# seldom leave. The `counts` of the outliers make up at most that `share` of all, unless there is only one.
is_outlier <- function(values, counts, share = 1 / 2, bulk = NULL) {
  table <- value_table(values, counts)
  if (length(table$values) < 3 || sum(table$weights) < 8) {
    return(logical(length(values)))
  }
  bulk <- bulk %||% bulk_of(table$values, table$weights)
  tail <- value_table(-abs(table$values - bulk$center), table$weights * (table$values != bulk$center))
  distances <- -tail$values
  beyond <- cumsum(tail$weights)
  gaps <- which(
    distances >= pmax(far_distance * bulk$scale, 2 * c(distances[-1], Inf)) &
      beyond <= max(1, share * sum(table$weights))
  )
  # The chances that are allowed add up to under 1%.
  gaps <- Filter(function(gap) gap_chance(log(distances), beyond, gap) < 0.005 / gap^2, gaps)
  !is.na(values) & counts > 0 & abs(values - bulk$center) >= min(distances[gaps], Inf)
}

# In a Pareto tail, the gaps between the sorted `logs` of the distances, times the rows that lie `beyond` each, are
# exponential with one mean (Renyi's representation). That mean is learnt from up to ten rows before the `gap`, and is
# taken to be no more than Cauchy's, which is 1.
gap_chance <- function(logs, beyond, gap) {
  count <- max(1, min(10, (max(beyond) - beyond[gap] + 1) %/% 2))
  rows <- beyond[gap] + 0:count
  spacings <- -diff(logs[pmin(findInterval(rows, beyond, left.open = TRUE) + 1, length(logs))]) * rows[-length(rows)]
  min(if (count > 1) (1 + spacings[1] / sum(spacings[-1]))^(1 - count), exp(-spacings[1]))
}

# Outliers that are over this share of the rows are part of the distribution.
rare_share <- 1 / 20
