# Reads a study's treatment and covariates, and refuses what cannot be analysed.

# Those of bayesmlp() that may name columns of the data.
row_arguments <- c("weights", "offset", "subset")

# The control's value and the treated's, among the rows of the `subset`.
treatment_arms <- function(data, treatment, treated, subset) {
  values <- plain_variable(data[[treatment]], treatment)
  if (!is.atomic(values) || NCOL(values) > 1) refuse("The treatment {.var {treatment}} must be one plain column.")
  chosen <- stats::na.omit(rlang::set_names(seq_along(values), row.names(data))[subset %||% TRUE])
  values <- values[chosen]
  absent <- is.na(values) | trimws(valid_text(as.character(values))) == ""
  if (any(absent)) {
    refuse(c(
      "The treatment {.var {treatment}} is missing in {sum(absent)} row{?s} ({utils::head(names(chosen)[absent], 5)}).",
      i = "Leave those rows out by {.arg subset}."
    ))
  }
  arms <- sort(unique(values))
  if (length(arms) == 1 && !is.null(subset)) refuse_one_arm(treatment)
  if (length(arms) != 2) {
    refuse(c(
      "The treatment {.var {treatment}} must have two values, but has {length(arms)}:
       {.val {as.character(utils::head(arms, 5))}}.",
      i = if (length(arms) > 2) "Choose two by {.arg subset}, or fit it with {.fn bayesmlp} and see {.fn summary}."
    ))
  }
  place <- if (is.null(treated) && !is.character(arms)) 2 else which(arms %in% treated)
  if (length(place) != 1 || length(treated) > 1) {
    refuse("{.arg treated} must say which arm of {.var {treatment}} was treated: {.or {.val {as.character(arms)}}}.")
  }
  arms[c(3 - place, place)]
}

refuse_one_arm <- function(treatment) {
  refuse("The rows that can be used all have the same value of the treatment {.var {treatment}}.")
}

# The `study` with its treatment as 0 and 1, so that the result is the same however that is coded. Whatever reads the
# user's own values, such as arm == "b", gets them under another name, which has the arms' `labels`.
with_coded_treatment <- function(study) {
  name <- utils::tail(make.unique(c(names(study$data), paste0(study$treatment, "_label"))), 1)
  relabel <- function(part, is_term) {
    if (!is.call(part)) {
      return(if (!is_term && identical(part, as.name(study$treatment))) as.name(name) else part)
    }
    if (rlang::is_call(part, c("$", "@", "::", "function"))) {
      return(part)
    }
    is_term <- is_term && rlang::is_call(part, c(term_operators, "|", "||", term_markers()))
    for (k in seq_along(part)[-1]) {
      if (study$treatment %in% all.vars(part[[k]])) part[[k]] <- relabel(part[[k]], is_term)
    }
    part
  }
  by_row <- names(study$arguments) %in% row_arguments
  study$arguments[by_row] <- lapply(study$arguments[by_row], function(argument) {
    rlang::quo_set_expr(argument, relabel(rlang::quo_get_expr(argument), FALSE))
  })
  study$formula[[3]] <- relabel(study$formula[[3]], TRUE)
  values <- study$data[[study$treatment]]
  study$data[[study$treatment]] <- match(plain_variable(values, study$treatment), study$arms) - 1
  if (name %in% unlist(lapply(c(study$formula, study$arguments[by_row]), all.vars))) {
    study$data[[name]] <- values
    study$formula[[3]] <- call("-", call("(", study$formula[[3]]), as.name(name))
    study$labels <- stats::setNames(list(study$arms), name)
  }
  if (is.factor(study$arms)) study$arms <- as.character(study$arms)
  study
}

# The `formula`, `data` and `arguments` to fit, with the `arms`, the propensity's `covariates` as expressions and any
# `unit_weights` for it, and whether the outcome is `censored`.
read_study <- function(formula, data, treatment, treated, arguments) {
  if (!rlang::is_string(treatment) || !treatment %in% names(data)) {
    refuse(c("{.arg treatment} must be the name of a column of {.arg data}, as a string.", i = table_advice(data)))
  }
  if (treatment %in% all.vars(formula[[2]])) refuse("{.var {treatment}} cannot be both the treatment and the outcome.")
  subset <- rlang::eval_tidy(arguments$subset, named_columns(data, all.vars(arguments$subset)))
  study <- with_coded_treatment(list(
    formula = formula, data = data, treatment = treatment, arguments = arguments,
    arms = treatment_arms(data, treatment, treated, subset)
  ))
  extras <- lapply(rlang::set_names(row_arguments), function(name) study$arguments[[name]] %||% rlang::quo())
  quiet <- run_options(1, FALSE, quiet = TRUE)
  # The outcome's own fit gives any warnings about the data.
  training <- suppressWarnings(read_training_data(
    formula_source(study$formula, study$data), extras, arguments$na.action %||% default_na_action(), quiet
  ))
  y <- as_response(training$y, training$design$response_name, row.names(training$rows$frame))
  if ((NCOL(y) > 1 && !is_surv(y) && is.null(arguments$family)) || (is_text(y) && length(unique(y)) > 2)) {
    refuse("The outcome {.var {training$design$response_name}} must be one number, a censored time or two classes.")
  }
  rows <- slice_rows(training$rows, training$rows$weights > 0)
  arms <- study$data[[treatment]][rows$index]
  if (is_constant(arms)) refuse_one_arm(treatment)
  # A grouping that was assigned whole would predict the treatment perfectly.
  is_whole_arm <- function(labels) !any(labels[arms == 1] %in% stats::na.omit(labels[arms == 0]))
  assigned <- Filter(is_whole_arm, latent_columns(rows))
  own <- c(treatment, names(study$labels))
  is_own <- function(expressions) any(own %in% unlist(lapply(expressions, all.vars)))
  groupings <- Filter(Negate(is_own), training$design$groupings)
  assigned <- assigned[names(assigned) %in% names(groupings)]
  intercepts <- lapply(groupings[!names(groupings) %in% names(assigned)], function(parts) {
    call("(", call("|", 1, Reduce(function(a, b) call(":", a, b), parts)))
  })
  terms <- training$design$terms
  covariates <- term_variables(terms)[predictor_places(terms)]
  # A covariate that is only met together with the treatment still confounds.
  mixed <- vapply(covariates, function(covariate) is_own(list(covariate)), NA)
  beside <- setdiff(intersect(unlist(lapply(covariates[mixed], all.vars)), names(data)), own)
  c(study, list(
    covariates = c(covariates[!mixed], lapply(beside, as.name), unname(intercepts)), censored = is_surv(y),
    unit_weights = if (length(assigned) > 0) replace(numeric(nrow(data)), rows$index, unit_weights(assigned, rows))
  ))
}

# Those by which each of the largest groups that were `assigned` whole counts once.
unit_weights <- function(assigned, rows) {
  labels <- assigned[[which.min(lengths(lapply(assigned, unique)))]]
  rows$weights / stats::ave(rows$weights, ifelse(is.na(labels), -rows$index, match(labels, labels)), FUN = sum)
}
