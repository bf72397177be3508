# What a slim fit keeps in place of its training rows.

# No rows, but all their parts. The `data` have one made-up row, for terms that cannot be worked out on fewer than two.
no_rows <- function(fit) {
  rows <- slice_rows(fit$rows, 0)
  labels <- known_labels(fit)
  rows$data <- fit$rows$data[1, , drop = FALSE]
  rows$data[] <- lapply(fit$rows$data, middle_value, labels)
  row.names(rows$data) <- NULL
  # A factor that is only a source of terms, such as nchar(name), would keep every label.
  with_known <- function(part) if (is.factor(part)) factor(part, intersect(levels(part), labels)) else part
  rapply(rows, with_known, how = "replace")
}

middle_value <- function(values, labels) {
  if (is.matrix(values)) {
    middle <- values[1, , drop = FALSE]
    middle[] <- apply(values, 2, middle_value, labels)
    return(structure(middle, dimnames = list(NULL, colnames(values))))
  }
  known <- which(!is.na(values))
  middle <- unname(values[known[order(values[known])][max(1, ceiling(length(known) / 2))]])
  if (is_text(values) && !is.na(middle) && !middle %in% labels) middle <- if (is.factor(values)) middle[NA] else ""
  middle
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
    count = nobs.bayesmlp(fit), follow_up = follow_up(fit),
    log_rates = if (has_link(fit, "log")) largest_log_rates(fit),
    inputs = inputs[input_matters(fit, inputs)], verdict = method_definition(fit$method)$verdict(fit),
    labels = lapply(text, function(values) intersect(as.character(values), labels))
  )
}

# The imputer with only its normal distributions. See with_normal_donors().
without_donors <- function(imputer) {
  strip <- function(blocks) lapply(blocks, `[`, c("columns", "moments", "center", "precision"))
  if (!is.null(imputer)) imputer$blocks <- strip(imputer$blocks)
  if (!is.null(imputer$grouped)) imputer$grouped$blocks <- strip(imputer$grouped$blocks)
  imputer
}
