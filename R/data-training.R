# Reads the training rows through R's model-frame machinery.

# Returns the `design` (how to read further rows), the `rows`, the response `y`, `na_action`, and the variables that are
# `dotted`. `extras` are quosures for weights, offset and subset. The rows' `data` are the predictors' variables,
# and `other_data` those of the response, weights and offset.
read_training_data <- function(source, extras, na_action, run) {
  named <- name_parts(source$formula, source$data)
  # A dot never stands for the response, even one that is written as d$y.
  dotted <- source$data[!names(source$data) %in% setdiff(all.vars(source$formula[[2]]), all.vars(named$formula[[2]]))]
  near <- split_gp(named$formula, dotted)
  marked <- distribute_markers(near$formula, near$data)
  parts <- split_formula(marked$formula, source$data)
  model <- read_terms(parts$fixed, ungrouped_columns(marked$data, parts), parts$effect_sets)
  terms <- model$terms
  home <- environment(terms)
  check_terms(terms, source$data)
  data <- row_variables(terms, c(parts$groupings, list(gp_calls(near))), source$data)
  check_design_memory(nrow(data), sum(vapply(data, NCOL, 1)), run$cores)
  in_extras <- unlist(lapply(extras, function(extra) all.vars(rlang::quo_squash(extra))))
  mask <- if (source$interface == "formula") named_columns(source$data, in_extras)
  values <- lapply(extras, function(extra) {
    if (!rlang::quo_is_missing(extra)) rlang::eval_tidy(extra, mask)
  })
  # A column of the data has lost its mark by now.
  columns <- source$data[intersect(all.vars(rlang::quo_squash(extras$weights)), names(source$data))]
  survey <- any(vapply(c(values["weights"], columns), inherits, NA, "bayesmlp_survey_weights"))
  clusters <- sampling_units(values$weights, columns)
  values <- Map(plain_variable, values, names(values))
  check_extras(values, nrow(data))
  check_variables(data)
  # The fit's one copy, which data.table cannot then change in place.
  data <- rlang::duplicate(data)

  if (passes_missing(na_action) && anyNA(data, recursive = TRUE)) terms <- with_observed_bases(terms, data)
  act <- function(frame) {
    if (anyNA(frame[[1]])) check_periods(terms[[2]], data[frame[["(index)"]], , drop = FALSE], home)
    if (anyNA(frame, recursive = TRUE)) {
      chosen <- data[frame[["(index)"]], , drop = FALSE]
      warn_of_undefined_terms(chosen, frame, terms)
      warn_of_undefined(chosen, as.data.frame(frame[["(groups)"]]), parts$groupings, row.names(frame))
    }
    noting_na_action(na_action, run)(frame)
  }
  frame <- refusing_lost_times(rlang::inject(stats::model.frame(
    terms, data, weights = !!values$weights, offset = !!values$offset, subset = !!values$subset,
    na.action = act, index = !!seq_len(nrow(data)),
    groups = !!group_labels(parts$groupings, data, home)
  )))
  check_frame(frame, data)
  tell_of_value_labels(frame, data, run)
  row_expressions <- lapply(extras[c("weights", "offset")], expression_in, data = mask)
  arguments <- setdiff(unlist(lapply(row_expressions, all.vars)), names(data))
  data[arguments] <- mask[arguments]
  design <- list(
    terms = attr(frame, "terms"), codes = model$codes, interface = source$interface,
    response_name = valid_text(gsub("`", "", names(frame)[1], fixed = TRUE, useBytes = TRUE)),
    row_expressions = row_expressions, arguments = names(Filter(Negate(is.null), values)), source_rows = nrow(data)
  )
  design[c("bars", "groupings", "parts")] <- list(parts$bars, parts$groupings, named$parts)
  design$gp <- near$gp
  design$marks <- model$marks
  design$survey <- if (survey) TRUE
  design$effect_sets <- model$effect_sets
  design <- with_portable_terms(design, frame, data)
  predictors <- predictor_columns(frame, terms)
  design$codes <- with_first_levels(design, predictors)
  design$levels <- lapply(Filter(is_categorical, predictors), function(x) valid_text(used_levels(x)))
  # A monotone factor has a step for each level, so one that has no rows lies between its neighbours.
  stepped <- Filter(is.ordered, predictors[unique(monotone_predictors(design))])
  design$levels[names(stepped)] <- lapply(stepped, function(x) valid_text(levels(x)))
  design$keeps_missing <- if (passes_missing(na_action) || anyNA(frame, recursive = TRUE)) TRUE

  index <- frame[["(index)"]]
  if (!identical(index, seq_len(nrow(data)))) data <- data[index, , drop = FALSE]
  data <- without_other_labels(data, design)
  design$prototypes <- lapply(data, variable_prototype)
  inputs <- setdiff(intersect(all.vars(model_formula(design)[[3]]), names(data)), arguments)
  rows <- list(
    frame = code_factors(predictors, design$levels), data = data[inputs],
    other_data = data[setdiff(names(data), inputs)], index = index,
    weights = as.numeric(stats::model.weights(frame) %||% rep(1, nrow(frame))),
    offset = stats::model.offset(frame)
  )
  rows$groups <- frame[["(groups)"]]
  rows$clusters <- checked_clusters(clusters[index], rows)
  list(
    design = design, rows = rows, y = frame[[1]], na_action = unnamed_omissions(attr(frame, "na.action"), frame),
    dotted = if ("." %in% all.vars(source$formula[[3]])) setdiff(names(data), all.vars(source$formula))
  )
}

# Makes the design's calls give new rows, in any session, the values that they gave the training `frame`.
with_portable_terms <- function(design, frame, data) {
  home <- environment(design$terms)
  held <- function(calls) {
    lapply(calls, function(call) with_training_units(with_training_summaries(call, data, home), data, home))
  }
  variables <- held(as.list(attr(design$terms, "predvars"))[-1])
  attr(design$terms, "predvars") <- as.call(c(quote(list), variables))
  design$row_expressions <- held(design$row_expressions)
  if (!is.null(design$groupings)) design$groupings <- lapply(design$groupings, held)
  if (!is.null(design$gp)) design$gp$coordinates <- held(design$gp$coordinates)

  calls <- design_calls(design)
  labels <- c(names(frame)[seq_along(variables)], vapply(calls[-seq_along(variables)], deparse1, ""))
  for (i in which(vapply(calls, is.call, NA))) check_time_units(calls[[i]], labels[i], data, home)
  check_row_independence(design, frame, data)
  environment(design$terms) <- portable_environment(c(calls, term_variables(design$terms)), home, data)
  design
}

# All that is worked out for new rows.
design_calls <- function(design) {
  unname(c(as.list(attr(design$terms, "predvars"))[-1], latent_calls(design), unlist(design$row_expressions)))
}

# The kept rows' `data`, less the labels of other rows. A response keeps its classes, and so does a variable for which
# a term uses more than the labels, as as.integer(grade) does.
without_other_labels <- function(data, design) {
  in_calls <- unlist(lapply(Filter(is.call, design_calls(design)), all.vars))
  for (name in setdiff(names(data), all.vars(design$terms[[2]]))) {
    value <- data[[name]]
    if (!name %in% in_calls && !is.null(attr(value, "labels"))) {
      data[[name]] <- `attributes<-`(
        value, attributes(value)[intersect(missing_code_attributes, names(attributes(value)))]
      )
    }
    if (!is.factor(value) || all(tabulate(value, nlevels(value)) > 0)) next
    if (keeps_terms(data, name, list(used_levels(value), rev(used_levels(value))), design)) {
      data[[name]] <- droplevels(value)
    }
  }
  data
}

# Whether the design's calls give the same values when the factor of that `name` has each of these sets of `levels`.
keeps_terms <- function(data, name, levels, design) {
  own <- Filter(function(call) is.call(call) && name %in% all.vars(call), design_calls(design))
  values <- function(rows) lapply(own, function(call) as.character(trial_value(call, rows, environment(design$terms))))
  expected <- values(data)
  all(vapply(levels, function(set) {
    identical(values(replace(data, name, list(factor(data[[name]], set, exclude = NULL)))), expected)
  }, NA))
}

# Only na.exclude needs the names of the rows that were left out.
unnamed_omissions <- function(omitted, frame) {
  if (inherits(omitted, "omit") && is.character(attr(frame, "row.names"))) names(omitted) <- c(omitted)
  omitted
}

# The columns that have names, with those that are `used` in plain form.
named_columns <- function(data, used, ids = NULL) {
  if (!is.null(data)) plain_variables(data[!names(data) %in% c("", NA)], used, ids)
}

# The variables with a value for each row, whether they come from the `table` or from the workspace.
# Anything else that the formula names, such as the k in poly(x, k), is a constant.
row_variables <- function(terms, groupings, table) {
  home <- environment(terms)
  expressions <- c(term_variables(terms), unlist(groupings))
  named <- unique(unlist(lapply(expressions, free_variables)))
  outside <- mget(setdiff(as.character(named), names(table)), home, inherits = TRUE, ifnotfound = list(NULL))
  absent <- names(Filter(function(value) is.null(value) || is.function(value), outside))
  plain <- Filter(is.name, expressions)
  absent <- intersect(absent, vapply(plain, as.character, ""))
  if (length(absent) > 0) {
    refuse(c(
      "The formula names {.var {absent}}, which {?is/are} not in {.arg data}.", i = table_advice(table)
    ))
  }
  data <- table %||% data.frame(row.names = seq_len(NROW(eval(terms[[2]], home))))
  if (nrow(data) == 0) refuse("{.arg data} has no rows.")
  data <- data[intersect(named, names(data))]
  for (name in names(outside)) {
    value <- outside[[name]]
    is_column <- !is.recursive(value) || inherits(value, "POSIXlt") || name %in% plain
    if (is_column && NROW(value) == nrow(data)) data[[name]] <- value
  }
  data <- plain_variables(data, ids = c(id_variables(expressions), group_variables(groupings)))
  for (index in which(vapply(data, is_text, NA))) data[[index]] <- with_one_spelling(data[[index]])
  for (name in intersect(unlist(lapply(Filter(is.call, expressions), all.vars)), names(data))) {
    if (inherits(data[[name]], "POSIXct")) data[[name]] <- with_time_zone(data[[name]])
  }
  with_empty_rows_missing(data, table)
}

# A file that was read with the wrong separator, or from a title line, has other columns than the user thinks.
table_advice <- function(table) {
  if (!is.null(table)) {
    shown <- cli::ansi_strtrim(valid_text(utils::head(names(table), 8)), 40) # nolint: object_usage_linter.
    advice <- if (ncol(table) == 1 && grepl("[^[:alnum:]_]", shown)) {
      cli::format_inline(
        "Its only column is {.val {shown}}, which suggests that the file has another separator. Use {.fn read.csv2} for
         semicolons, or {.fn read.delim} for tabs."
      )
    } else {
      cli::format_inline("Its {ncol(table)} column{?s} {?is/include} {.val {shown}}.")
    }
    gsub("([{}])", "\\1\\1", advice)
  }
}

# The expression behind `weights` or `offset`, if new data could supply it too.
expression_in <- function(extra, data) {
  if (rlang::quo_is_missing(extra)) {
    return(NULL)
  }
  expression <- without_source(rlang::quo_squash(extra))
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
  censored <- names(Filter(function(value) inherits(value, c("Surv", "Surv2")), frame[-1]))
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

training_variables <- function(fit) {
  replace(fit$rows$data, names(fit$rows$other_data), fit$rows$other_data)
}

# A list with the frame's columns under the names that the user knows.
named_frame_columns <- function(frame) {
  columns <- as.list(frame)[!names(frame) %in% c("(index)", "(groups)")]
  names(columns) <- sub("^\\((weights|offset)\\)$", "\\1", valid_text(names(columns)))
  c(columns, as.data.frame(frame[["(groups)"]]))
}
