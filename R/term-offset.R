# An offset: a known column for each output. The core's also holds the centre of a count's link, which the counts
# cannot lose.

offset_term <- function() {
  list(
    used = function(fit) !is.null(fit$rows$offset) || any(fit$scaling$offsets$center != 0),
    core = function(fit, rows, x) {
      outputs <- fit$network$outputs
      offset <- rows$offset %||% matrix(0, nrow(rows$frame), outputs)
      list(core_term("offset", NULL, outputs, x = standardise(offset, fit$scaling$offsets)))
    },
    read = function(fit, rows, new) {
      given <- list(stats::model.offset(new$frame), row_argument(fit, "offset", new$data, new$offset))
      rows$offset <- as_offset(Reduce(`+`, Filter(Negate(is.null), given)), fit, row.names(new$frame))
      rows
    },
    follow = changed_offsets,
    add = function(fit, link, rows, draws, inputs) if (is.null(rows$offset)) link else link + c(rows$offset),
    shares = function(fit) if (!is.null(fit$rows$offset)) list(offset_share(fit))
  )
}

# Only the parts that change are worked out again, since an offset may have been given as numbers.
changed_offsets <- function(fit, rows, before) {
  design <- fit$design
  calls <- c(as.list(attr(design$terms, "predvars"))[1 + attr(design$terms, "offset")], design$row_expressions$offset)
  data <- training_variables(list(rows = rows))
  for (call in Filter(function(call) any(all.vars(call) %in% names(before)), calls)) {
    value_in <- function(data) eval(call, data, environment(design$terms))
    change <- suppressWarnings(value_in(data)) - value_in(replace(data, names(before), before))
    # Such as log(exit - entry), once the entry is after the exit.
    undefined <- !is.finite(change)
    rows$unsure <- rows$unsure | rowSums(as.matrix(undefined)) > 0
    rows$offset <- rows$offset + as_offset(replace(change, undefined, 0), fit, row.names(rows$frame))
  }
  rows
}

# The difference from the training rows' average.
offset_share <- function(fit) {
  written <- term_variables(fit$design$terms)[attr(fit$design$terms, "offset")]
  alone <- length(written) == 1 && !"offset" %in% fit$design$arguments
  standard <- function(offset) sweep(offset, 2, fit$scaling$link$scale, "/")
  baseline <- weighted_moments(standard(fit$rows$offset), case_weights(fit$rows))$center
  list(
    terms = if (alone) valid_text(deparse1(written[[1]])) else "(offset)", baseline = baseline,
    at = function(rows) list(estimate = sweep(standard(rows$offset), 2, baseline))
  )
}
