# nolint start: object_name_linter.

# marginaleffects summarises posterior draws if get_predict() attaches them, a row for each estimate.
#' @exportS3Method marginaleffects::get_predict
get_predict.bayesmlp <- function(model, newdata = NULL, type = "response", ..., re.form = NULL, times = NULL) {
  model <- with_asked_terms(open_fit(model), re.form, list(re_formula = list(...)[["re_formula"]]))
  type <- check_choice(type %||% "response", c("response", "link", "survival", "restricted_mean"))
  newdata <- as.data.frame(newdata %||% get_data.bayesmlp(model))
  if (!is.null(model$imputer) && any(lacks_inputs(model, read_rows(model, newdata)))) {
    refuse(c(
      "marginaleffects cannot take rows with missing predictors: their imputations would change with the variable that
       it changes, and would be mistaken for its effect.",
      i = "Give it complete rows, or use {.fn predict} and {.code plot(type = \"effects\")}."
    ))
  }
  warn_of_complete_rows(model, newdata)
  outputs <- predicted_names(model, type)
  if (length(times) > 1) outputs <- if (length(outputs) == 1) as.character(times) else c(outer(times, outputs, paste))
  draws <- if (type == "survival" && is.null(times)) {
    survival_at_own_times(model, newdata)
  } else {
    t(matrix(predict(model, newdata, type, summary = !has_uncertainty(model), times = times), draw_count(model)))
  }
  estimates <- rowMeans(draws)
  result <- data.frame(rowid = newdata[["rowid"]] %||% seq_len(nrow(newdata)), estimate = unname(estimates))
  if (length(outputs) > 1) result$group <- factor(rep(outputs, each = nrow(newdata)), outputs)
  structure(result, posterior_draws = if (has_uncertainty(model)) draws)
}

# Only hypotheses() uses these four; for predictions, uncertainty comes from the draws.
#' @exportS3Method marginaleffects::get_vcov
get_vcov.bayesmlp <- function(model, vcov = NULL, ...) {
  model <- open_fit(model)
  if (!is.null(vcov) && !is.logical(vcov)) {
    caution("{.arg vcov} is not used: a bayesmlp fit's intervals are its posterior's.", "bayesmlp_ignored_argument")
  }
  if (has_uncertainty(model) && has_identified_weights(model)) vcov.bayesmlp(model)
}

#' @exportS3Method marginaleffects::get_coef
get_coef.bayesmlp <- function(model, ...) {
  model <- open_fit(model)
  if (has_identified_weights(model)) central_weights(model) else coef(model)
}

#' @exportS3Method marginaleffects::set_coef
set_coef.bayesmlp <- function(model, coefs, ...) {
  model <- open_fit(model)
  result <- result_of(model)
  change <- unname(coefs - get_coef.bayesmlp(model))
  if (has_identified_weights(model)) {
    map <- coefficient_map(model)$map
    moves <- rowSums(map != 0) > 0
    change <- c(qr.solve(map[moves, , drop = FALSE], change[moves], tol = 1e-14))
  }
  result$parameters[seq_along(change), ] <- input_parameters(model) + change
  new_fit(model, result, model$time)
}

#' @exportS3Method insight::get_parameters
get_parameters.bayesmlp <- function(x, ...) {
  weights <- central_weights(open_fit(x))
  data.frame(Parameter = names(weights), Estimate = unname(weights))
}

#' @exportS3Method insight::get_data
get_data.bayesmlp <- function(x, effects = "all", ...) {
  x <- open_fit(x)
  incomplete <- lacks_inputs(x, x$rows)
  data <- training_variables(x)[!incomplete | all(incomplete), , drop = FALSE]
  grouping <- names(data) %in% unlist(lapply(x$design$bars, all.vars))
  switch(effects,
    random = data[grouping], fixed = data[!grouping | names(data) %in% all.vars(x$design$terms)], data
  )
}

#' @exportS3Method insight::find_weights
find_weights.bayesmlp <- function(x, ...) {
  weights <- open_fit(x)$design$row_expressions$weights
  if (!is.null(weights)) all.vars(weights)
}

# nolint end

# rows x draws. Without `times`, each row has its own, as marginaleffects has it for a Cox model.
survival_at_own_times <- function(fit, newdata) {
  time <- if (is_survival(fit)) time_argument(fit)
  if (is.null(time) || !all(all.vars(time) %in% names(newdata))) {
    refuse("{.code type = \"survival\"} needs {.arg times}.")
  }
  rows <- read_rows(fit, newdata)
  rows$times <- check_times(eval(time, like_training(newdata[all.vars(time)], fit), environment(fit$design$terms)))
  warn_of_follow_up(fit, rows$times)
  over_blocks(fit, rows, function(mixture, block) {
    matrix(family_definition(fit$family)$survival(mixture, block$times), length(block$times))
  }, parallelly::availableCores(), joint = TRUE)
}

# By default marginaleffects numbers the rows of get_data(), and repeats them as it needs. It calls get_predict()
# several times and muffles its warnings, so this one waits until the user's own call ends.
warn_of_complete_rows <- function(fit, newdata) {
  incomplete <- lacks_inputs(fit, fit$rows)
  callers <- Filter(function(frame) environmentName(topenv(frame)) == "marginaleffects", sys.frames())
  all_complete <- length(unique(newdata[["rowid"]] %||% seq_len(nrow(newdata)))) == sum(!incomplete)
  if (any(incomplete) && all_complete && length(callers) > 0 && !isTRUE(marginaleffects_call$warns)) {
    marginaleffects_call$warns <- TRUE
    withr::defer(envir = callers[[1]], {
      marginaleffects_call$warns <- FALSE
      caution(c(
        "marginaleffects used only the {sum(!incomplete)} complete rows of the {length(incomplete)} that were fitted.",
        i = "{.code plot(fit, type = \"effects\")} averages over them all."
      ), "bayesmlp_complete_rows")
    })
  }
}

marginaleffects_call <- new.env()

lacks_inputs <- function(fit, rows) {
  if (any(has_missing(rows))) lacks_value(design_matrix(fit$design, rows$frame)) else logical(nrow(rows$frame))
}

# marginaleffects gives the same warning for a survey's regression.
warn_of_unweighted_average <- function(model, wts = FALSE, by = FALSE, calling_function = NULL, ...) {
  # hypotheses() averages nothing, and passes on a `wts` that does not exist.
  averages <- !identical(calling_function, "hypotheses") && !isFALSE(by)
  if (averages && !is_requested(wts) && !is_constant(open_fit(model)$rows$weights)) {
    caution(c(
      "The fit has weights, but marginaleffects averages over its rows without them.",
      i = "Give {.arg wts}, as {.code wts = TRUE} or the name of their column, to average as {.fn summary} does."
    ), "bayesmlp_unweighted_average")
  }
  model
}

# The generic is not exported, so NAMESPACE cannot name it.
register_marginaleffects <- function(...) {
  home <- asNamespace("marginaleffects")
  if (exists("sanitize_model_specific", home)) {
    registerS3method("sanitize_model_specific", "bayesmlp", warn_of_unweighted_average, home)
  }
}
