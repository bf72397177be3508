# The outputs of a Laplace fit: its networks, linearised around their modes.

draws_per_mode <- function(fit) {
  ceiling(1000 / ncol(fit$parameters))
}

# The joint draws come mode by mode.
modes_of <- function(fit, draws) {
  (draws - 1) %/% draws_per_mode(fit) + 1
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
    family_parameters = fit$family_parameters[, index], regressions = fit$regressions[, index],
    output_sds = fit$output_sds[, index], fields = if (has_gp(fit)) fit$fields[, index]
  )
}

mode_covariances <- function(fit, cores, indices = seq_len(ncol(fit$parameters))) {
  if (!is.null(fit$covariances)) {
    return(fit$covariances[indices])
  }
  lapply(approximate_modes(fit, indices, run_options(cores, FALSE), keep = TRUE), `[[`, "covariance")
}

# So many equally likely multiples of the noise's variance, each a `share` of the way through its own stretch of the
# posterior. They multiply the Gaussian's covariance too, which makes it Student's, as in a linear model.
noise_factors <- function(df, count, share = 0.5) {
  if (is.finite(df)) df / stats::qchisq((seq_len(count) - share) / count, df) else rep(1, count)
}

# Those of a mode's joint draws. Neighbours are unlike.
drawn_noise_factors <- function(fit, mode) {
  count <- draws_per_mode(fit)
  noise_factors(fit$modes$noise_df[mode], count)[rank(golden_sequence(count))]
}

# The family's parameters of some `modes`, each with its noise multiplied by one of the `factors`.
noisy_parameters <- function(fit, modes, factors) {
  table <- fit_parameter_table(fit)
  fit$family_parameters[, modes, drop = FALSE] *
    outer(-table$sharpening * (table$shape > 0), factors, function(power, factor) factor^power)
}

# A root of the covariance of the logarithms of any parameters that move with the weights, under their name.
parameter_errors <- function(fit, step = 1e-4) {
  table <- fit_parameter_table(fit)
  own <- which(table$moves & table$shape > 0)
  if (length(own) == 0) {
    return(NULL)
  }
  problem <- core_problem(fit)
  if (has_gp(fit)) problem$x[, problem$field$column] <- fit$fields[2 + problem$field$places, fit$default_network]
  values <- fit$family_parameters[, fit$default_network]
  slopes_at <- function(place, shift) {
    problem$family_parameters$start <- replace(values, place, values[place] * exp(shift))
    core_gradient(problem, fit$parameters[, fit$default_network], FALSE)$by_moving
  }
  curvature <- sapply(own, function(place) slopes_at(place, step) - slopes_at(place, -step)) / (2 * step)
  # The prior's, as in the core's MovingParameters: of (position / reach)^4, and of a Gaussian with a gamma precision.
  parts <- eigen(curvature + diag(12 * log(values[own])^2 / table$reach[own]^4, length(own)), symmetric = TRUE)
  prior <- (table$shape[own[1]] + length(own) / 2) / (table$rate[own[1]] + sum(log(values[own])^2) / 2)
  sds <- (pmax(parts$values, 0) + prior)^-0.5
  # The symmetric root, since the signs of eigenvectors turn on rounding.
  stats::setNames(list(parts$vectors %*% (sds * t(parts$vectors))), table$name[own[1]])
}

# Those of some joint `draws`, as the core holds them.
drawn_family_parameters <- function(fit, draws) {
  factors <- unlist(lapply(seq_len(ncol(fit$parameters)), drawn_noise_factors, fit = fit))
  values <- noisy_parameters(fit, modes_of(fit, draws), factors[draws])
  errors <- fit$response$parameter_errors
  for (name in names(errors)) {
    own <- fit_parameter_table(fit)$name == name
    values[own, ] <- values[own, ] * error_factors(errors[[name]], draws)
  }
  values
}

# The first `size` parameters x `draws`: how far each joint draw lies from its mode.
draw_shifts <- function(fit, draws, cores, size = nrow(fit$parameters)) {
  covariances <- mode_covariances(fit, cores)
  modes <- modes_of(fit, draws)
  count <- draws_per_mode(fit)
  shifts <- matrix(0, size, length(draws))
  for (mode in unique(modes)) {
    own <- core_covariance_draws(covariances[[mode]], nrow(fit$parameters), count, fit$seed, mode)
    own <- own * rep(sqrt(drawn_noise_factors(fit, mode)), each = nrow(own))
    # These draws stand for the Gaussian in every prediction, so their mean must be its own.
    if (has_latent_terms(fit)) own <- own - rowMeans(own)
    shifts[, modes == mode] <- own[seq_len(size), draws[modes == mode] - (mode - 1) * count]
  }
  shifts
}

# A result's networks for some joint `draws`: each is its mode's, with the `shifts` along which that is linearised.
linearised_networks <- function(fit, draws, cores) {
  modes <- modes_of(fit, draws)
  shifts <- fit$drawn_shifts[, draws, drop = FALSE] %||% draw_shifts(fit, draws, cores, coef_count(fit))
  list(
    parameters = input_parameters(fit, modes), family_parameters = drawn_family_parameters(fit, draws),
    shifts = list(values = shifts, modes = modes)
  )
}

linearised_outputs <- function(fit, cores, joint, components) {
  if (!joint) {
    return(linearised_gaussians(fit, cores))
  }
  networks <- linearised_networks(fit, components %||% seq_len(draw_count(fit)), cores)
  network_outputs(replace(fit, names(networks), networks), cores, TRUE, NULL)
}

# Beyond these degrees of freedom, the noise's uncertainty widens a 95% interval by under 1%.
known_noise_df <- 120
noise_nodes <- 8

# A component for each mode and, on few rows, each of some values of its noise.
linearised_gaussians <- function(fit, cores) {
  covariances <- mode_covariances(fit, cores)
  at_modes <- network_outputs(fit, cores, FALSE, NULL)
  rows_at <- input_problem(fit)
  df <- fit$modes$noise_df
  nodes <- if (min(df) < known_noise_df) noise_nodes else 1
  modes <- rep(seq_along(df), each = nodes)
  factors <- if (nodes > 1) c(mapply(noise_factors, df, nodes, (seq_along(df) - 0.5) / length(df))) else 1 + 0 * modes
  noisy <- replace(fit, "family_parameters", list(noisy_parameters(fit, modes, factors)))
  parameters <- named_parameters(noisy, seq_along(modes))
  function(x) {
    covariance <- core_output_covariances(rows_at(x), fit$parameters, covariances, cores)[, , , modes, drop = FALSE]
    list(
      mean = at_modes(x)$mean[, , modes, drop = FALSE], parameters = parameters,
      covariance = covariance * rep(factors, each = length(covariance) / length(modes)), textbook = fit$method$textbook
    )
  }
}

# The fit with a network for each joint draw, whose latent terms have that draw's effects and variation. All else is the
# mode's, and the `drawn_shifts` of that are kept for linearised_networks().
draw_laplace_terms <- function(fit, cores) {
  draws <- seq_len(draw_count(fit))
  modes <- modes_of(fit, draws)
  shifts <- draw_shifts(fit, draws, cores)
  fit$drawn_shifts <- shifts[seq_len(coef_count(fit)), , drop = FALSE]
  shifts[seq_len(coef_count(fit)), ] <- 0
  # The Gaussian is that of the innovations.
  shifts <- from_innovations(shifts, fit_prior_blocks(fit), fit$regressions[, modes, drop = FALSE])
  fit$parameters <- fit$parameters[, modes, drop = FALSE] + shifts
  fit$family_parameters <- fit$family_parameters[, modes, drop = FALSE]
  replace(fit, names(fit$drawn_scales), fit$drawn_scales)
}
