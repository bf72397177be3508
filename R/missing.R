# Missing inputs: all that other files may call. The rest of missing-*.R serves these.
#
# Here too are the rows whose factors have unseen levels, since both kinds have several possible inputs.

has_missing <- function(rows) {
  lacks_any(Filter(anyNA, rows$frame))
}

# The model, with what its training rows say about missing values. See missing-inputs.R.
learn_missing <- function(model, cores) {
  model["imputer"] <- list(if (isTRUE(model$design$keeps_missing)) list())
  if (any(has_missing(model$rows))) with_imputer(model, cores) else model
}

# Until a training row has a missing value, the imputer is empty, and is learned when it is needed.
with_imputer <- function(fit, cores) {
  if (identical(fit$imputer, list())) fit$imputer <- learn_imputer(fit, cores)
  fit
}

# The training rows as the core sees them. See missing-training.R.
core_rows <- function(fit, rows = fit$rows) {
  if (is.null(fit$imputer) || !any(has_missing(rows))) rows else method_definition(fit$method)$imputed_rows(fit, rows)
}

# Their `x` and, if the method draws them, what is `missing` of it.
core_inputs <- function(fit, rows, x) {
  if (is.null(fit$imputer) || !anyNA(x)) {
    return(list(x = x))
  }
  if (method_definition(fit$method)$samples) {
    return(sampled_inputs(fit, rows, x))
  }
  list(x = rows$filled %||% expected_inputs(fit, rows, 1L, x))
}

# The rows, with their inputs `filled` by the imputation that is `chosen` for each.
filled_rows <- function(fit, rows, chosen) {
  x <- design_matrix(fit$design, rows$frame, fit$scaling$x)
  if (anyNA(x)) {
    found <- input_imputations(fit, rows, x, 1L)
    x[found$cells] <- found$values[cbind(seq_len(nrow(found$cells)), rep_len(chosen, nrow(x))[found$cells[, 1]])]
    rows$filled <- x
  }
  rows
}

# The standardised inputs, with each missing value at the mean of its imputations.
expected_inputs <- function(fit, rows, cores, x = design_matrix(fit$design, rows$frame, fit$scaling$x)) {
  incomplete <- if (!is.null(fit$imputer)) which(lacks_value(x))
  if (length(incomplete) > 0) fit <- with_imputer(fit, cores)
  rows <- rows[intersect(c("frame", latent_parts), names(rows))]
  for (index in split(as.integer(incomplete), seq_along(incomplete) %/% max(1, 2^16 %/% ncol(x)))) {
    found <- predictive_imputations(fit, slice_rows(rows, index), x[index, , drop = FALSE], cores)
    x[cbind(index[found$cells[, 1]], found$cells[, 2])] <- rowMeans(found$values)
  }
  x
}

# The same, with one imputation of each.
drawn_inputs <- function(fit, rows, cores) {
  input_variants(fit, rows, cores)$at(1)
}

# The rows with those as their `inputs`, which then stand for all of their variants.
with_drawn_inputs <- function(fit, rows, cores) {
  if (any(has_missing(rows))) fit <- with_imputer(fit, cores)
  inputs <- matrix(NA_real_, nrow(rows$frame), length(fit$design$columns))
  for (set in variant_sets(fit, rows, which(is_usable(fit, rows)))) {
    inputs[set$index, ] <- drawn_inputs(fit, slice_rows(rows, set$index), cores)
  }
  # The level that stood in for an unseen one is not the row's.
  for (name in names(rows$unseen)) is.na(rows$frame[[name]]) <- !is.na(rows$unseen[[name]])
  c(rows, list(inputs = inputs))
}

# Turns `outputs_at(x, among)`, a mixture's function of inputs, into one of rows. Each of its `components` takes one of
# a row's possible inputs or, if `crossed`, all of them. See missing-variants.R.
over_variants <- function(fit, outputs_at, components, crossed, cores) {
  force(outputs_at)
  function(rows) {
    if (is.null(rows$inputs) && any(has_missing(rows))) fit <<- with_imputer(fit, cores)
    variants <- input_variants(fit, rows, cores)
    at <- with_shared_imputations(outputs_at, fit, variants$found, components)
    if (variants$count == 1) {
      return(at(variants$at(1)))
    }
    if (crossed) crossed_outputs(at, variants) else paired_outputs(at, variants, components)
  }
}

# A function from a slope's column to its standardised values, as rows x the components that over_variants() gives.
input_values <- function(fit, rows, components, crossed, cores) {
  values <- NULL
  columns <- which(!is_common(fit$design))
  repeated <- function(x, among = TRUE) {
    list(mean = array(x[, columns], c(nrow(x), length(columns), length(components[among]))))
  }
  function(column) {
    values <<- values %||% over_variants(fit, repeated, components, crossed, cores)(rows)$mean
    matrix(values[, match(column, columns), ], nrow(values))
  }
}

# Rows that have the same number of variants: a list with each set's `index` and `count`.
variant_sets <- function(fit, rows, index) {
  flags <- c(list(absent = has_missing(rows)), lapply(rows$unseen, Negate(is.na)))
  varied <- Filter(any, lapply(flags, `[`, index))
  sets <- if (length(varied) > 0) split(index, unname(varied), drop = TRUE) else list(index)
  lapply(Filter(length, sets), function(set) {
    first <- vapply(flags, `[`, NA, set[1])
    list(index = set, count = variant_count(fit, names(which(first[-1])), first[1]))
  })
}

# From rows x outputs x the components of a crossed mixture, to rows x outputs x its `networks`.
average_variants <- function(values, networks) {
  shape <- dim(values)
  if (shape[3] == networks) {
    return(values)
  }
  rowMeans(aperm(array(values, c(shape[1:2], shape[3] / networks, networks)), c(1, 2, 4, 3)), dims = 3)
}
