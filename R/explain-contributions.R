#' Why each prediction is what it is
#'
#' Shares out each row's prediction among the model's terms, with a credible interval for each share. The shares are
#' Shapley values, of the interventional kind that SHAP made known. Each is how far the prediction moves, on average,
#' when a term goes from a training row's value to this row's, with the terms going in a random order. Two terms
#' therefore share their interaction equally. `vignette("methods")` gives the algorithm and its cost.
#'
#' A row's estimates add up to its prediction minus the `baseline`, which is the average prediction for the training
#' rows. For a continuous response the prediction is the mean, in the response's units. For counts, classes and censored
#' times it is on the link scale. With `hidden = 0`, the shares are those of `predict.lm(type = "terms")`.
#'
#' A factor, a spline or a column with missing values counts as one term. So does the offset, and so does each intercept
#' or slope by group. The share of a missing value is averaged over its imputations. If a network has over 2000 training
#' rows, a fixed sample of 2000 stands for them, so the baseline, the shares and their intervals refer to that sample.
#'
#' The shares describe the model, and are not causal effects. If terms carry the same information, the data cannot say
#' how it divides between them, and their intervals are wide.
#'
#' @param fit (bayesmlp) A fitted model.
#' @param newdata (data frame or matrix) The rows to explain; by default, the training rows.
#' @param level (number) The probability of the credible intervals.
#' @param type (string) For the flexible family: `"response"` to explain the mean, or `"link"` for its two outputs.
#' @inheritParams predict.bayesmlp
#' @inheritParams bayesmlp
#' @return A data frame with a row for each row and term: `row` (its position in `newdata`), `term`, the posterior mean
#'   `estimate`, and `lower` and `upper`, which are `NA` for a MAP fit. With several outputs, it also has `output`. The
#'   attribute `baseline` has a value for each output. Rows that cannot be predicted get `NA`.
#' @seealso [plot.bayesmlp_contributions()], [interactions()] and [relevance()].
#' @examples
#' fit <- bayesmlp(mpg ~ wt + hp + factor(am), mtcars, hidden = 10, seed = 1)
#' contributions(fit, mtcars["Fiat 128", ])
#' @export
contributions <- function(fit, newdata = NULL, level = 0.95, offset = NULL, new_levels = "error",
                          cores = parallelly::availableCores(), verbose = interactive(), type = NULL) {
  fit <- open_fit(fit)
  of_mean <- shares_mean(fit, type)
  run <- run_options(cores, verbose, quiet = !missing(verbose) && !verbose)
  probs <- (1 + c(-1, 1) * check_level(level)) / 2
  rows <- predicted_rows(fit, newdata, offset, new_levels)
  if (is.null(newdata) && nrow(rows$frame) != fit$design$source_rows) {
    tell(run, "{.var row} counts only the {nrow(rows$frame)} rows that were used. To number them as in your data, give
               it as {.arg newdata}.")
  }
  added <- from_terms(fit, "shares")
  terms <- c(fit$design$term_labels[common_terms(fit$design)], field_of(added, "terms"))
  outputs <- if (of_mean) fit$response$means else fit$response$outputs
  link <- if (of_mean) no_scaling(1) else fit$scaling$link
  shape <- c(nrow(rows$frame), length(terms), length(outputs))
  numbers <- prod(shape[2:3]) * (12 * shape[1] + 64 * draw_count(fit))
  check_memory(numbers, "The contributions", "Use fewer rows or terms")

  sources <- c(list(network_shares(fit, of_mean, if (of_mean) added, run$cores)), if (!of_mean) added)
  table <- array(NA_real_, c(shape, 3))
  blocks <- row_blocks(
    fit, rows, prod(shape[2:3]) * draw_count(fit) + length(fit$design$columns), !has_uncertainty(fit)
  )
  show <- progress_shower(run, "Explaining")
  for (b in seq_along(blocks)) {
    # A term with no columns has no share.
    table[blocks[[b]], , , ] <- 0
    for (source in Filter(function(source) length(source$terms) > 0, sources)) {
      shares <- source$at(slice_rows(rows, blocks[[b]]))
      table[blocks[[b]], match(source$terms, terms), , ] <- summarise_shares(fit, shares, link$scale, probs, run$cores)
    }
    show(b / length(blocks))
  }
  if (!has_uncertainty(fit)) table[, , , -1] <- NA
  baseline <- link$center + link$scale * Reduce(`+`, lapply(sources, `[[`, "baseline"))
  structure(
    long_shares(table, terms, outputs), class = c("bayesmlp_contributions", "data.frame"),
    baseline = stats::setNames(baseline, if (length(outputs) > 1) outputs),
    about = list(
      level = level, labels = attr(rows, "labels"), values = term_values(fit, rows, added),
      scale = if (of_mean) valid_text(outputs) else link_label(fit),
      totals = sweep(colSums(aperm(table[, , , 1, drop = FALSE], c(2, 1, 3, 4))), 2, baseline, `+`)
    )
  )
}

# The estimates, the lower ends and then the upper ends, each as rows x terms x outputs in their `units`.
summarise_shares <- function(fit, shares, units, probs, cores) {
  check_outputs(shares$estimate, shares$deviations)
  outputs <- length(units)
  size <- length(shares$estimate)
  margins <- numeric(2 * size)
  if (!is.null(shares$deviations)) {
    deviations <- array(shares$deviations, c(size / outputs, outputs, dim(shares$deviations)[3]))
    margins <- mixture_quantiles(telling_part(fit, deviations), 0, probs, cores)
  }
  (c(shares$estimate) + c(numeric(size), margins)) * rep(units, each = size / outputs)
}

# From rows x terms x outputs x 3, with the terms of one row and output together.
long_shares <- function(table, terms, outputs) {
  places <- expand.grid(term = seq_along(terms), output = seq_along(outputs), row = seq_len(nrow(table)))
  values <- matrix(aperm(table, c(2, 3, 1, 4)), ncol = 3, dimnames = list(NULL, c("estimate", "lower", "upper")))
  result <- data.frame(row = places$row, term = terms[places$term], values)
  if (length(outputs) > 1) result$output <- factor(outputs[places$output], outputs)
  result
}

# For each term that comes from one plain column of the data, a data frame of that column.
term_values <- function(fit, rows, added) {
  values <- lapply(term_sources(fit$design), function(names) rows$data[names])
  for (share in added) if (!is.null(share$values)) values[[share$terms]] <- share$values(rows)
  Filter(function(columns) ncol(columns) == 1 && NCOL(columns[[1]]) == 1, values)
}
