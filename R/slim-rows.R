# What a slim fit keeps in place of its training rows.

# No rows, but all their parts. The `data` have one made-up row, for terms that cannot be worked out on fewer than two.
no_rows <- function(fit) {
  rows <- slice_rows(fit$rows, 0)
  rows$data <- fit$rows$data[1, , drop = FALSE]
  rows$data[] <- lapply(fit$rows$data, middle_value, known_labels(fit))
  row.names(rows$data) <- NULL
  rows
}

middle_value <- function(values, labels) {
  if (is.matrix(values)) {
    middle <- values[1, , drop = FALSE]
    middle[] <- apply(values, 2, middle_value, labels)
    return(structure(middle, dimnames = list(NULL, colnames(values))))
  }
  known <- which(!is.na(values))
  middle <- unname(values[known[order(values[known])][max(1, ceiling(length(known) / 2))]])
  # Text that is only a source of terms, as in nchar(name), could name a row.
  if (is.character(middle) && !is.na(middle) && !middle %in% labels) "" else middle
}

# Those that the model has in any case.
known_labels <- function(fit) {
  c(unlist(fit$design$levels), unlist(fit$design$group_levels), fit$response$classes, use.names = FALSE)
}

# What predictions are checked against, and new labels are spelt by.
training_limits <- function(fit) {
  text <- Filter(is_text, training_variables(fit))
  labels <- known_labels(fit)
  inputs <- input_limits(fit)
  list(
    count = nobs.bayesmlp(fit), follow_up = follow_up(fit), sigma = if (has_noise_scale(fit)) sigma(fit),
    log_rates = if (has_link(fit, "log")) largest_log_rates(fit),
    inputs = inputs[input_matters(fit, inputs)], verdict = method_definition(fit$method)$verdict(fit),
    labels = lapply(text, function(values) intersect(as.character(values), labels))
  )
}

# A user's function, such as one that centres by mean(d$x), goes with the fit, and so does all that it reads.
warn_of_held_rows <- function(fit) {
  is_long <- function(value, seen = list()) {
    if (is.function(value)) value <- environment(value)
    if (is.environment(value)) {
      is_own <- identical(environmentName(value), "") && !any(vapply(seen, identical, NA, value))
      return(is_own && is_long(as.list(value, all.names = TRUE), c(seen, value)))
    }
    if (is.list(value)) any(vapply(value, is_long, NA, seen)) else NROW(value) >= nrow(fit$rows$frame)
  }
  if (is_long(environment(fit$design$terms))) {
    caution(c(
      "The formula needs an object that is as long as the training data, so the slim fit still holds it.",
      i = "If that is a column of the data, work the term out beforehand and fit again."
    ), "bayesmlp_held_rows")
  }
}

# The imputer with only its normal distributions. See with_normal_donors().
without_donors <- function(imputer) {
  strip <- function(blocks) lapply(blocks, `[`, c("columns", "moments", "center", "precision"))
  if (!is.null(imputer)) imputer$blocks <- strip(imputer$blocks)
  if (!is.null(imputer$grouped)) imputer$grouped$blocks <- strip(imputer$grouped$blocks)
  imputer
}
