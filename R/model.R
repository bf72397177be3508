# From training data to a model's specification, and from that to the core's problem.

# Everything about a model that the data decide.
specify_model <- function(training, family, standardize, run) {
  rows <- training$rows
  name <- training$design$response_name
  y <- as_response(training$y, name, row.names(rows$frame))
  if (is_text(y)) {
    declared <- !is.null(family) && !is.null(family_definition(as_family(family))$classify)
    check_response_labels(y, name, rows, declared || rlang::is_call(training$design$terms[[2]], label_makers), run)
  }
  if (is_surv(y)) warn_of_negative_times(y, name, row.names(rows$frame))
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

  model <- list(
    family = family, response = response, rows = rows,
    design = training$design, standardize = standardize, na.action = training$na_action
  )
  tell_of_empty_columns(rows, run)
  model$rows$groups <- if (!is.null(rows$groups)) label_unknown_groups(rows$groups, "training")
  model <- with_inputs(model, run)
  check_groups(model, run)
  if (!is.null(definition$learn)) model$response <- definition$learn(model, run)
  model
}

# Chooses the columns and the groups, by the model's own rows.
with_inputs <- function(model, run) {
  model$design <- screen_terms(choose_columns(model$design, model$rows, run), model$rows)
  if (has_groups(model)) model$design$group_levels <- group_levels(model$design, model$rows)
  model
}

# The training problem as the C++ core sees it, on the standardised scale.
core_problem <- function(fit, rows = fit$rows, scaling = fit$scaling) {
  definition <- family_definition(fit$family)
  rows <- core_rows(fit, rows)
  own_targets <- !is.null(definition$core_targets)
  targets <- if (own_targets) definition$core_targets(rows$observed, fit$response) else rows$observed$targets
  x <- design_matrix(fit$design, rows$frame, scaling$x)
  blocks <- level_blocks(fit)
  c(symmetric_inputs(core_inputs(fit, rows, x), blocks), list(
    network = fit$network,
    targets = standardise(targets, scaling$targets),
    constants = if (!is.null(definition$constants)) definition$constants(fit$response, fit$scaling),
    offsets = standardise(rows$offset %||% matrix(0, nrow(rows$frame), fit$network$outputs), scaling$offsets),
    weights = case_weights(rows),
    family_parameters = fit_parameter_table(fit, scaling),
    prior = if (!is.null(fit$prior)) fit_prior_groups(fit),
    groups = core_groups(fit, rows, symmetric_columns(x, blocks))
  ))
}
