# Reads a response for its family, and gives it back in the form in which it came.

# The `family`, the `response` as it describes it, its values `y`, and the training `rows` with what they `observed`.
read_response <- function(training, family, sampled_network, run) {
  rows <- training$rows
  labels <- row.names(rows$frame)
  name <- training$design$response_name
  y <- as_response(training$y, name, labels)
  if (is_text(y)) {
    declared <- !is.null(family) && has_classes(list(family = as_family(family)))
    check_response_labels(y, name, rows, declared || rlang::is_call(training$design$terms[[2]], label_makers), run)
  }
  if (is_surv(y)) warn_of_negative_times(y, name, labels)
  family <- as_family(family %||% infer_family(y, name, rows, training$design, sampled_network))
  definition <- family_definition(family)
  check_takes_censoring(y, name, family)
  rows <- with_survey_scale(rows, training)
  proportions <- definition$support == "trials" && weights_are_trials(training, y)
  if (proportions) {
    y <- outcome_counts(y, rows$weights, name, labels)
    rows$weights[] <- 1
  }
  warn_of_weights(rows$weights)
  if (definition$link %in% c("identity", "learned") && !is_surv(y)) tell_of_large_weights(rows$weights, y, run)
  response <- c(list(name = name), definition$describe(y, name), if (proportions) list(proportions = TRUE))
  rows$observed <- definition$encode(y, response, labels)
  list(family = family, response = response, y = y, rows = with_survey_scale(with_joined_periods(rows), training))
}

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

# For a family that takes one column, and may have `further` outputs.
describe_column <- function(y, name, further = NULL) {
  if (is.matrix(y) && !is_surv(y)) refuse("This family needs a response of one column, unlike {.var {name}}.")
  list(outputs = make.unique(c(name, further)), means = name, named = FALSE)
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

# A list with a vector, or a matrix of named outputs, for each component.
split_components <- function(values, response) {
  lapply(asplit(values, 3), function(one) {
    if (ncol(one) == 1) c(one) else array(one, dim(one), list(NULL, response$means))
  })
}

response_as_data <- function(fit) {
  data <- fit$rows$data[0]
  data[[fit$response$name]] <- given_response(fit)
  data
}

given_response <- function(fit) {
  if (isTRUE(fit$response$proportions)) c(fit$rows$observed$targets) else observed_response(fit, fit$rows)
}

# Targets `y` for a network by itself, which may be fractions.
check_targets <- function(y, model) {
  if (has_classes(model)) check_rows(y < 0 | y > 1, "y", "must lie between 0 and 1")
  if (has_link(model, "softmax")) check_rows(abs(rowSums(y) - 1) > 1e-8, "y", "must have rows that sum to one")
  if (has_support(model, "positive")) check_amounts(y, "y", NULL)
  if (has_support(model, c("count", "non_negative"))) check_rows(y < 0, "y", "must not be negative")
  if (is_overdispersed(model)) check_counts(y, list(name = "y"), NULL)
  y
}

# A factor's indicators, for a family that takes classes so.
class_targets <- function(y, model) {
  if (!is.factor(y) || !has_support(model, c("trials", "nominal"))) {
    return(y)
  }
  outer(as.integer(y), setdiff(seq_len(nlevels(y)), if (has_support(model, "trials")) 1), "==")
}
