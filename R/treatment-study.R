# Reads a study's treatment and covariates, and refuses what cannot be analysed.

# Those of bayesmlp() that may name columns of the data.
row_arguments <- c("weights", "offset", "subset")

# The control's value, and the treated's.
treatment_arms <- function(data, treatment, formula) {
  if (!rlang::is_string(treatment) || !treatment %in% names(data)) {
    refuse(c("{.arg treatment} must be the name of a column of {.arg data}, as a string.", i = table_advice(data)))
  }
  if (treatment %in% all.vars(formula[[2]])) refuse("{.var {treatment}} cannot be both the treatment and the outcome.")
  values <- plain_variable(data[[treatment]], treatment)
  if (!is.atomic(values) || NCOL(values) > 1) refuse("The treatment {.var {treatment}} must be one plain column.")
  absent <- is.na(values) | trimws(valid_text(as.character(values))) == ""
  if (any(absent)) {
    refuse(c(
      "The treatment {.var {treatment}} is missing in {sum(absent)} row{?s}
       ({utils::head(row.names(data)[absent], 5)}).",
      i = "Leave those rows out of {.arg data}."
    ))
  }
  arms <- sort(unique(values))
  if (length(arms) != 2) {
    refuse(c(
      "The treatment {.var {treatment}} must have two values, but has {length(arms)}:
       {.val {as.character(utils::head(arms, 5))}}.",
      i = if (length(arms) > 2) "Compare two at a time, or put it in a formula of {.fn bayesmlp} and see {.fn summary}."
    ))
  }
  if (is.factor(arms)) as.character(arms) else arms
}

# The propensity's `covariates` as expressions, the formula's `home`, and whether the outcome is a `measurement`.
read_study <- function(formula, data, treatment, arguments) {
  extras <- lapply(rlang::set_names(row_arguments), function(name) arguments[[name]] %||% rlang::quo())
  quiet <- run_options(1, FALSE, quiet = TRUE)
  # The outcome's own fit gives any warnings about the data.
  training <- suppressWarnings(read_training_data(
    formula_source(formula, data), extras, arguments$na.action %||% default_na_action(), quiet
  ))
  y <- as_response(training$y, training$design$response_name, row.names(training$rows$frame))
  distinct <- length(unique(y))
  if (is_surv(y) || (NCOL(y) > 1 && is.null(arguments$family)) || (is_text(y) && distinct > 2)) {
    refuse("The outcome {.var {training$design$response_name}} must be one number, uncensored, or two classes.")
  }
  arms <- unique(data[[treatment]][training$rows$index][training$rows$weights > 0])
  if (length(arms) < 2) refuse("The rows that can be used all have the same value of the treatment {.var {treatment}}.")
  terms <- training$design$terms
  covariates <- term_variables(terms)[predictor_places(terms)]
  is_own <- function(expressions) treatment %in% unlist(lapply(expressions, all.vars))
  # A covariate that is only met together with the treatment still confounds.
  mixed <- vapply(covariates, function(covariate) is_own(list(covariate)), NA)
  beside <- setdiff(intersect(unlist(lapply(covariates[mixed], all.vars)), names(data)), treatment)
  intercepts <- lapply(Filter(Negate(is_own), training$design$groupings), function(parts) {
    call("(", call("|", 1, Reduce(function(a, b) call(":", a, b), parts)))
  })
  list(
    covariates = c(covariates[!mixed], lapply(beside, as.name), unname(intercepts)), home = environment(formula),
    measurement = is.numeric(y) && distinct > 2 && is.null(training$rows$offset)
  )
}
