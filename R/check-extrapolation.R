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

# Below this relevance(), an input does not matter.
least_relevance <- 0.1

warn_of_far_inputs <- function(fit, rows, labels) {
  design <- fit$design
  codes <- predictor_codes(design)
  in_network <- codes[design$term_labels[codes[, "term"]] %in% design$column_terms[is_input(design)], , drop = FALSE]
  numbers <- Filter(function(j) !is.factor(rows$frame[[j]]), unique(in_network[, "variable"]))
  counted <- case_weights(fit$rows) > 0
  far <- lapply(numbers, function(j) {
    bend <- variable_compression(fit, names(rows$frame)[j])
    seen_as <- function(values) {
      as.matrix(if (is.null(bend)) unclass(values) else compress(values, bend$origin, bend$width))
    }
    far_rows(seen_as(rows$frame[[j]]), seen_as(fit$rows$frame[[j]])[counted, , drop = FALSE])
  })
  terms <- lapply(numbers, function(j) design$term_labels[in_network[in_network[, "variable"] == j, "term"]])
  # Of rows that are like the n training rows, one in n lies beyond them, by any distance.
  found <- which(lengths(far) > nrow(rows$frame) %/% sum(counted))
  if (length(found) > 0) found <- found[term_relevances(fit, terms[found], 0.5, 1L, 0.2) > least_relevance]
  if (length(found) > 0) {
    inputs <- valid_text(names(rows$frame)[numbers[found]]) # nolint: object_usage_linter.
    shown <- labels[sort(unique(unlist(far[found])))] # nolint: object_usage_linter.
    caution(c(
      "{.var {inputs}} lie{?s/} far outside the training values, in {length(shown)} row{?s} ({utils::head(shown, 5)}).",
      i = "There the prediction rests on the model's form and not on data, and its interval cannot foresee a change."
    ), "bayesmlp_extrapolation")
  }
}

# Both are matrices of the same columns. New values of a long-tailed input often pass its range, so the tail's length
# counts too.
far_rows <- function(new, seen) {
  unique(unlist(lapply(seq_len(ncol(new)), function(j) {
    ends <- c(min(seen[, j], Inf, na.rm = TRUE), max(seen[, j], -Inf, na.rm = TRUE))
    beyond <- function(margins) which(new[, j] < ends[1] - margins[1] | new[, j] > ends[2] + margins[2])
    if (length(beyond(rep(diff(ends) / 2, 2))) > 0) {
      beyond(pmax(diff(ends) / 2, 3 * abs(ends - stats::quantile(seen[, j], c(0.1, 0.9), na.rm = TRUE))))
    }
  })))
}
