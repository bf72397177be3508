# A term such as I(x - mean(x)) is worked out from all the rows at hand. A row's prediction must not be, so the term
# keeps what the training rows gave it, or is refused.

# The `call`, with its summaries of the `data`, such as mean(x), replaced by their values, and with any scale() or basis
# within it set by them.
with_training_summaries <- function(call, data, home) {
  if (!is.call(call) || !any(vapply(as.list(call), is.call, NA))) {
    return(call)
  }
  keep <- function(part) {
    # A term may count its rows in order to give each a value.
    counts <- rlang::is_call(part, c("length", "NROW", "nrow", "dim"))
    value <- if (!counts && any(free_variables(part) %in% names(data))) trial_value(part, data, home)
    if (is.atomic(value) && length(value) > 0 && NROW(value) != nrow(data)) {
      return(value)
    }
    predicting <- if (is.matrix(value)) stats::makepredictcall(value, part) %||% part else part
    if (!identical(predicting, part)) with_training_summaries(predicting, data, home)
  }
  kept <- replace_calls(call, function(part) if (!identical(part, call)) keep(part))
  # A function may evaluate its arguments in a way of its own.
  same <- identical(kept, call) || same_values(trial_value(kept, data, home), trial_value(call, data, home))
  if (same) kept else call
}

# Any other dependence shows when a few training rows are worked out by themselves. `frame` has the values from all of
# `data`.
check_row_independence <- function(design, frame, data) {
  home <- environment(design$terms)
  index <- frame[["(index)"]]
  calls <- as.list(attr(design$terms, "predvars"))[-1]
  values <- as.list(frame)[seq_along(calls)]
  for (part in unique(Filter(is.call, c(latent_calls(design), design$row_expressions$offset)))) {
    calls <- c(calls, part)
    values <- c(values, rlang::set_names(slice_rows(list(eval(part, data, home)), index), deparse1(part)))
  }
  samples <- lapply(c(2, 3, 7, 200), function(count) unique(ceiling(length(index) * golden_sequence(count))))
  depends <- function(i) {
    columns <- data[intersect(all.vars(calls[[i]]), names(data))]
    any(vapply(samples, function(rows) {
      # It is NULL if it fails, as relevel() does on rows that lack the level.
      alone <- trial_value(calls[[i]], columns[index[rows], , drop = FALSE], home)
      !is.null(alone) && !same_values(alone, slice_rows(values[i], rows)[[1]])
    }, NA))
  }
  # new_surv() sees to a censored response.
  computed <- vapply(calls, is.call, NA) & !vapply(values, inherits, NA, c("Surv", "Surv2"))
  dependent <- names(values)[Filter(depends, which(computed))]
  if (length(dependent) > 0) {
    refuse(c(
      "{.code {dependent}} {?is/are} worked out from all the rows at hand, so a row's prediction would
       depend on the other rows of {.arg newdata}.",
      i = "Make it a column of the data first. Terms such as {.fn scale}, {.fn poly} and {.code I(x - mean(x))} remember
           the training rows."
    ))
  }
}

same_values <- function(a, b) {
  plain <- function(value) if (is_categorical(value)) as.character(value) else as.numeric(value)
  isTRUE(all.equal(plain(a), plain(b), tolerance = 1e-6))
}
