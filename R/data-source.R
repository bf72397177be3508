# The formula and x/y interfaces, both as a formula and a data frame.

# terms() needs memory that grows with the square of this.
max_variables <- 5000

# `given` holds whichever of formula, x, data and y the caller supplied, in that order.
data_source <- function(given) {
  if (length(given) == 0) {
    refuse("Give a {.arg formula} and {.arg data}, or {.arg x} and {.arg y}.")
  }
  first <- given[[1]]
  if (rlang::is_string(first) && grepl("~", first, fixed = TRUE)) {
    first <- stats::as.formula(first, env = globalenv())
  }
  if (inherits(first, "formula")) {
    if (any(c("x", "y") %in% names(given)[-1])) {
      refuse("Give a {.arg formula} and {.arg data}, or {.arg x} and {.arg y}, but not both.")
    }
    return(formula_source(first, given$data))
  }
  if (length(given) != 2) {
    refuse("Give a {.arg formula} and {.arg data}, or {.arg x} and {.arg y}.")
  }
  if (inherits(given[[2]], "formula")) {
    refuse("The {.arg formula} comes first, then {.arg data}; in a pipe, write {.code data = _}.")
  }
  if (identical(names(given), c("formula", "x"))) given <- rev(given)
  xy_source(given[[1]], given[[2]])
}

formula_source <- function(formula, data) {
  if (length(formula) != 3) {
    refuse("{.arg formula} needs a response, as in {.code y ~ x}.")
  }
  if (!is.null(data)) {
    if (inherits(data, c("survey.design", "svyrep.design"))) {
      refuse(c(
        "{.arg data} is a survey design, but must be a data frame.",
        i = "Give its {.code $variables}, with {.code weights = survey_weights(weights(design), cluster = )}."
      ))
    }
    if (!is.list(data) && !is.matrix(data)) refuse("{.arg data} must be a data frame.")
    data <- as.data.frame(data, optional = TRUE)
  }
  named <- all.vars(formula)
  check_variable_names(if ("." %in% named) names(data) else names(data)[names(data) %in% named])
  list(formula = formula, data = data, interface = "formula")
}

xy_source <- function(x, y) {
  data <- as_predictor_frame(x, "x")
  check_variable_names(names(data))
  if (is.data.frame(y)) y <- if (ncol(y) == 1) y[[1]] else as.matrix(plain_variables(y))
  if (NROW(y) != nrow(data)) {
    refuse("{.arg x} has {nrow(data)} row{?s}, but {.arg y} has {NROW(y)}.")
  }
  response <- utils::tail(make.unique(c(names(data), "y")), 1)
  data[[response]] <- y
  list(
    formula = rlang::new_formula(as.name(response), quote(.), globalenv()), data = data,
    interface = if (length(dim(x)) < 2 || is.null(colnames(x))) "unnamed" else "named"
  )
}

# Columns without names are called x1, x2 and so on.
as_predictor_frame <- function(x, name) {
  if (is.data.frame(x)) {
    return(as.data.frame(x))
  }
  if (!is.atomic(x) || length(dim(x)) > 2) {
    refuse("{.arg {name}} must be a matrix or a data frame.")
  }
  plain <- plain_variable(x, name)
  frame <- if (is.matrix(x)) as.data.frame(unclass(plain)) else data.frame(x = plain)
  labels <- (if (is.matrix(x)) colnames(x)) %||% character(ncol(frame))
  stats::setNames(frame, ifelse(labels == "", paste0("x", seq_along(labels)), labels))
}

check_variable_names <- function(labels) {
  if (length(labels) > max_variables) {
    refuse("The data have {length(labels)} variables; the limit is {max_variables}.")
  }
  if (anyNA(labels) || any(labels == "")) {
    refuse("A column of the data has no name. Name it or remove it.")
  }
  if (anyDuplicated(labels)) {
    refuse("Two columns are named {.var {labels[anyDuplicated(labels)]}}. Rename one.")
  }
}
