# From training data to a model's specification, and from that to the core's problem.

# Everything about a model that the data decide.
specify_model <- function(training, family, method, hidden, standardize, run) {
  rows <- training$rows
  name <- training$design$response_name
  y <- as_response(training$y, name, row.names(rows$frame))
  if (is_text(y)) {
    declared <- !is.null(family) && has_classes(list(family = as_family(family)))
    check_response_labels(y, name, rows, declared || rlang::is_call(training$design$terms[[2]], label_makers), run)
  }
  if (is_surv(y)) warn_of_negative_times(y, name, row.names(rows$frame))
  has_layer <- if (is.null(hidden)) has_input_terms(training$design) else isTRUE(hidden[1] > 0)
  samples <- method_definition(method)$samples
  family <- as_family(family %||% infer_family(y, name, rows, training$design, has_layer && samples))
  definition <- family_definition(family)
  check_takes_censoring(y, name, family)
  rows <- with_survey_scale(rows, training)
  proportions <- definition$support == "trials" && weights_are_trials(training, y)
  if (proportions) {
    y <- outcome_counts(y, rows$weights, name, row.names(rows$frame))
    rows$weights[] <- 1
  }
  warn_of_weights(rows$weights)
  if (definition$link %in% c("identity", "learned") && !is_surv(y)) tell_of_large_weights(rows$weights, y, run)
  response <- c(list(name = name), definition$describe(y, name), if (proportions) list(proportions = TRUE))
  rows$observed <- definition$encode(y, response, row.names(rows$frame))
  check_predictor_labels(rows, run)
  tell_of_suspect_columns(rows, y, training$dotted, run)

  model <- list(
    family = family, response = response, rows = rows, method = method,
    design = training$design, standardize = standardize, na.action = training$na_action
  )
  model$rows$offset <- as_offset(rows$offset, model, row.names(rows$frame))
  tell_of_empty_columns(rows, run)
  model$rows$groups <- if (!is.null(rows$groups)) label_unknown_groups(rows$groups, "training")
  model <- with_inputs(model, run)
  from_terms(model, "check", run)
  model <- with_outliers_handled(model)
  if (!is.null(definition$learn)) model$response <- definition$learn(model, run)
  model
}

# Whether a binomial response `y` is proportions, whose trials are the weights.
weights_are_trials <- function(training, y) {
  "weights" %in% training$design$arguments && !is_survey(training) && is.numeric(y) && !is.matrix(y) && !all(y %in% 0:1)
}

# Chooses the columns, and what the terms need, by the model's own rows.
with_inputs <- function(model, run) {
  model$design <- screen_terms(choose_columns(model$design, model$rows, run), model$rows)
  model$design <- through_terms(model, "learn", model$design)
  model
}

# The training problem as the C++ core sees it, on the standardised scale.
core_problem <- function(fit, rows = fit$rows) {
  scaling <- fit$scaling
  definition <- family_definition(fit$family)
  rows <- core_rows(fit, rows)
  own_targets <- !is.null(definition$core_targets)
  targets <- if (own_targets) definition$core_targets(rows$observed, fit$response) else rows$observed$targets
  x <- design_matrix(fit$design, rows$frame, scaling$x)
  problem <- c(core_inputs(fit, rows, x), list(
    network = fit$network,
    targets = standardise(targets, scaling$targets),
    constants = if (!is.null(definition$constants)) definition$constants(fit$response, scaling),
    weights = case_weights(rows) * (rows$power %||% 1),
    family_parameters = fit_parameter_table(fit),
    prior = if (!is.null(fit$prior)) fit_prior_blocks(fit),
    signs = from_terms(fit, "signs"),
    shifts = from_terms(fit, "shifts", rows, contrasted(x, contrast_blocks(fit)))
  ))
  problem$x <- contrasted(problem$x, contrast_blocks(fit))
  with_terms(problem, from_terms(fit, "core", rows))
}

# A function from standardised inputs to the problem that evaluates them, under the first coef_count() parameters.
input_problem <- function(fit) {
  blocks <- contrast_blocks(fit)
  terms <- design_terms(fit)
  used <- which(!is_slope(column_marks(fit$design)))
  function(x) {
    if (length(used) < ncol(x)) x <- x[, used, drop = FALSE]
    with_terms(list(network = fit$network, x = contrasted(x, blocks)), terms)
  }
}

coef_count <- function(fit) {
  parameter_count(fit$network) + NROW(from_terms(fit, "direct", combine = rbind))
}

# Those parameters, for some `networks`.
input_parameters <- function(fit, networks = TRUE) {
  fit$parameters[seq_len(coef_count(fit)), networks, drop = FALSE]
}
