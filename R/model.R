# From training data to a model, and from a model to a fit.

# Raise this, and migrate older fits in check_fit(), whenever a stored field changes its meaning.
format_version <- 1L

# Everything about a model that the data decide.
specify_model <- function(training, family, standardize, run) {
  rows <- training$rows
  name <- training$design$response_name
  y <- as_response(training$y, name, row.names(rows$frame))
  inferred <- is.null(family)
  family <- if (inferred) infer_family(y, name) else as_family(family)
  if (inferred && family$name == "gaussian" && !is.null(rows$offset) && is_whole(y, 0)) {
    tell(run, "{.var {name}} is taken as gaussian. For counts with an exposure, give {.code family = \"poisson\"}.")
  }
  definition <- family_definition(family)
  response <- c(list(name = name), definition$describe(y, name))
  rows$observed <- definition$encode(y, response, row.names(rows$frame))
  rows$offset <- as_offset(rows$offset, response, family, row.names(rows$frame))

  model <- list(
    format_version = format_version, family = family, response = response, rows = rows,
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

fit_model <- function(model, run) {
  started <- proc.time()
  fit <- structure(model, class = "bayesmlp")
  fit <- method_definition(model$method)$fit(fit, run)
  fit$time <- seconds_since(started)
  fit
}

seconds_since <- function(started) {
  time <- proc.time() - started
  c(elapsed = time[["elapsed"]], cpu = time[["user.self"]] + time[["sys.self"]])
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
    offsets = standardise(rows$offset %||% array(0, dim(rows$observed$targets)), scaling$offsets),
    weights = case_weights(rows),
    noise = noise_prior(fit$family, scaling),
    prior = if (!is.null(fit$prior)) prior_groups(fit$prior, fit$network, fit$design$column_terms)
  )
}

# The same model, fitted afresh to some of its rows and standardised by them.
refit_to_rows <- function(fit, index, run) {
  fit$rows <- slice_rows(fit$rows, index)
  fit <- with_inputs(fit, list(quiet = TRUE))
  fit$network$inputs <- length(fit$design$columns)
  fit$pruned <- NULL
  fit_model(fit, run)
}
