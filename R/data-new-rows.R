# Reads further rows exactly as the training rows were read.

# Returns rows like `fit$rows`, one for each row of `newdata`, with their missing values. With
# `response`, they include what was observed. To average over them, a factor's `unseen` labels are set aside.
read_rows <- function(fit, newdata, offset = NULL, y = NULL, response = FALSE, weights = NULL, new_levels = "error") {
  average <- check_choice(new_levels, c("error", "average")) == "average"
  if (is.null(newdata)) {
    if (!is.null(offset) || !is.null(y)) refuse("{.arg y} and {.arg offset} need {.arg newdata}.")
    if (is_slim(fit)) refuse_slim("Leaving out `newdata`")
    return(fit$rows)
  }
  design <- fit$design
  if (!is.null(offset) && !"offset" %in% design$arguments) {
    refuse(c(
      "The model was fitted without the {.arg offset} argument, so new rows cannot have it.",
      i = "An {.fn offset} in the formula is worked out from the columns of {.arg newdata}; change those."
    ))
  }
  newdata <- without_empty_variables(as_new_frame(newdata, design), fit)
  for (name in unneeded_variables(design)) {
    value <- fit$rows$data[name]
    newdata[name] <- value[rep(which.min(lacks_value(value[[1]])), nrow(newdata)), , drop = FALSE]
  }
  terms <- stats::delete.response(design$terms)
  data <- conform_variables(newdata, fit, all.vars(attr(terms, "variables")))
  frame <- new_model_frame(terms, data, fit$rows$data)
  labels <- row.names(frame)
  Map(check_finite, frame, names(frame), list(labels))
  warn_of_undefined_terms(data, frame, terms)

  predictors <- list(frame = predictor_columns(frame, terms))
  check_monotone_levels(design, predictors$frame)
  if (average) predictors <- set_aside_levels(predictors$frame, design$levels)
  rows <- list(frame = code_factors(predictors$frame, design$levels), data = data, weights = rep(1, nrow(frame)))
  rows$unseen <- predictors$unseen
  rows <- through_terms(fit, "read", rows, list(data = newdata, frame = frame, offset = offset))
  if (response) rows$observed <- read_observed(fit, newdata, y, labels, weights)
  rows
}

# A variable that no training row had is of no known class, and its values can say nothing.
without_empty_variables <- function(newdata, fit) {
  if (isTRUE(fit$design$keeps_missing)) {
    empty <- names(Filter(function(value) is.null(dim(value)) && all(is.na(value)), fit$rows$data))
    for (name in intersect(empty, names(newdata))) newdata[[name]] <- rep(NA, nrow(newdata))
  }
  newdata
}

# Bases such as ns() and poly(x, z) fail on no rows, on one row or on missing rows alone, so such a
# frame is built with two rows of training values added.
new_model_frame <- function(terms, data, training) {
  if (ncol(data) == 0 || sum(stats::complete.cases(data)) > 1) {
    return(stats::model.frame(terms, data, na.action = stats::na.pass))
  }
  example <- training[c(1, 1), names(data), drop = FALSE]
  for (name in names(Filter(anyNA, example))) {
    example[name] <- training[rep(which.min(lacks_value(training[[name]])), 2), name, drop = FALSE]
  }
  # A slim fit may have no real text of its own.
  for (name in names(Filter(function(value) is_text(value) && !all(is.na(value)), data))) {
    example[[name]] <- stats::na.omit(data[[name]])[1]
  }
  padded <- rbind(data, example, make.row.names = FALSE)
  frame <- stats::model.frame(terms, padded, na.action = stats::na.pass)
  frame <- frame[seq_len(nrow(data)), , drop = FALSE]
  row.names(frame) <- row.names(data)
  frame
}

as_new_frame <- function(newdata, design) {
  if (length(dim(newdata)) == 1) dim(newdata) <- NULL
  if (is.list(newdata)) newdata <- as.data.frame(newdata, optional = TRUE)
  if (design$interface == "formula" && !is.data.frame(newdata) && is.null(colnames(newdata))) {
    refuse("{.arg newdata} must be a data frame.")
  }
  frame <- as_predictor_frame(newdata, "newdata")
  expected <- setdiff(names(design$prototypes), all.vars(design$terms[[2]]))
  by_position <- design$interface != "formula" &&
    (is.null(colnames(newdata)) || design$interface == "unnamed" && !all(expected %in% names(frame)))
  if (by_position) {
    if (ncol(frame) != length(expected)) {
      refuse("{.arg newdata} has {ncol(frame)} column{?s}, but {.arg x} had {length(expected)}.")
    }
    names(frame) <- expected
  }
  used <- c(names(design$prototypes), unlist(lapply(design$row_expressions, all.vars)))
  ids <- c(id_variables(term_variables(design$terms)), latent_variables(design))
  named_columns(with_part_columns(frame, design), used, ids)
}

# The "offset" or "weights" of new rows: as `given`, or else from the columns that gave them before.
row_argument <- function(fit, name, newdata, given) {
  design <- fit$design
  expression <- design$row_expressions[[name]]
  if (is.null(given) && !is.null(expression)) {
    require_columns(newdata, all.vars(expression))
    given <- eval(expression, like_training(newdata[all.vars(expression)], fit), environment(design$terms))
  }
  if (is.null(given) && name %in% design$arguments) {
    refuse("The model was fitted with {.arg {name}}, so give {.arg {name}} for the new rows too.")
  }
  given <- plain_variable(given, name)
  check_extras(stats::setNames(list(given), name), nrow(newdata))
  given
}

require_columns <- function(newdata, needed) {
  absent <- setdiff(needed, names(newdata))
  if (length(absent) > 0) {
    refuse(c("{.arg newdata} lacks the column{?s} {.var {absent}}.", i = table_advice(newdata)))
  }
}

read_observed <- function(fit, newdata, y, labels, weights) {
  design <- fit$design
  if (is.null(y)) {
    if (design$interface != "formula") refuse("Give {.arg y}, the response for {.arg newdata}.")
    expression <- attr(design$terms, "predvars")[[2]]
    absent <- setdiff(intersect(all.vars(expression), names(design$prototypes)), names(newdata))
    if (length(absent) > 0) refuse("{.arg newdata} lacks the response {.var {absent}}.")
    data <- like_training(newdata[names(newdata) %in% all.vars(expression)], fit)
    censored <- !is.null(fit$response$censoring)
    y <- if (censored) new_surv(expression, data, fit) else eval(expression, data, environment(design$terms))
  }
  if (is_text(y) && !is.null(fit$response$classes)) y <- respelt(y, fit$response$classes)
  if (is_surv(y)) y <- in_time_units(y, fit$response$time_units)
  if (NROW(y) != length(labels)) {
    refuse("{.arg newdata} has {length(labels)} row{?s}, but {.arg y} has {NROW(y)}.")
  }
  y <- as_response(y, fit$response$name, labels)
  if (isTRUE(fit$response$proportions) && !is.matrix(y)) {
    if (is.null(weights %||% design$row_expressions$weights)) {
      refuse("The model's trials were given as {.arg weights}, so give {.arg y} as {.code cbind(successes, failures)}.")
    }
    y <- outcome_counts(y, row_argument(fit, "weights", newdata, weights), fit$response$name, labels)
  }
  family_definition(fit$family)$encode(y, fit$response, labels)
}

# Some of the rows. `observed` and `offset` may be absent. It is slow to keep many copies of a row `named`.
slice_rows <- function(rows, index, named = TRUE) {
  slice <- function(value) {
    if (!named && is.data.frame(value)) {
      return(vctrs::vec_slice(`row.names<-`(value, NULL), index))
    }
    if (is.null(dim(value))) value[index] else value[index, , drop = FALSE]
  }
  lapply(rows, function(part) {
    if (rlang::is_bare_list(part)) lapply(part, slice) else slice(part)
  })
}

# Whether each row has all that the fit needs of it.
is_usable <- function(fit, rows) {
  parts <- c(rows[c(if (is.null(fit$imputer)) "frame", "offset", latent_parts)], rows$observed)
  parts <- Filter(function(part) length(part) > 0, parts)
  Reduce(`&`, lapply(parts, stats::complete.cases), rep(TRUE, nrow(rows$frame)))
}
