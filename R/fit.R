# The one definition of a fit: a specification, which says what is fitted, and a result. Whatever
# changes a fit builds a new one here, from a specification and a whole result.

# Raise this, and add a step to migrate_fit(), whenever a stored field changes its meaning.
format_version <- 8L

specification_fields <- c(
  "call", "family", "response", "design", "rows", "na.action", "standardize", "scaling", "imputer", "network",
  "prior", "method", "seed"
)

# Every result has these, and then its method's `fields`:
#   parameters         the weights and then the terms' parameters x networks, on the standardised scale
#   family_parameters  the family's own x networks, as the core holds them
#   default_network    the one that as_network() gives
network_fields <- c("parameters", "family_parameters", "default_network")

specification <- function(fit) {
  lapply(rlang::set_names(specification_fields), function(field) fit[[field]])
}

result_fields <- function(model) {
  c(network_fields, method_definition(model$method)$fields)
}

result_of <- function(fit) {
  lapply(rlang::set_names(result_fields(fit)), function(field) fit[[field]])
}

# `model` may be an earlier fit, of which only the specification is used.
new_fit <- function(model, result, time) {
  fields <- result_fields(model)
  stopifnot(
    "a result has all of its method's fields and no other" = setequal(names(result), fields),
    "a result's weights fit the network" = nrow(result$parameters) == total_size(model),
    "each network has the family's parameters" = identical(
      dim(result$family_parameters), c(length(fit_parameter_table(model)$name), ncol(result$parameters))
    ),
    "the default is one of the networks" = result$default_network %in% seq_len(ncol(result$parameters))
  )
  structure(
    c(list(format_version = format_version), specification(model), result[fields], list(time = time)),
    class = "bayesmlp"
  )
}

# The networks that the core returned, task after task: the start of a result.
networks_of <- function(model, results) {
  parameters <- matrix(field_of(results, "weights"), total_size(model))
  list(
    parameters = parameters,
    family_parameters = matrix(field_of(results, "family_parameters"), ncol = ncol(parameters))
  )
}

# A specification with part of a result, which is enough to evaluate its networks.
draft_fit <- function(model, result) {
  c(specification(model), result)
}

# Every function that takes a fit starts here, and goes on with what this returns. `slim` says whether it can do
# without the training rows.
open_fit <- function(fit, name = deparse(substitute(fit)), slim = FALSE) {
  if (!inherits(fit, "bayesmlp")) {
    refuse(c(
      "{.arg {name}} must be a model from {.fn bayesmlp}.",
      i = if (inherits(fit, c("model_fit", "workflow"))) "Take it out with {.fn parsnip::extract_fit_engine}."
    ))
  }
  if (!isTRUE(fit$format_version <= format_version)) {
    refuse("This fit was saved by a later version of bayesmlp. Update the package to use it.")
  }
  if (is_slim(fit) && !slim) refuse_slim("This")
  if (fit$format_version < format_version) migrate_fit(fit) else fit
}

# Shared errors are looked for only if the data's `unused` columns are given, though there may be none.
fit_model <- function(model, run, unused = NULL) {
  model$scaling <- learn_scaling(model, model$rows)
  started <- proc.time()
  model <- learn_missing(model, run$cores)
  definition <- method_definition(model$method)
  if (imputes(model)) model$rows$imputations <- draw_imputations(model, run)
  model$rows$power <- quasi_power(model)
  if (isTRUE(model$design$chooses_hidden)) {
    model$network$hidden <- as.integer(definition$default_hidden(model))
    model$network$hidden <- definition$choose_hidden(specification(model), run)
  }
  model <- with_design_effect(model, run)
  result <- definition$fit(specification(model), run)
  model$method <- result$method %||% model$method
  result <- with_sandwich(model, result[names(result) != "method"])
  fit <- new_fit(with_balanced_total(model, result, run$cores), result, seconds_since(started))
  fit$response$parameter_errors <- if (!is.null(fit$modes)) parameter_errors(fit)
  fit$response$calibration <- learn_calibration(fit, run$cores)
  fit$design$shared_errors <- if (!is.null(unused)) shared_errors(fit, unused)
  report_problems(fit)
}

# The same model, fitted afresh to other `rows`, standardised by them and pruned as much.
refit_to_rows <- function(fit, rows, run) {
  model <- specification(fit)
  model$rows <- with_survey_scale(rows, fit)
  model <- with_inputs(model, utils::modifyList(run, list(quiet = TRUE)))
  model$network$inputs <- input_count(model$design)
  refitted <- fit_model(model, run)
  # A column that is constant in these rows has taken its weights with it.
  excess <- parameter_count(model$network) - (parameter_count(fit$network) - NROW(fit$pruned[[1]]))
  if (excess > 0) prune_weights(refitted, excess, run$cores, run$verbose) else refitted
}
