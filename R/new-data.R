# Reads further rows exactly as the training rows were read.

# Returns rows like `fit$rows`, one for each row of `newdata`, with their missing values. With
# `response`, they include what was observed. To average over them, a factor's `unseen` labels are set aside.
read_rows <- function(fit, newdata, offset = NULL, y = NULL, response = FALSE, weights = NULL, new_levels = "error") {
  average <- check_choice(new_levels, c("error", "average")) == "average"
  if (is.null(newdata)) {
    if (!is.null(offset) || !is.null(y)) refuse("{.arg y} and {.arg offset} need {.arg newdata}.")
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
  terms <- stats::delete.response(design$terms)
  data <- conform_variables(newdata, design, all.vars(attr(terms, "variables")))
  frame <- new_model_frame(terms, data, fit$rows$data)
  labels <- row.names(frame)
  Map(check_finite, frame, names(frame), list(labels))

  offsets <- Filter(Negate(is.null), list(
    stats::model.offset(frame), row_argument(design, "offset", newdata, offset)
  ))
  predictors <- list(frame = predictor_columns(frame, terms))
  if (average) predictors <- set_aside_levels(predictors$frame, design$levels)
  rows <- list(
    frame = code_factors(predictors$frame, design$levels), data = data,
    weights = rep(1, nrow(frame)),
    offset = as_offset(Reduce(`+`, offsets), fit$response, fit$family, labels)
  )
  rows$unseen <- predictors$unseen
  if (has_groups(fit)) rows$groups <- read_groups(fit, newdata)
  if (response) rows$observed <- read_observed(fit, newdata, y, labels, weights)
  rows
}

# Groups are matched by their labels, so the columns may be of any class.
read_groups <- function(fit, newdata) {
  design <- fit$design
  needed <- intersect(group_variables(design$groupings), names(design$prototypes))
  absent <- setdiff(needed, names(newdata))
  if (length(absent) > 0) {
    refuse(c(
      "{.arg newdata} lacks the column{?s} {.var {absent}}.", i = "To predict a new group, give it any unused label."
    ))
  }
  check_variable_names(names(newdata)[names(newdata) %in% needed])
  labels <- group_labels(design$groupings, newdata[needed], environment(design$terms))
  warn_of_twin_groups(labels, design$group_levels)
  if (isTRUE(design$keeps_gaps)) label_unknown_groups(labels, "new") else labels
}

# A variable that no training row had is of no known class, and its values can say nothing.
without_empty_variables <- function(newdata, fit) {
  if (isTRUE(fit$design$keeps_gaps)) {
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
  named_columns(frame, c(names(design$prototypes), unlist(lapply(design$row_expressions, all.vars))))
}

# The columns of `newdata` that hold the named variables, each in its training form.
conform_variables <- function(newdata, design, named) {
  needed <- intersect(named, names(design$prototypes))
  require_columns(newdata, needed)
  check_variable_names(names(newdata)[names(newdata) %in% needed])
  data <- newdata[needed]
  data[needed] <- Map(conform_variable, data, design$prototypes[needed], needed)
  data
}

variable_prototype <- function(value) {
  if (is.null(dim(value))) unname(value[0]) else value[0, , drop = FALSE]
}

variable_kind <- function(value) {
  if (is.factor(value) || is.character(value)) {
    "text or a factor"
  } else if (is.numeric(value) || is.logical(value) && is.matrix(value)) {
    if (NCOL(value) == 1) "numeric" else paste("a matrix of", ncol(value), "columns")
  } else {
    paste("of class", setdiff(class(value), "AsIs")[1])
  }
}

conform_variable <- function(value, prototype, name) {
  # A column of nothing but NA is read as logical.
  if (is.logical(value) && all(is.na(value)) && is.null(dim(prototype))) {
    return(prototype[rep(NA_integer_, length(value))])
  }
  if (variable_kind(value) != variable_kind(prototype)) {
    refuse(
      "{.var {name}} was {variable_kind(prototype)} in the training data, but is
       {variable_kind(value)} in {.arg newdata}. Convert it."
    )
  }
  has_units <- function(x) inherits(x, c("difftime", "units"))
  if (has_units(value) && has_units(prototype)) units(value) <- units(prototype)
  if (is.factor(prototype)) {
    # The codes matter to terms such as as.integer(grade).
    labels <- as.character(value)
    levels <- union(levels(prototype), labels[!is.na(labels)])
    value <- factor(labels, levels, ordered = is.ordered(prototype), exclude = NULL)
  }
  match_columns(value, colnames(prototype), name)
}

match_columns <- function(value, expected, name) {
  if (NCOL(value) == 1 || is.null(expected) || is.null(colnames(value)) || anyDuplicated(expected)) {
    return(value)
  }
  absent <- setdiff(expected, colnames(value))
  if (length(absent) > 0) refuse("{.var {name}} lacks the column{?s} {.var {absent}}.")
  value[, expected, drop = FALSE]
}

# The "offset" or "weights" of new rows: as `given`, or else from the columns that gave them before.
row_argument <- function(design, name, newdata, given) {
  expression <- design$row_expressions[[name]]
  if (is.null(given) && !is.null(expression)) {
    require_columns(newdata, all.vars(expression))
    given <- eval(expression, newdata, environment(design$terms))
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
  if (length(absent) > 0) refuse("{.arg newdata} lacks the column{?s} {.var {absent}}.")
}

read_observed <- function(fit, newdata, y, labels, weights) {
  design <- fit$design
  if (is.null(y)) {
    if (design$interface != "formula") refuse("Give {.arg y}, the response for {.arg newdata}.")
    expression <- attr(design$terms, "predvars")[[2]]
    absent <- setdiff(intersect(all.vars(expression), names(design$prototypes)), names(newdata))
    if (length(absent) > 0) refuse("{.arg newdata} lacks the response {.var {absent}}.")
    censored <- !is.null(fit$response$censoring)
    y <- if (censored) new_surv(expression, newdata, fit) else eval(expression, newdata, environment(design$terms))
  }
  if (NROW(y) != length(labels)) {
    refuse("{.arg newdata} has {length(labels)} row{?s}, but {.arg y} has {NROW(y)}.")
  }
  y <- as_response(y, fit$response$name, labels)
  if (isTRUE(fit$response$proportions) && !is.matrix(y)) {
    if (is.null(weights %||% design$row_expressions$weights)) {
      refuse("The model's trials were given as {.arg weights}, so give {.arg y} as {.code cbind(successes, failures)}.")
    }
    y <- outcome_counts(y, row_argument(design, "weights", newdata, weights), fit$response$name, labels)
  }
  family_definition(fit$family)$encode(y, fit$response, labels)
}

# Some of the rows. `observed` and `offset` may be absent.
slice_rows <- function(rows, index) {
  slice <- function(value) {
    if (is.null(dim(value))) value[index] else value[index, , drop = FALSE]
  }
  lapply(rows, function(part) {
    if (rlang::is_bare_list(part)) lapply(part, slice) else slice(part)
  })
}

# Whether each row has all that the fit needs of it.
is_usable <- function(fit, rows) {
  parts <- c(rows[c(if (is.null(fit$gaps)) "frame", "offset", "groups")], rows$observed)
  parts <- Filter(function(part) length(part) > 0, parts)
  Reduce(`&`, lapply(parts, stats::complete.cases), rep(TRUE, nrow(rows$frame)))
}
