# The outputs of a Laplace fit: its networks, linearised around their modes.

draws_per_mode <- function(fit) {
  ceiling(1000 / ncol(fit$parameters))
}

# A network of a Laplace or MAP fit, as the core takes it. A pruned weight has infinite precision.
stored_mode <- function(fit, index) {
  precisions <- method_definition(fit$method)$penalty(fit, index)
  precisions$weight_precisions[fit$pruned[[index]]$index] <- Inf
  c(list(weights = fit$parameters[, index]), precisions)
}

stored_mode_tasks <- function(fit, indices = seq_len(ncol(fit$parameters))) {
  lapply(indices, function(index) list(index = index, mode = stored_mode(fit, index)))
}

laplace_penalty <- function(fit, index) {
  list(
    weight_precisions = fit$precisions[fit_prior_blocks(fit)$block, index],
    family_parameters = fit$family_parameters[, index]
  )
}

mode_covariances <- function(fit, cores, indices = seq_len(ncol(fit$parameters))) {
  if (!is.null(fit$covariances)) {
    return(fit$covariances[indices])
  }
  lapply(approximate_modes(fit, indices, run_options(cores, FALSE), keep = TRUE), `[[`, "covariance")
}

# weights x draws: how far each of a mode's joint draws lies from it.
mode_shifts <- function(fit, covariances, mode) {
  core_covariance_draws(covariances[[mode]], nrow(fit$parameters), draws_per_mode(fit), fit$seed, mode)
}

linearised_outputs <- function(fit, cores, joint, components) {
  covariances <- mode_covariances(fit, cores)
  at_modes <- network_outputs(fit, cores, FALSE, NULL)
  rows_at <- input_problem(fit)
  errors <- family_definition(fit$family)$parameter_errors
  if (!is.null(errors)) errors <- errors(fit)
  if (!joint) {
    return(function(x) {
      c(at_modes(x), list(
        covariance = core_output_covariances(rows_at(x), fit$parameters, covariances, cores),
        parameter_errors = errors
      ))
    })
  }

  count <- draws_per_mode(fit)
  components <- components %||% seq_len(draw_count(fit))
  modes <- (components - 1) %/% count + 1
  shifts <- lapply(seq_along(covariances), function(m) {
    mode_shifts(fit, covariances, m)[, components[modes == m] - (m - 1) * count, drop = FALSE]
  })
  function(x, among = rep(TRUE, length(modes))) {
    mixture <- select_components(at_modes(x), modes[among])
    for (m in unique(modes[among])) {
      own <- modes[among] == m
      shift <- core_output_shifts(rows_at(x), fit$parameters[, m], shifts[[m]][, among[modes == m], drop = FALSE])
      mixture$mean[, , own] <- mixture$mean[, , own, drop = FALSE] + shift
    }
    with_parameter_errors(mixture, errors, components[among])
  }
}
