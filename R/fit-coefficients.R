# A fit's weights by name and, with no hidden layer, its coefficients as lm() and glm() give them.

# Coefficients are `offset + map %*% parameters`, for the first coef_count() parameters. They come output by output, and
# each has a `term` and an `output`.
coefficient_map <- function(fit) {
  design <- fit$design
  weights <- direct_weights(fit)
  # A variable that is both an input and linear has one coefficient.
  originals <- original_columns(design)
  columns <- unique(originals[setdiff(weights$from, 0)])
  columns <- columns[order(design$kept[columns] < 0, abs(design$kept[columns]))]
  terms <- c("(Intercept)", without_markers(design$columns, column_marks(design))[columns])
  link <- fit$scaling$link
  first <- length(terms) * (weights$to - 1) + 1
  gains <- link$scale[weights$to] / c(1, fit$scaling$x$scale)[weights$from + 1]
  map <- matrix(0, length(terms) * fit$network$outputs, coef_count(fit))
  map[cbind(first, weights$index)] <- -gains * c(0, fit$scaling$x$center)[weights$from + 1]
  map[cbind(first + match(c(0, originals)[weights$from + 1], columns, 0), weights$index)] <- gains
  outputs <- rep(fit$response$outputs, each = length(terms))
  offset <- c(outer(terms == terms[1], link$center))
  # A softmax knows only how its classes differ, so each is compared with the first.
  if (has_link(fit, "softmax")) {
    base <- seq_along(terms)
    map <- map[-base, , drop = FALSE] - map[rep(base, fit$network$outputs - 1), , drop = FALSE]
    outputs <- outputs[-base]
    offset <- offset[-base]
  }
  term <- rep_len(terms, nrow(map))
  rownames(map) <- if (length(term) > length(terms)) paste0(outputs, ":", term) else term
  list(map = map, offset = offset, term = term, output = outputs)
}

# Named coefficients x `networks`.
coefficient_draws <- function(fit, networks = TRUE) {
  linear <- coefficient_map(fit)
  linear$offset + linear$map %*% input_parameters(fit, networks)
}

# The posterior mean, or the best mode.
central_coefficients <- function(fit) {
  if (!has_identified_weights(fit)) {
    refuse(c(
      "A hidden layer's weights differ from draw to draw while the function stays the same, so they have no
       estimates or intervals.",
      i = "Use {.fn summary}, {.fn relevance} or {.fn predict}, or fit with {.code hidden = 0}."
    ))
  }
  rowMeans(coefficient_draws(fit, central_networks(fit)))
}

central_networks <- function(fit) {
  if (method_definition(fit$method)$samples) TRUE else fit$default_network
}

has_identified_weights <- function(fit) {
  length(fit$network$hidden) == 0
}

# With several outputs, terms x outputs, as for lm().
shaped_coefficients <- function(fit, values) {
  labels <- lapply(coefficient_map(fit)[c("term", "output")], unique)
  if (length(labels$output) == 1) values else matrix(values, ncol = length(labels$output), dimnames = unname(labels))
}

network_weights <- function(fit, which = NULL) {
  stats::setNames(c(coef_draws(fit, network_index(fit, which))), coef_names(fit))
}

# Named weights x `networks`, for the design's own columns.
coef_draws <- function(fit, networks = TRUE) {
  structure(mix_levels(input_parameters(fit, networks), weight_contrasts(fit)), dimnames = list(coef_names(fit), NULL))
}

coef_names <- function(fit) {
  direct <- from_terms(fit, "direct", combine = rbind)
  c(
    weight_names(fit$network, fit$design$columns, fit$response$outputs),
    sprintf("%s->%s", fit$design$columns[direct$from], fit$response$outputs[direct$to])
  )
}

network_index <- function(fit, which) {
  which <- check_count(which %||% fit$default_network, name = "which")
  if (which > ncol(fit$parameters)) {
    refuse("{.arg which} is {which}, but the fit has {ncol(fit$parameters)} network{?s}.")
  }
  which
}

# By parameter. MAP's decay stands for a prior, which for least squares is in units of the noise.
prior_precisions <- function(fit) {
  if (!is.null(fit$prior)) {
    typical <- apply(fit$precisions[, central_networks(fit), drop = FALSE], 1, stats::median)
    return(typical[fit_prior_blocks(fit)$block])
  }
  weights <- direct_weights(fit)
  noise <- if (uses_least_squares(fit)) fit$family_parameters[weights$to[order(weights$index)], 1] / 2 else 1
  precisions <- noise * map_penalty(fit, 1)$weight_precisions
  # A softmax has no curvature along a shift of all its outputs, so that needs some prior.
  replace(pmax(precisions, 1e-6 * sum(case_weights(fit$rows)) * has_link(fit, "softmax")), fit$pruned[[1]]$index, 1e100)
}
