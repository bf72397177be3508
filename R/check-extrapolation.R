# Says when a prediction lies where the data cannot speak.

# `values` of the response have a row for each of the `labels`, unless they are the times that were asked for.
warn_of_follow_up <- function(fit, values, labels = NULL) {
  if (is.null(fit$response$censoring)) {
    return()
  }
  bounds <- fit$rows$observed$bounds[fit$rows$weights > 0, , drop = FALSE]
  seen <- range(bounds, finite = TRUE)
  values <- matrix(replace(values, !is.finite(values), seen[1]), NROW(values))
  late <- any(bounds[, 2] == Inf) & values > seen[2]
  beyond <- rowSums(late | any(bounds[, 1] == -Inf) & values < seen[1]) > 0
  if (!any(beyond)) {
    return()
  }
  subject <- if (is.null(labels)) {
    "{.arg times} go"
  } else {
    "{sum(beyond)} row{?s} ({utils::head(labels[beyond], 5)}) {cli::qty(sum(beyond))}{?is/are} predicted"
  }
  limit <- if (any(late)) "past the last follow-up, {format(seen[2])}." else "below all values, from {format(seen[1])}."
  caution(c(
    paste(subject, limit),
    i = "That is an extrapolation, which rests on the prior. Prefer survival probabilities at times that were seen."
  ), "bayesmlp_extrapolation")
}
