# A fit's outputs at some rows, as a mixture; see numeric-mixture.R.

# Returns a function from rows to their mixture. With `joint`, the components are points that are
# consistent across rows and calls. `components` picks some of them. If `crossed`, each is repeated for
# all the variants of rows with missing values or unseen levels.
mixture_source <- function(fit, cores, joint = FALSE, components = NULL,
                           outputs = method_definition(fit$method)$outputs, crossed = is_crossed(fit, joint)) {
  joint <- is_joint(fit, joint, outputs)
  with_effects <- if (joint) with_drawn_terms(fit, cores) else fit
  fit$drawn_shifts <- with_effects$drawn_shifts
  network_at <- outputs(fit, cores, joint, components)
  components <- components %||% seq_len(if (joint) draw_count(fit) else ncol(fit$parameters))
  mixture_at <- over_variants(fit, network_at, components, crossed, cores)
  link <- fit$scaling$link
  function(rows) {
    mixture <- mixture_at(rows)
    size <- nrow(rows$frame)
    if (any(link$scale != 1 | link$center != 0)) {
      mixture$mean <- mixture$mean * rep(link$scale, each = size) + rep(link$center, each = size)
    }
    draws <- rep(components, each = dim(mixture$mean)[3] / length(components))
    mixture$mean <- through_terms(
      with_effects, "add", mixture$mean, rows, draws, input_values(fit, rows, components, crossed, cores)
    )
    if (!is.null(mixture$covariance)) {
      mixture$covariance <- mixture$covariance * rep(tcrossprod(link$scale), each = size)
    }
    check_outputs(mixture$mean, mixture$covariance)
    mixture[c("unit", "response", "cores")] <- list(fit$scaling$targets$scale[1], fit$response, cores)
    mixture
  }
}

# The fit as it gives a new observation's distribution: with any calibration of its noise and of its networks' spread.
# The uncertainty of its means is left as it is. Each draw has its own factor, and together they are log-normal.
predictive_fit <- function(fit) {
  calibration <- fit$response$calibration
  if (any(c(calibration$factor - 1, calibration$unevenness) != 0)) {
    scores <- stats::qnorm(golden_sequence(ncol(fit$parameters)))
    fit$narrowing <- calibration$factor * exp((calibration$unevenness %||% 0) * scores)
    # These are bound to the weights, and make up for some of the networks' differences, so they must narrow alike.
    bound <- fit_parameter_table(fit)$moves
    logs <- log(fit$family_parameters[bound, , drop = FALSE])
    center <- rowMeans(logs[, central_draws(fit), drop = FALSE])
    fit$family_parameters[bound, ] <- exp(center + rep(fit$narrowing, each = nrow(logs)) * (logs - center))
    fit$family_parameters <- fit$family_parameters / t(outer(fit$narrowing, 2 * is_noise_precision(fit), `^`))
  }
  fit
}

# The draws towards whose mean a calibration narrows.
central_draws <- function(fit) {
  evenly_spaced(ncol(fit$parameters), 40)
}

# Latent terms' effects are added draw by draw, so with them the method's own `outputs` are always joint.
is_joint <- function(fit, joint, outputs) {
  joint || has_latent_terms(fit) && identical(outputs, method_definition(fit$method)$outputs)
}

# Modes are too few to take a variant each.
is_crossed <- function(fit, joint) {
  !method_definition(fit$method)$samples && (!joint || !has_uncertainty(fit))
}

# The `outputs` of a method whose components are the stored networks themselves.
network_outputs <- function(fit, cores, joint, components) {
  components <- components %||% seq_len(ncol(fit$parameters))
  parameters <- input_parameters(fit, components)
  problem_at <- input_problem(fit)
  own <- named_parameters(fit, components)
  function(x, among = NULL) {
    networks <- if (is.null(among)) parameters else parameters[, among, drop = FALSE]
    problem <- problem_at(x)
    mean <- if (is.null(fit$shifts)) {
      core_values(problem, networks, length(fit$network$hidden), cores)
    } else {
      shifted_outputs(fit, problem, components[among %||% TRUE], cores)
    }
    if (!is.null(fit$narrowing)) {
      usual <- input_parameters(fit, central_draws(fit))
      center <- c(average_components(core_values(problem, usual, length(fit$network$hidden), cores)))
      mean <- center + rep(fit$narrowing[components[among %||% TRUE]], each = length(center)) * (mean - center)
    }
    list(mean = mean, parameters = own)
  }
}

# Applies `summarise(mixture, rows)`, which returns a matrix with a row for each row, to blocks of
# rows, so that memory does not grow with rows x components. Rows that are not usable get NA. The other
# arguments are mixture_source()'s.
over_blocks <- function(fit, rows, summarise, cores, joint = FALSE, components = NULL,
                        outputs = method_definition(fit$method)$outputs, crossed = is_crossed(fit, joint)) {
  if (joint) rows <- through_terms(fit, "join", rows, components %||% seq_len(draw_count(fit)), cores)
  joint <- is_joint(fit, joint, outputs)
  mixture_at <- mixture_source(fit, cores, joint, components, outputs, crossed)
  rows[c("data", "other_data")] <- NULL
  points <- if (is.null(components)) draw_count(fit) else length(components)
  per_row <- max(fit$network$outputs, length(fit$response$means)) * points + length(fit$design$columns)
  result <- NULL
  for (index in row_blocks(fit, rows, per_row, crossed) %||% list(integer())) {
    block <- if (length(index) > 0) slice_rows(rows, index) else example_row(fit)
    values <- as.matrix(summarise(mixture_at(block), block))
    if (is.null(result)) {
      check_memory(as.numeric(nrow(rows$frame)) * ncol(values), "The result", "Use fewer rows")
      result <- matrix(NA_real_, nrow(rows$frame), ncol(values))
    }
    result[index, ] <- values[seq_along(index), ]
  }
  result
}

# With no usable row, this one shows a result's width.
example_row <- function(fit) {
  if (!is_slim(fit)) {
    return(slice_rows(fit$rows, 1))
  }
  row <- slice_rows(fit$rows[names(fit$rows) != "data"], NA_integer_)
  row[c("weights", "inputs")] <- list(1, matrix(0, 1, length(fit$design$columns)))
  row$frame <- data.frame(row.names = 1)
  rapply(row, function(part) replace(part, TRUE, 1), c("numeric", "matrix"), how = "replace")
}

# The numbers of the usable rows, in blocks whose rows have as many variants. A row takes so many `numbers`, and if
# `crossed`, so many for each variant.
row_blocks <- function(fit, rows, numbers, crossed = FALSE) {
  unlist(recursive = FALSE, lapply(variant_sets(fit, rows, which(is_usable(fit, rows))), function(set) {
    size <- max(16, min(2^14, 2^20 %/% (numbers * if (crossed) set$count else 1)))
    count <- length(set$index)
    lapply(seq(1, count, by = size), function(first) set$index[first:min(first + size - 1, count)])
  }))
}

check_outputs <- function(...) {
  # The sum is the quicker test, but can itself overflow.
  if (!is.finite(sum(...)) && !all(is.finite(c(...)))) {
    refuse("The network's outputs overflowed. Look for extreme values in the predictors.")
  }
}

draw_count <- function(fit) {
  method_definition(fit$method)$draw_count(fit)
}

# Evenly spaced joint draws.
thinned_draws <- function(fit, count) {
  evenly_spaced(draw_count(fit), count)
}

# The outputs of some `components` of a fit whose networks are modes that each have a shift.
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
