#' Follow a small change of the data
#'
#' Gives the MAP or Laplace fit for a few rows more or fewer, much faster than fitting afresh.
#'
#' It updates the inverse Hessian for the rows that come and go, then takes quasi-Newton steps from the
#' old weights, mode by mode. The standardisation, the
#' decay, the prior's scales and the family's own parameters stay as they were, except that a MAP
#' fit's [sigma()] follows its new residuals.
#'
#' You are warned if the change is too large for this: more than a fifth of the rows, or too far for
#' the updated inverse to lead to the minimum. The result is then still a minimum for the new rows,
#' but a fresh fit could choose better settings.
#'
#' @param add (data frame or matrix) Rows to add, with their response.
#' @param drop (integer vector) Rows to take out, by their number in the data as it was given, with
#'   added rows numbered on from its end. The result numbers its rows as `rbind(data[-drop, ], add)`
#'   would.
#' @param weights (numeric vector) Frequencies for the added rows, if the model was given weights
#'   that are not made from columns of the data.
#' @param y,offset (vector or matrix) The added rows' response and offset, where `add` does not
#'   hold them.
#' @inheritParams prune_weights
#' @return A fit of the same kind, to the new rows. [update()] goes back to the original data.
#' @examples
#' fit <- bayesmlp(dist ~ speed, cars[1:47, ], hidden = 3, method = "laplace", seed = 1)
#' retrain(fit, add = cars[48:50, ], drop = 1)
#' @export
retrain <- function(fit, add = NULL, drop = NULL, y = NULL, offset = NULL, weights = NULL,
                    cores = parallelly::availableCores(), verbose = interactive()) {
  started <- proc.time()
  fit <- open_fit(fit)
  require_method(fit, c("map", "laplace"), "Retraining")
  refuse_adjusted(fit, "Retraining")
  if (!is.null(drop) && (!is_whole(drop, 1) || any(drop > fit$design$source_rows))) {
    refuse("{.arg drop} must be row numbers from 1 to {fit$design$source_rows}.")
  }
  # Any model of missing values is that of the rows that the fit was made with.
  fit <- with_imputer(fit, check_cores(cores))
  added <- added_rows(fit, add, y, offset, weights)
  leaving <- fit$rows$index %in% drop
  dropped <- slice_rows(fit$rows, leaving)
  changes <- list(before = fit$rows, added = added, dropped = dropped)
  settings <- lapply(changes, function(rows) energy_problem(fit, rows))

  model <- with_rows(specification(fit), which(!leaving), added, unique(drop))
  run <- run_options(cores, verbose)
  # A decay's penalty grows with the rows, so it is that of the new ones.
  tasks <- mode_tasks(draft_fit(model, result_of(fit)), "Retraining")
  results <- run_tasks("retraining", energy_problem(model), settings, tasks, run, "Retraining")
  share <- sum(added$weights, dropped$weights) / sum(changes$before$weights)
  if (share > 0.2 || !all(field_of(results, "followed"))) {
    caution(c(
      "This change, of {round(100 * share)}% of the rows, is too large for retraining from the old Hessian.",
      i = "The result is a minimum with the old scaling and penalty; consider fitting afresh."
    ), "bayesmlp_large_change")
  }
  earlier_rows <- c(which(!leaving), rep(NA, length(added$index)))
  moved_fit(fit, list(model = model, pruned = fit$pruned, earlier_rows = earlier_rows), results, run, started)
}

added_rows <- function(fit, add, y, offset, weights) {
  if (is.null(add)) {
    if (!is.null(c(y, offset, weights))) refuse("{.arg y}, {.arg offset} and {.arg weights} need {.arg add}.")
    return(slice_rows(fit$rows, 0))
  }
  rows <- read_rows(fit, add, offset, y, response = TRUE, weights)
  labels <- row.names(rows$frame)
  add <- as_new_frame(add, fit$design)
  weights <- if (!isTRUE(fit$response$proportions)) row_argument(fit, "weights", add, weights)
  others <- names(fit$rows$other_data)
  if (length(others) > 0 && is.null(y) && all(others %in% names(add))) {
    rows$other_data <- like_training(add[others], fit)
  }
  rows$weights <- as.numeric(weights %||% rows$weights)
  check_rows(!is_usable(fit, rows) | is.na(rows$weights), "add", "has a missing value", labels)
  check_rows(!is.finite(rows$weights) | rows$weights < 0, "weights", "must be finite and not negative", labels)
  if (is.null(rows$offset) != is.null(fit$rows$offset)) refuse("The model was fitted without an {.arg offset}.")
  rows$index <- fit$design$source_rows + seq_along(labels)
  if (imputes(fit)) rows$imputations <- likely_imputations(fit, rows, 1L)
  rows
}

# The specification with the `kept` rows and then the `added` ones.
with_rows <- function(model, kept, added, drop) {
  stack <- function(a, b) {
    if (rlang::is_bare_list(a)) {
      Map(stack, a, b[names(a)])
    } else if (is.data.frame(a)) {
      stack_frames(a, b)
    } else if (is.matrix(a)) {
      rbind(a, b)
    } else {
      c(a, b)
    }
  }
  # Rows that came with `y` lack the variables from which the response was made.
  if (is.null(added$other_data)) model$rows$other_data <- NULL
  model$rows <- stack(slice_rows(model$rows, kept), added)
  model$rows$other_data <- model$rows$other_data %||% response_as_data(model)
  if (!any(case_weights(model$rows) > 0)) refuse("No rows would be left.")
  model$rows$frame <- code_factors(model$rows$frame, model$design$levels)
  model$rows$index <- model$rows$index - findInterval(model$rows$index, sort(as.integer(drop)))
  model$design$source_rows <- model$design$source_rows + length(added$index) - length(drop)
  # The rows that were left out for missing values no longer have their old places.
  model["na.action"] <- list(NULL)
  model
}

# rbind() would lose the rows of a frame with no columns.
stack_frames <- function(a, b) {
  if (ncol(a) == 0) {
    return(data.frame(row.names = make.unique(c(row.names(a), row.names(b)))))
  }
  rbind(a, b[names(a)])
}
