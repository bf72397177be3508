# Pieces that the families share for reading a response and giving it back.

# A plain vector, a factor, or a matrix of several columns.
as_response <- function(y, name, rows) {
  y <- if (is.data.frame(y)) as.matrix(plain_variables(y)) else plain_variable(y, name)
  if (is_surv(y)) {
    check_finite(unclass(y), name, rows)
    return(check_censoring(y, name))
  }
  # Such as Surv2(), whose columns are not so many responses.
  if (NCOL(y) > 1 && is.object(y) && !inherits(y, c("AsIs", "ts", "zoo", "table", "matrix"))) {
    refuse(c(
      "The response {.var {name}} is of class {class(y)[1]}, which is not supported.",
      i = "Give censored times as {.code survival::Surv(time, status)}, and several responses as {.fn cbind}."
    ))
  }
  if (!is.numeric(y) && !is_categorical(y)) {
    refuse("The response {.var {name}} is of class {class(y)[1]}. Convert it to numbers or labels.")
  }
  check_finite(y, name, rows)
  if (is.factor(y)) {
    return(y)
  }
  if (NCOL(y) == 1) as.vector(y) else array(as.vector(y), dim(y), list(NULL, colnames(y)))
}

describe_columns <- function(y, name) {
  labels <- if (is.matrix(y)) colnames(y) %||% character(ncol(y)) else name
  outputs <- make.unique(ifelse(labels == "", paste0("y", seq_along(labels)), labels))
  list(outputs = outputs, means = outputs, named = identical(labels, outputs))
}

# The response as a numeric matrix with the training columns.
numeric_targets <- function(y, response, family) {
  if (is_surv(y)) refuse("{.var {response$name}} is censored, which the {family} family cannot score.")
  if (!is.numeric(y) && !is.logical(y)) {
    refuse("The {family} family needs a numeric response, but {.var {response$name}} holds labels.")
  }
  if (NCOL(y) != length(response$means)) {
    refuse("{.var {response$name}} must have {length(response$means)} column{?s}, not {NCOL(y)}.")
  }
  if (response$named) y <- match_columns(y, response$means, response$name)
  matrix(as.numeric(y), NROW(y), NCOL(y))
}

check_counts <- function(y, response, rows) {
  check_rows(y < 0 | y != round(y), response$name, "must hold whole counts, 0 or more", rows)
}

# `classes` have rows; `levels` also include those of a factor that have none.
describe_classes <- function(y, name) {
  if (is.matrix(y)) refuse("The response {.var {name}} must be a single column of labels.")
  classes <- used_levels(y)
  if (length(classes) < 2) {
    refuse("The response {.var {name}} has only one class, {.val {classes}}; it needs two or more.")
  }
  list(
    classes = classes, levels = levels(y) %||% classes, ordered = is.ordered(y),
    type = if (is.factor(y) || is.character(y)) "factor" else typeof(y)
  )
}

# For outputs and columns, which cannot be named NA.
class_names <- function(classes) {
  make.unique(ifelse(is.na(classes), "NA", classes))
}

class_numbers <- function(y, response, rows) {
  if (response$type != "factor" && (is.logical(y) || is.numeric(y))) {
    if (all(y %in% c(0, 1, NA))) storage.mode(y) <- response$type
  }
  numbers <- match(as.character(y), response$classes)
  check_rows(
    is.na(numbers) & !is.na(y), response$name, "has a class that the training rows did not", rows
  )
  numbers
}

class_labels <- function(numbers, response) {
  codes <- match(response$classes, response$levels)[numbers]
  structure(codes, levels = response$levels, class = c(if (response$ordered) "ordered", "factor"))
}

# Classes in the type in which the response came.
class_values <- function(numbers, response) {
  if (response$type == "factor") {
    return(class_labels(numbers, response))
  }
  as.vector(response$classes[numbers], response$type)
}

# The rows' response in the form in which it came, as simulate() gives it.
observed_response <- function(fit, rows) {
  response <- fit$response
  means <- rows$observed$targets
  trials <- rows$observed$trials
  if (!is.null(trials)) {
    return(count_matrix(round(c(means) * trials), trials, response))
  }
  if (!is.null(response$censoring)) {
    return(as_surv(rows$observed, response$censoring))
  }
  if (is.null(response$classes)) {
    return(split_components(array(means, c(dim(means), 1)), response)[[1]])
  }
  class_values(if (ncol(means) == 1) 1 + c(means) else max.col(means, "first"), response)
}

count_matrix <- function(successes, trials, response) {
  matrix(c(successes, trials - successes), ncol = 2, dimnames = list(NULL, rev(response$classes)))
}

# Two classes share one output, the second's probability.
is_binary <- function(response) {
  length(response$means) < length(response$classes)
}
