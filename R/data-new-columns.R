# Gives the columns of new data the form that they had in the training data.

# The columns of `newdata` that hold the named variables, which must be of the kinds that they were.
conform_variables <- function(newdata, fit, named) {
  prototypes <- fit$design$prototypes
  needed <- intersect(named, names(prototypes))
  require_columns(newdata, needed)
  check_variable_names(names(newdata)[names(newdata) %in% needed])
  data <- like_training(newdata[needed], fit)
  data[needed] <- Map(check_kind, data, prototypes[needed], needed)
  data
}

# Each column with the training rows' spellings, levels, codes for missing values, units and time zone.
like_training <- function(data, fit) {
  for (name in intersect(names(Filter(Negate(rlang::is_bare_numeric), data)), names(fit$design$prototypes))) {
    data[[name]] <- like_prototype(
      data[[name]], fit$design$prototypes[[name]], from_training(fit, "labels", training_variables(fit))[[name]]
    )
  }
  for (name in intersect(names(Filter(has_attributes, fit$design$prototypes)), names(data))) {
    data[[name]] <- without_missing_codes(data[[name]], fit$design$prototypes[[name]])
  }
  data
}

like_prototype <- function(value, prototype, known) {
  if (is_text(value)) value <- respelt(value, known)
  # A column with nothing in it is read as logical, or as text.
  if ((is.logical(value) || is_text(value)) && all(is.na(value)) && is.null(dim(prototype))) {
    return(prototype[rep(NA_integer_, length(value))])
  }
  if (is.factor(prototype) && is_text(value)) {
    # The codes matter to terms such as as.integer(grade).
    labels <- as.character(value)
    levels <- union(levels(prototype), labels[!is.na(labels)])
    value <- factor(labels, levels, ordered = is.ordered(prototype), exclude = NULL)
  }
  in_training_units(value, prototype)
}

variable_prototype <- function(value) {
  prototype <- if (is.null(dim(value))) unname(value[0]) else value[0, , drop = FALSE]
  for (name in missing_code_attributes) attr(prototype, name) <- attr(value, name)
  prototype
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

check_kind <- function(value, prototype, name) {
  if (variable_kind(value) != variable_kind(prototype)) refuse_kind(value, prototype, name)
  match_columns(value, colnames(prototype), name)
}

refuse_kind <- function(value, prototype, name, advice = NULL) {
  misread <- if (is_text(value) && is.numeric(prototype)) misread_text(value, seq_along(value))
  refuse(c(
    "{.var {name}} was {variable_kind(prototype)} in the training data, but is {variable_kind(value)} in
     {.arg newdata}.", i = if (!is.null(misread)) "{misread$advice}", i = advice
  ))
}

match_columns <- function(value, expected, name) {
  if (NCOL(value) == 1 || is.null(expected) || is.null(colnames(value)) || anyDuplicated(expected)) {
    return(value)
  }
  absent <- setdiff(expected, colnames(value))
  if (length(absent) > 0) refuse("{.var {name}} lacks the column{?s} {.var {absent}}.")
  value[, expected, drop = FALSE]
}
