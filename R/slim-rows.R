# What a slim fit keeps in place of its training rows.

# The `design` and the `rows`, less all that tells of single rows. No rows are left, but all their parts are. The `data`
# have one made-up row, for terms that cannot be worked out on fewer than two.
without_rows <- function(fit) {
  data <- without_source_labels(training_variables(fit), fit)
  design <- fit$design
  design$prototypes[names(data)] <- lapply(data, function(value) {
    `attr<-`(variable_prototype(value), "labels", NULL)
  })
  rows <- slice_rows(fit$rows, 0)
  for (part in c("data", "other_data")) {
    rows[[part]] <- `row.names<-`(fit$rows[[part]][1, , drop = FALSE], NULL)
    rows[[part]][] <- lapply(data[names(rows[[part]])], middle_value, known_labels(fit))
  }
  # new_surv() must see whether a status of 2 occurs.
  is_status <- function(value) is.numeric(value) && !is_surv(value) && all(value %in% 1:2)
  statuses <- names(Filter(is_status, fit$rows$other_data))
  rows$other_data[statuses] <- lapply(data[statuses], max)
  list(design = design, rows = rows)
}

# A factor that is only a source of terms, as in substr(name, 1, 1), may name the rows. The levels that the model has no
# use for become one blank, unless a term needs more of it than each row's label, as as.integer(grade) does.
without_source_labels <- function(data, fit) {
  known <- known_labels(fit)
  for (name in names(Filter(function(value) is.factor(value) && !all(levels(value) %in% known), data))) {
    kept <- intersect(levels(data[[name]]), known)
    others <- setdiff(used_levels(data[[name]]), kept)
    if (keeps_terms(data, name, list(c(kept, others), c(kept, rev(others))), fit$design)) {
      data[[name]] <- relabelled(data[[name]], function(labels) replace(labels, !labels %in% kept, ""))
    }
  }
  data
}

middle_value <- function(values, labels) {
  if (is.matrix(values)) {
    middle <- values[1, , drop = FALSE]
    middle[] <- apply(values, 2, middle_value, labels)
    return(structure(middle, dimnames = list(NULL, colnames(values))))
  }
  known <- which(!is.na(values))
  middle <- unname(values[known[order(values[known])][max(1, ceiling(length(known) / 2))]])
  attr(middle, "labels") <- NULL
  # Among many values, even one that recurs may be a single person's, on each of that person's rows.
  is_own <- sum(values[known] == middle) == 1 || length(unique(values[known])) > few_labels
  if (is_own && is.double(middle)) middle[] <- mean(values[known])
  if (is_own && is.integer(middle)) middle[] <- as.integer(round(mean(values[known])))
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
    count = nobs.bayesmlp(fit), follow_up = follow_up(fit),
    sigma = noise_scales(fit),
    log_rates = largest_log_rates(fit),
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
