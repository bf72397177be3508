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
    family_parameters = fit$family_parameters[, index], regressions = fit$regressions[, index],
    output_sds = fit$output_sds[, index]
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

parameter_errors <- function(fit) {
  errors <- family_definition(fit$family)$parameter_errors
  if (!is.null(errors)) Filter(length, errors(fit))
}

# Those of some joint `draws`, as the core holds them.
drawn_family_parameters <- function(fit, draws) {
  factors <- unlist(lapply(seq_len(ncol(fit$parameters)), drawn_noise_factors, fit = fit))
  values <- noisy_parameters(fit, (draws - 1) %/% draws_per_mode(fit) + 1, factors[draws])
  errors <- parameter_errors(fit)
  for (name in names(errors)) {
    own <- fit_parameter_table(fit)$name == name
    values[own, ] <- values[own, ] * error_factors(errors[[name]], draws)
  }
  values
}

as_named_parameters <- function(fit, family_parameters) {
  named_parameters(replace(fit, "family_parameters", list(family_parameters)), seq_len(ncol(family_parameters)))
}

# parameters x draws: how far each of a mode's joint draws lies from it.
mode_shifts <- function(fit, covariances, mode) {
  shifts <- core_covariance_draws(covariances[[mode]], nrow(fit$parameters), draws_per_mode(fit), fit$seed, mode)
  shifts <- shifts * rep(sqrt(drawn_noise_factors(fit, mode)), each = nrow(shifts))
  # These draws stand for the Gaussian in every prediction, so their mean must be its own.
  if (has_groups(fit)) shifts - rowMeans(shifts) else shifts
}

linearised_outputs <- function(fit, cores, joint, components) {
  if (joint) linearised_draws(fit, cores, components) else linearised_gaussians(fit, cores)
}

# Beyond these degrees of freedom, the noise's uncertainty widens a 95% interval by under 1%.
known_noise_df <- 120
noise_nodes <- 8

# A component for each mode and, on few rows, each of some values of its noise.
linearised_gaussians <- function(fit, cores) {
  covariances <- mode_covariances(fit, cores)
  at_modes <- network_outputs(fit, cores, FALSE, NULL)
  rows_at <- input_problem(fit)
  errors <- parameter_errors(fit)
  df <- fit$modes$noise_df
  nodes <- if (min(df) < known_noise_df) noise_nodes else 1
  modes <- rep(seq_along(df), each = nodes)
  factors <- if (nodes > 1) c(mapply(noise_factors, df, nodes, (seq_along(df) - 0.5) / length(df))) else 1 + 0 * modes
  parameters <- as_named_parameters(fit, noisy_parameters(fit, modes, factors))
  function(x) {
    covariance <- core_output_covariances(rows_at(x), fit$parameters, covariances, cores)[, , , modes, drop = FALSE]
    list(
      mean = at_modes(x)$mean[, , modes, drop = FALSE], parameters = parameters, parameter_errors = errors,
      covariance = covariance * rep(factors, each = length(covariance) / length(modes)), textbook = fit$method$textbook
    )
  }
}

linearised_draws <- function(fit, cores, components) {
  covariances <- mode_covariances(fit, cores)
  at_modes <- network_outputs(fit, cores, FALSE, NULL)
  rows_at <- input_problem(fit)
  count <- draws_per_mode(fit)
  components <- components %||% seq_len(draw_count(fit))
  modes <- (components - 1) %/% count + 1
  parameters <- as_named_parameters(fit, drawn_family_parameters(fit, components))
  networks <- input_parameters(fit)
  shifts <- lapply(seq_along(covariances), function(m) {
    mode_shifts(fit, covariances, m)[seq_len(nrow(networks)), components[modes == m] - (m - 1) * count, drop = FALSE]
  })
  function(x, among = rep(TRUE, length(modes))) {
    mixture <- select_components(at_modes(x), modes[among])
    mixture$parameters <- lapply(parameters, function(values) values[, among, drop = FALSE])
    for (m in unique(modes[among])) {
      own <- modes[among] == m
      shift <- core_output_shifts(rows_at(x), networks[, m], shifts[[m]][, among[modes == m], drop = FALSE])
      mixture$mean[, , own] <- mixture$mean[, , own, drop = FALSE] + shift
    }
    mixture
  }
}

# The outputs of some `components` of a slim fit, whose networks are modes that each have a shift.
shifted_outputs <- function(fit, problem, components, cores) {
  modes <- fit$shifts$modes[components]
  networks <- input_parameters(fit, components[!duplicated(modes)])
  outputs <- core_values(problem, networks, length(fit$network$hidden), cores)
  outputs <- outputs[, , match(modes, unique(modes)), drop = FALSE]
  for (m in seq_len(ncol(networks))) {
    own <- modes == unique(modes)[m]
    shifts <- core_output_shifts(problem, networks[, m], fit$shifts$values[, components[own], drop = FALSE])
    outputs[, , own] <- outputs[, , own, drop = FALSE] + shifts
  }
  outputs
}

# The fit with a network for each joint draw, whose groups have that draw's effects and variation. All else is the
# mode's.
with_drawn_groups <- function(fit, cores) {
  covariances <- mode_covariances(fit, cores)
  blocks <- effect_blocks(fit)
  pairs <- effect_pairs(blocks)
  places <- function(block) blocks$before[block] + seq_len(blocks$count[block])
  shifts <- lapply(seq_along(covariances), function(mode) {
    own <- mode_shifts(fit, covariances, mode)
    own[seq_len(blocks$before[1]), ] <- 0
    # The Gaussian is that of the innovations.
    for (r in seq_len(nrow(pairs))) {
      own[places(pairs$block[r]), ] <- own[places(pairs$block[r]), ] +
        fit$regressions[pairs$number[r], mode] * own[places(pairs$source[r]), ]
    }
    own
  })
  modes <- rep(seq_along(covariances), each = draws_per_mode(fit))
  fit$parameters <- fit$parameters[, modes, drop = FALSE] + do.call(cbind, shifts)
  fit$family_parameters <- fit$family_parameters[, modes, drop = FALSE]
  replace(fit, names(fit$drawn_scales), fit$drawn_scales)
}
