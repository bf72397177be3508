# From training data to a model's specification, and from that to the core's problem.

# Everything about a model that the data decide.
specify_model <- function(training, family, standardize, run) {
  rows <- training$rows
  name <- training$design$response_name
  y <- as_response(training$y, name, row.names(rows$frame))
  family <- if (is.null(family)) infer_family(y, name, rows$offset, run) else as_family(family)
  definition <- family_definition(family)
  response <- c(list(name = name), definition$describe(y, name))
  rows$observed <- definition$encode(y, response, row.names(rows$frame))
  rows$offset <- as_offset(rows$offset, response, family, row.names(rows$frame))

  model <- list(
    family = family, response = response, rows = rows,
    design = training$design, standardize = standardize, na.action = training$na_action
  )
  with_inputs(model, run)
}

# Chooses and standardises the columns, by the model's own rows.
with_inputs <- function(model, run) {
  model$design <- screen_terms(choose_columns(model$design, model$rows, run), model$rows)
  model$scaling <- learn_scaling(model, model$rows)
  model
}

# How often each row counts in the likelihood.
case_weights <- function(rows) {
  rows$weights * (rows$observed$trials %||% 1)
}

# The training problem as the C++ core sees it, on the standardised scale.
core_problem <- function(fit, rows = fit$rows, scaling = fit$scaling) {
  list(
    network = fit$network,
    x = standardise(design_matrix(fit$design, rows$frame), scaling$x),
    targets = standardise(rows$observed$targets, scaling$targets),
    offsets = standardise(rows$offset %||% matrix(0, nrow(rows$frame), fit$network$outputs), scaling$offsets),
    weights = case_weights(rows),
    family_parameters = fit_parameter_table(fit, scaling),
    prior = if (!is.null(fit$prior)) prior_groups(fit$prior, fit$network, fit$design$column_terms)
  )
}
