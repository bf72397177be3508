# Whatever the method, the posterior of the outputs at some rows is an equal mixture of Gaussians,
# on the link scale and in the data's units:
#   mean        rows x outputs x components
#   covariance  rows x outputs x outputs x components; NULL if the components are points
#   parameters  the family's own: for each name, a matrix with a column per component
#   unit        the first output's scale
#   response    the fit's, and the `cores` that may be used
# and for Gaussian components, any `parameter_errors` of the family's, and whether they are the `textbook` method's.

# Returns a function from rows to their mixture. With `joint`, the components are points that are
# consistent across rows and calls. `components` picks some of them. If `crossed`, each is repeated for
# all the variants of rows with missing values or unseen levels.
mixture_source <- function(fit, cores, joint = FALSE, components = NULL,
                           outputs = method_definition(fit$method)$outputs, crossed = is_crossed(fit, joint)) {
  joint <- is_joint(fit, joint, outputs)
  if (joint && has_groups(fit) && !is.null(fit$modes)) fit$covariances <- mode_covariances(fit, cores)
  with_effects <- if (joint) drawn_groups(fit, cores) else fit
  network_at <- outputs(fit, cores, joint, components)
  components <- components %||% seq_len(component_count(fit, joint))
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
    mixture[c("unit", "response", "cores")] <- list(link$scale[1], fit$response, cores)
    mixture
  }
}

# Groups' effects are added draw by draw, so with them the method's own `outputs` are always joint.
is_joint <- function(fit, joint, outputs) {
  joint || has_groups(fit) && identical(outputs, method_definition(fit$method)$outputs)
}

# Modes are too few to take a variant each.
is_crossed <- function(fit, joint) {
  !method_definition(fit$method)$samples && (!joint || !has_uncertainty(fit))
}

component_count <- function(fit, joint) {
  if (joint) draw_count(fit) else ncol(fit$parameters)
}

# The `outputs` of a method whose components are the stored networks themselves. A `tolerance`, on the standardised
# scale, lets them be rounded.
network_outputs <- function(fit, cores, joint, components, tolerance = 0) {
  components <- components %||% seq_len(ncol(fit$parameters))
  parameters <- input_parameters(fit, components)
  problem_at <- input_problem(fit)
  own <- named_parameters(fit, components)
  function(x, among = NULL) {
    networks <- if (is.null(among)) parameters else parameters[, among, drop = FALSE]
    problem <- problem_at(x)
    mean <- if (is.null(fit$shifts)) {
      core_values(problem, networks, length(fit$network$hidden), cores, tolerance)
    } else {
      shifted_outputs(fit, problem, components[among %||% TRUE], cores)
    }
    list(mean = mean, parameters = own)
  }
}

# Applies `summarise(mixture, rows)`, which returns a matrix with a row for each row, to blocks of
# rows, so that memory does not grow with rows x components. Rows that are not usable get NA. The other
# arguments are mixture_source()'s.
over_blocks <- function(fit, rows, summarise, cores, joint = FALSE, components = NULL,
                        outputs = method_definition(fit$method)$outputs, crossed = is_crossed(fit, joint)) {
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
  row[c("weights", "moved")] <- list(1, matrix(0, 1, length(fit$design$columns)))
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

select_components <- function(mixture, index) {
  list(
    mean = mixture$mean[, , index, drop = FALSE], unit = mixture$unit, response = mixture$response,
    cores = mixture$cores, parameters = lapply(mixture$parameters, function(values) values[, index, drop = FALSE])
  )
}

# Each point's mean response, as rows x means x components.
component_means <- function(mixture, definition) {
  own <- definition$component_means
  if (is.null(own)) definition$inverse_link(mixture$mean) else own(mixture)
}

# Shaped like the means; 0 for points.
output_variances <- function(mixture) {
  if (is.null(mixture$covariance)) {
    return(0)
  }
  variances <- mixture$mean
  for (k in seq_len(dim(variances)[2])) variances[, k, ] <- mixture$covariance[, k, k, ]
  variances
}

# From rows x outputs x components to rows x components.
sum_outputs <- function(values) {
  shape <- dim(values)
  total <- values[, 1, ]
  for (k in seq_len(shape[2])[-1]) total <- total + values[, k, ]
  matrix(total, shape[1], shape[3])
}

average_components <- function(values) {
  rowMeans(values, dims = 2)
}

# A list with a vector, or a matrix of named outputs, for each component.
split_components <- function(values, response) {
  lapply(asplit(values, 3), function(one) {
    if (ncol(one) == 1) c(one) else array(one, dim(one), list(NULL, response$means))
  })
}

# Quantiles, (rows x outputs) x probs, of normal mixtures. `noise`, outputs x components, adds to
# the variances. With no variance at all they are sample quantiles.
mixture_quantiles <- function(means, variances, probs, cores, noise = NULL) {
  if (identical(variances, 0)) variances <- NULL
  overflow <- "The noise's variance overflowed. Look for extreme values in the response."
  if (any(noise == Inf)) refuse(overflow)
  quantiles <- core_quantiles(means, variances, noise, probs, cores)
  if (!is.null(variances %||% noise) && !all(is.finite(quantiles))) refuse(overflow)
  quantiles
}

log_mean_exp <- function(values) {
  largest <- values[cbind(seq_len(nrow(values)), max.col(values, "first"))]
  largest[is.infinite(largest)] <- 0
  largest + log(rowMeans(exp(values - largest)))
}
