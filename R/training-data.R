# Reads the training rows through R's model-frame machinery.

# Returns the `design` (how to read further rows), the `rows`, the response `y` and `na_action`.
# `extras` are quosures for weights, offset and subset. The rows' `data` are the predictors' variables,
# and `other_data` those of the response, weights and offset.
read_training_data <- function(source, extras, na_action, run) {
  parts <- split_formula(source$formula, source$data)
  model <- read_terms(parts$fixed, ungrouped_columns(source$data, parts))
  terms <- model$terms
  home <- environment(terms)
  check_terms(terms, source$data)
  data <- row_variables(c(term_variables(terms), unlist(parts$groupings)), terms, source$data)
  check_design_memory(nrow(data), sum(vapply(data, NCOL, 1)), run$cores)
  named <- unlist(lapply(extras, function(extra) all.vars(rlang::quo_squash(extra))))
  mask <- if (source$interface == "formula") named_columns(source$data, named)
  values <- lapply(extras, function(extra) {
    if (!rlang::quo_is_missing(extra)) rlang::eval_tidy(extra, mask)
  })
  values <- Map(plain_variable, values, names(values))
  check_extras(values, nrow(data))
  check_variables(data)
  # The fit's one copy, which data.table cannot then change in place.
  data <- rlang::duplicate(data)

  if (passes_gaps(na_action) && anyNA(data, recursive = TRUE)) terms <- with_observed_bases(terms, data)
  frame <- rlang::inject(stats::model.frame(
    terms, data, weights = !!values$weights, offset = !!values$offset, subset = !!values$subset,
    na.action = noting_na_action(na_action, run), index = !!seq_len(nrow(data)),
    groups = !!group_labels(parts$groupings, data, home)
  ))
  check_frame(frame, data)
  warn_of_row_dependence(frame, data, parts$groupings)
  terms <- attr(frame, "terms")
  row_expressions <- lapply(extras[c("weights", "offset")], expression_in, data = mask)
  environment(terms) <- portable_environment(c(terms, row_expressions, parts$bars), home, c(names(mask), names(data)))

  design <- list(
    terms = terms, codes = model$codes, interface = source$interface, response_name = valid_text(names(frame)[1]),
    prototypes = lapply(data, variable_prototype), row_expressions = row_expressions,
    arguments = names(Filter(Negate(is.null), values)), source_rows = nrow(data)
  )
  predictors <- predictor_columns(frame, terms)
  design$levels <- lapply(Filter(is_categorical, predictors), function(x) valid_text(used_levels(x)))
  design$keeps_gaps <- if (passes_gaps(na_action) || anyNA(frame, recursive = TRUE)) TRUE
  design$bars <- parts$bars
  design$groupings <- parts$groupings
  index <- frame[["(index)"]]
  inputs <- intersect(c(all.vars(terms[[3]]), group_variables(parts$groupings)), names(data))
  arguments <- setdiff(unlist(lapply(row_expressions, all.vars)), names(data))
  data[arguments] <- mask[arguments]
  if (!identical(index, seq_len(nrow(data))) || length(arguments) > 0) data <- data[index, , drop = FALSE]
  rows <- list(
    frame = code_factors(predictors, design$levels), data = data[inputs],
    other_data = data[setdiff(names(data), inputs)], index = index,
    weights = as.numeric(stats::model.weights(frame) %||% rep(1, nrow(frame))),
    offset = stats::model.offset(frame)
  )
  rows$groups <- frame[["(groups)"]]
  list(design = design, rows = rows, y = frame[[1]], na_action = attr(frame, "na.action"))
}

# The columns that have names, with those that are `used` in plain form.
named_columns <- function(data, used) {
  if (!is.null(data)) plain_variables(data[!names(data) %in% c("", NA)], used)
}

# The variables with a value for each row, whether they come from `data` or from the workspace.
# Anything else that the formula names, such as the k in poly(x, k), is a constant.
row_variables <- function(expressions, terms, data) {
  home <- environment(terms)
  named <- all.vars(as.expression(expressions))
  outside <- mget(setdiff(named, names(data)), home, inherits = TRUE, ifnotfound = list(NULL))
  absent <- names(Filter(function(value) is.null(value) || is.function(value), outside))
  plain <- Filter(is.name, expressions)
  absent <- intersect(absent, vapply(plain, as.character, ""))
  if (length(absent) > 0) {
    refuse("The formula names {.var {absent}}, which {?is/are} not in {.arg data}.")
  }
  data <- data %||% data.frame(row.names = seq_len(NROW(eval(terms[[2]], home))))
  if (nrow(data) == 0) refuse("{.arg data} has no rows.")
  data <- data[intersect(named, names(data))]
  for (name in names(outside)) {
    value <- outside[[name]]
    if (!is.function(value) && NROW(value) == nrow(data)) data[[name]] <- value
  }
  plain_variables(data)
}

# The expression behind `weights` or `offset`, if new data could supply it too.
expression_in <- function(extra, data) {
  if (rlang::quo_is_missing(extra)) {
    return(NULL)
  }
  expression <- rlang::quo_squash(extra)
  named <- all.vars(expression)
  if (length(named) > 0 && all(named %in% names(data))) expression
}

check_extras <- function(values, rows) {
  for (name in c("weights", "offset")) {
    value <- values[[name]]
    if (!is.null(value) && (!is.numeric(value) || NROW(value) != rows)) {
      refuse("{.arg {name}} must be numeric, with a value for each of the {rows} rows.")
    }
  }
  if (NCOL(values$weights) > 1) refuse("{.arg weights} must be a vector.")
}

check_variables <- function(data) {
  Map(data, names(data), f = function(value, name) {
    if (is.complex(value) || (is.list(value) && !is.data.frame(value))) {
      refuse("{.var {name}} is of type {typeof(value)}, which cannot be used in a model.")
    }
  })
}

check_frame <- function(frame, data) {
  if (nrow(frame) == 0) {
    empty <- names(Filter(function(value) all(is.na(value)), data))
    refuse(c(
      "No rows are left once {.arg subset} and missing values are applied.",
      i = if (length(empty) > 0) "{.var {empty}} {?is/are} missing in every row.",
      i = if (anyNA(data, recursive = TRUE)) "{.code na.action = na.pass} keeps rows that lack only predictors."
    ))
  }
  censored <- names(Filter(is_surv, frame[-1]))
  if (length(censored) > 0) {
    refuse("{.var {censored}} {?is/are} made by {.fn Surv}, but only the response may be censored.")
  }
  rows <- row.names(frame)
  columns <- named_frame_columns(frame)
  Map(check_finite, columns, names(columns), list(rows))
  weights <- stats::model.weights(frame) %||% 1
  check_rows(weights < 0, "weights", "must not be negative", rows)
  if (all(weights == 0)) refuse("All {.arg weights} are zero, so no rows are left.")
}

check_finite <- function(value, name, rows) {
  if (!is.double(value) || is_surv(value)) {
    return()
  }
  if (grepl("^offset(\\(|$)", name)) {
    check_rows(value == -Inf, name, "is -Inf, as for an exposure of zero, so leave out such rows", rows)
  }
  check_rows(is.infinite(value), name, "must not be infinite", rows)
}
