# From training data to a model's specification, and from that to the core's problem.

# Everything about a model that the data decide.
specify_model <- function(training, family, standardize, run) {
  rows <- training$rows
  name <- training$design$response_name
  y <- as_response(training$y, name, row.names(rows$frame))
  if (is.factor(y) || is.character(y) && !is.matrix(y)) {
    declared <- !is.null(family) && !is.null(family_definition(as_family(family))$classify)
    check_response_labels(y, name, rows, declared || rlang::is_call(training$design$terms[[2]], "factor"), run)
  }
  family <- if (is.null(family)) infer_family(y, name, rows$offset, run) else as_family(family)
  definition <- family_definition(family)
  check_takes_censoring(y, name, family)
  proportions <- !is.null(definition$from_proportions) && "weights" %in% training$design$arguments &&
    is.numeric(y) && !is.matrix(y) && !all(y %in% 0:1)
  if (proportions) {
    y <- definition$from_proportions(y, rows$weights, name, row.names(rows$frame))
    rows$weights[] <- 1
  }
  warn_of_weights(rows$weights)
  if (definition$link == "identity") tell_of_large_weights(rows$weights, y, run)
  response <- c(list(name = name), definition$describe(y, name), if (proportions) list(proportions = TRUE))
  rows$observed <- definition$encode(y, response, row.names(rows$frame))
  check_predictor_labels(rows, run)
  rows$offset <- as_offset(rows$offset, response, family, row.names(rows$frame))
  if (!is.null(definition$learn)) response <- c(response, definition$learn(rows, response, family))

  model <- list(
    family = family, response = response, rows = rows,
    design = training$design, standardize = standardize, na.action = training$na_action
  )
  with_inputs(model, run)
}

# Chooses the columns, by the model's own rows.
with_inputs <- function(model, run) {
  model$design <- screen_terms(choose_columns(model$design, model$rows, run), model$rows)
  model
}

# The training problem as the C++ core sees it, on the standardised scale.
core_problem <- function(fit, rows = fit$rows, scaling = fit$scaling) {
  definition <- family_definition(fit$family)
  own_targets <- !is.null(definition$core_targets)
  targets <- if (own_targets) definition$core_targets(rows$observed, fit$response) else rows$observed$targets
  list(
    network = fit$network,
    x = design_matrix(fit$design, rows$frame, scaling$x),
    targets = standardise(targets, scaling$targets),
    constants = if (!is.null(definition$constants)) definition$constants(fit$response, fit$scaling),
    offsets = standardise(rows$offset %||% matrix(0, nrow(rows$frame), fit$network$outputs), scaling$offsets),
    weights = case_weights(rows),
    family_parameters = fit_parameter_table(fit, scaling),
    prior = if (!is.null(fit$prior)) prior_groups(fit$prior, fit$network, fit$design$column_terms)
  )
}
