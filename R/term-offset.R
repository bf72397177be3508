# An offset: a known column for each output. The core's also holds the centre of a count's link, which the counts
# cannot lose.

offset_term <- function() {
  list(
    used = function(fit) !is.null(fit$rows$offset) || has_support(fit, "count"),
    core = function(fit, rows) {
      outputs <- fit$network$outputs
      x <- rows$offset %||% matrix(0, nrow(rows$frame), outputs)
      list(core_term("offset", NULL, outputs, x = standardise(x, fit$scaling$offsets)))
    },
    read = function(fit, rows, new) {
      given <- list(stats::model.offset(new$frame), row_argument(fit, "offset", new$data, new$offset))
      rows$offset <- as_offset(Reduce(`+`, Filter(Negate(is.null), given)), fit, row.names(new$frame))
      rows
    },
    add = function(fit, link, rows, draws, inputs) if (is.null(rows$offset)) link else link + c(rows$offset),
    shares = function(fit) if (!is.null(fit$rows$offset)) list(offset_share(fit))
  )
}

# An offset as rows x outputs. A vector applies to each output that is a mean.
as_offset <- function(offset, model, rows) {
  if (is.null(offset)) {
    return(NULL)
  }
  check_finite(offset, "offset", rows)
  if (has_link(model, "learned")) {
    refuse("The {model$family$name} family takes no offset: its link scale is learned, so an offset would have no
            units. Give the variable as a predictor.")
  }
  outputs <- model$response$outputs
  means <- length(outputs) - family_definition(model$family)$noise_outputs
  if (!NCOL(offset) %in% c(if (!has_link(model, "softmax")) 1, means)) {
    refuse("{.arg offset} must have {means} column{?s}, one for each of {.val {outputs[seq_len(means)]}}.")
  }
  padded <- matrix(0, NROW(offset), length(outputs))
  padded[, seq_len(means)] <- offset
  padded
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
