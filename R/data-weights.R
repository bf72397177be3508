# Weights are frequencies: a row of weight 3 is that row three times.

# How often each row counts in the likelihood.
case_weights <- function(rows) {
  rows$weights * (rows$observed$trials %||% 1)
}

# Fractions that keep the number of rows about as it is can only be meant as relative weights, and work.
warn_of_weights <- function(weights) {
  counted <- weights[weights > 0]
  if (any(counted != round(counted)) && abs(log(mean(counted))) > log(1.25)) {
    caution(c(
      "{.arg weights} are frequencies, so these {length(counted)} rows count as {signif(sum(counted), 3)}. Unless
       that is the number of observations, intervals will be too {if (mean(counted) < 1) 'wide' else 'narrow'}.",
      i = "For sampling weights {.code w}, give {.code survey_weights(w)}; for precisions, {.code w / mean(w)}."
    ), "bayesmlp_weights")
  }
}

# A measurement is seldom repeated exactly so often, so these may be lm()'s weights, such as groups' sizes.
tell_of_large_weights <- function(weights, y, run) {
  if (!is.numeric(y) || !is_whole(weights, 0) || mean(weights[weights > 0]) < 10) {
    return()
  }
  tell(run, c(
    "{.arg weights} are frequencies, so these {sum(weights > 0)} rows count as {sum(weights)} observations.",
    i = "If they are precisions or sizes {.code w}, as in {.fn lm}, give {.code w / mean(w)}.",
    i = "If they are sampling weights, give {.code survey_weights(w)}.",
    i = if (all(y >= 0 & y <= 1)) "If they are the trials of proportions, give {.code family = \"binomial\"}."
  ))
}

# How many observations each row stands for, where they are left out one at a time. Fractional weights
# are not counts, so their rows are left out whole.
row_copies <- function(rows) {
  weights <- rows$weights
  if (all(weights == round(weights))) pmax(weights, 1) else rep(1, length(weights))
}

# A number for each row, which is the same for those with the same predictors, groups and `others`.
row_kinds <- function(rows, others = NULL) {
  columns <- c(lapply(unname(rows$frame), unclass), unname(latent_columns(rows)), others, list(0 * rows$weights))
  vctrs::vec_group_id(vctrs::data_frame(!!!columns, .name_repair = "unique_quiet"))
}

# How often each of the `chosen` rows is a separate observation of its value `y`. Copies of a row count once, unless its
# inputs also occur with other values.
tie_counts <- function(rows, y, chosen = TRUE) {
  counts <- row_copies(rows)[chosen]
  if (anyDuplicated(y) || any(counts > 1)) {
    inputs <- row_kinds(rows)[chosen]
    first <- !duplicated(vctrs::vec_group_id(data.frame(inputs, y)))
    counts <- ifelse(tabulate(inputs[first])[inputs] > 1, counts, first)
  }
  as.numeric(counts)
}

# A systematic sample of training rows, in proportion to their weights.
representative_rows <- function(fit, count) {
  weights <- case_weights(fit$rows)
  if (length(weights) <= count && all(weights == 1)) {
    return(seq_along(weights))
  }
  findInterval(sort(golden_sequence(count)) * sum(weights), cumsum(weights)) + 1
}

is_survey <- function(fit) {
  isTRUE(fit$design$survey)
}

# Sampling weights count the `rows` once on average.
with_survey_scale <- function(rows, fit) {
  if (is_survey(fit)) rows$weights <- rows$weights / mean(rows$weights[rows$weights > 0])
  rows
}

# Those of quantile(), for the rows repeated by their `weights`. Missing values are passed over.
weighted_quantiles <- function(values, weights, probs, interpolate = TRUE) {
  order <- order(replace(values, weights == 0, NA), na.last = NA)
  reached <- cumsum(weights[order]) / min(1, mean(weights[order]))
  places <- (max(reached) - 1) * probs
  at <- function(places) values[order][pmin(findInterval(places + 1e-9, reached) + 1, length(order))]
  below <- at(floor(places))
  if (interpolate) below + (places %% 1) * (at(ceiling(places)) - below) else at(round(places))
}

# Those of survey_weights(), or NULL. In a column of the data they may have been left behind when its rows were sorted.
sampling_units <- function(weights, columns) {
  if (any(lengths(lapply(columns, attr, "cluster")) > 0)) {
    refuse("Give the clusters within the call, as in {.code weights = survey_weights(w, cluster = school)}.")
  }
  attr(weights, "cluster")
}

checked_clusters <- function(clusters, rows) {
  check_rows(is.na(clusters) & rows$weights > 0, "cluster", "must not be missing", row.names(rows$frame))
  if (!is.null(clusters) && length(unique(clusters[rows$weights > 0])) < 2) {
    refuse("{.arg cluster} has only one value, so nothing shows how clusters differ.")
  }
  clusters
}
