# Says when a prediction lies where the data cannot speak.

# `values` of the response have a row for each of the `labels`, unless they are the times that were asked for.
warn_of_follow_up <- function(fit, values, labels = NULL) {
  bounds <- fit$rows$observed$bounds[fit$rows$weights > 0, , drop = FALSE]
  if (is.null(fit$response$censoring)) {
    return()
  }
  seen <- range(bounds, finite = TRUE)
  early <- any(bounds[, 1] == -Inf) & values < seen[1]
  late <- any(bounds[, 2] == Inf) & values > seen[2]
  beyond <- (early | late) & is.finite(values)
  if (!any(beyond)) {
    return()
  }
  limit <- if (any(late & beyond)) paste("past the last follow-up,", format(seen[2])) else # nolint: object_usage_linter.
    paste("below the least value that was seen,", format(seen[1]))
  rows <- labels[rowSums(as.matrix(beyond)) > 0] # nolint: object_usage_linter.
  caution(c(
    if (is.null(labels)) "{.arg times} go {limit}." else "{length(rows)} row{?s} ({utils::head(rows, 5)}) {cli::qty(length(rows))}{?is/are} predicted {limit}.",
    i = "That is an extrapolation, which rests on the prior. Prefer survival probabilities at times that were seen."
  ), "bayesmlp_extrapolation")
}
