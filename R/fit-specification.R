# From training data to a model's specification.

# Everything about a model that the data decide.
specify_model <- function(training, family, method, hidden, standardize, run) {
  has_layer <- if (is.null(hidden)) has_input_terms(training$design) else isTRUE(hidden[1] > 0)
  read <- read_response(training, family, has_layer && method_definition(method)$samples, run)
  rows <- read$rows
  check_predictor_labels(rows, run)
  tell_of_suspect_columns(rows, read$y, training$dotted, run)

  model <- list(
    family = read$family, response = with_noise_shape(read$response, rows), rows = rows, method = method,
    design = training$design, standardize = standardize, na.action = training$na_action
  )
  model$rows$offset <- as_offset(rows$offset, model, row.names(rows$frame))
  tell_of_empty_columns(rows, run)
  model <- with_inputs(model, run)
  from_terms(model, "check", run)
  check_monotone(model)
  model <- with_outliers_handled(model)
  definition <- family_definition(model$family)
  pilot <- function(model, most = most_pilot_rows, hidden = pilot_units) pilot_fit(model, most, hidden, run)
  if (!is.null(definition$learn)) model$response <- definition$learn(model, pilot)
  if (has_layer && !is.null(definition$kurtosis)) model$response <- with_excess_dispersion(model, pilot)
  model
}

# Chooses the columns, and what the terms need, by the model's own rows.
with_inputs <- function(model, run) {
  model$design <- screen_terms(choose_columns(model$design, model$rows, run), model$rows)
  if (isTRUE(model$design$chooses_hidden)) model$design <- with_standout_values(model$design, model$rows)
  learn_terms(model)
}

pilot_units <- 10

# A small network, on a sample of the rows. Its direct connections let a trend carry on through the bound.
pilot_fit <- function(model, most, hidden, run) {
  if (nrow(model$rows$frame) > most) {
    model$rows <- slice_rows(model$rows, representative_rows(model, most))
    model$rows$weights[] <- 1
  }
  model$design$chooses_hidden <- NULL
  model <- learn_terms(model)
  outputs <- length(model$response$outputs)
  model$network <- network_shape(input_count(model$design), hidden, outputs, model$family$name, "tanh", TRUE)
  model[c("prior", "method", "seed", "standardize")] <- list(prior_normal(), method_mcmc(2, 60, 40, 48), 1L, TRUE)
  suppressWarnings(fit_model(model, run_options(run$cores, FALSE, quiet = TRUE)), classes = "bayesmlp_warning")
}
