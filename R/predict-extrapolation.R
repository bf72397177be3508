# Says when a prediction lies where the data cannot speak.

# The `range` of a censored response, and whether any row is `open` at each end.
follow_up <- function(fit) {
  if (!is.null(fit$response$censoring)) {
    bounds <- fit$rows$observed$bounds[fit$rows$weights > 0, , drop = FALSE]
    list(range = range(bounds, finite = TRUE), open = colSums(is.infinite(bounds)) > 0)
  }
}

# `values` of the response have a row for each of the `labels`, unless they are the times that were asked for.
warn_of_follow_up <- function(fit, values, labels = NULL) {
  if (is.null(fit$response$censoring)) {
    return()
  }
  known <- from_training(fit, "follow_up", follow_up(fit))
  seen <- known$range
  values <- matrix(replace(values, !is.finite(values), seen[1]), NROW(values))
  late <- known$open[2] & values > seen[2]
  beyond <- rowSums(late | known$open[1] & values < seen[1]) > 0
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
  limits <- from_training(fit, "inputs", input_limits(fit, rows))
  far <- lapply(limits, function(limit) far_rows(seen_input(fit, rows, limit$variable), limit$ends))
  # Of rows that are like the n training rows, one in n lies beyond them, by any distance.
  found <- which(lengths(far) > nrow(rows$frame) %/% from_training(fit, "count", sum(case_weights(fit$rows) > 0)))
  if (!is_slim(fit)) found <- found[input_matters(fit, limits[found])]
  if (length(found) > 0) {
    inputs <- valid_text(names(rows$frame)[field_of(limits[found], "variable")]) # nolint: object_usage_linter.
    shown <- labels[sort(unique(unlist(far[found])))] # nolint: object_usage_linter.
    caution(c(
      "{.var {inputs}} lie{?s/} far outside the training values, in {length(shown)} row{?s} ({utils::head(shown, 5)}).",
      i = "There the prediction is an extrapolation, and its interval does not allow for a change of trend."
    ), "bayesmlp_extrapolation")
  }
}

# For each number that reaches the network: its place as a `variable`, its `terms`, and for each of its columns the
# `ends` beyond which a value is far. New values of a long-tailed input often pass its range, so the tail's length
# counts too. Given new `rows`, it leaves out what none of them comes near.
input_limits <- function(fit, rows = NULL) {
  design <- fit$design
  codes <- predictor_codes(design)
  in_network <- codes[design$term_labels[codes[, "term"]] %in% design$column_terms[is_input(design)], , drop = FALSE]
  numbers <- Filter(function(j) !is.factor(fit$rows$frame[[j]]), unique(in_network[, "variable"]))
  counted <- case_weights(fit$rows) > 0
  Filter(Negate(is.null), lapply(numbers, function(j) {
    seen <- seen_input(fit, fit$rows, j)[counted, , drop = FALSE]
    ends <- apply(seen, 2, function(values) c(min(values, Inf, na.rm = TRUE), max(values, -Inf, na.rm = TRUE)))
    margins <- rep((ends[2, ] - ends[1, ]) / 2, each = 2)
    if (is.null(rows) || length(far_rows(seen_input(fit, rows, j), ends + c(-1, 1) * margins)) > 0) {
      tails <- abs(ends - apply(seen, 2, stats::quantile, c(0.1, 0.9), na.rm = TRUE))
      list(
        variable = j, terms = design$term_labels[in_network[in_network[, "variable"] == j, "term"]],
        ends = ends + c(-1, 1) * pmax(margins, 3 * tails)
      )
    }
  }))
}

input_matters <- function(fit, limits) {
  if (length(limits) == 0) {
    return(logical())
  }
  term_relevances(fit, lapply(limits, `[[`, "terms"), numeric(), 1L, 0.2) > least_relevance
}

# A variable of the `rows`, as a matrix on the scale that the network sees.
seen_input <- function(fit, rows, variable) {
  bend <- variable_compression(fit, names(rows$frame)[variable])
  values <- rows$frame[[variable]]
  as.matrix(if (is.null(bend)) unclass(values) else compress(values, bend$origin, bend$width))
}

far_rows <- function(values, ends) {
  unique(unlist(lapply(seq_len(ncol(values)), function(j) which(values[, j] < ends[1, j] | values[, j] > ends[2, j]))))
}

# `means` has a row for each of the `labels`.
check_means <- function(fit, means, labels) {
  family_definition(fit$family)$check_means(fit, means, labels)
}

# For that check, where no means are predicted.
rough_means <- function(fit, rows, cores) {
  over_blocks(fit, rows, function(mixture, block) {
    average_components(component_means(mixture, family_definition(fit$family)))
  }, cores, joint = TRUE, thinned_draws(fit, 20))
}
