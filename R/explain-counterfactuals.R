# What some rows' means would be if a variable had other values. Missing values keep one imputation, which would
# otherwise follow the variable and pass for its effect.

# The standardised inputs of rows whose variables are `data`.
inputs_of_data <- function(fit, data) {
  terms <- stats::delete.response(fit$design$terms)
  # A spline warns of a step past its last knot.
  frame <- suppressWarnings(new_model_frame(terms, data, fit$rows$data))
  design_matrix(fit$design, code_factors(predictor_columns(frame, terms), fit$design$levels), fit$scaling$x)
}

# For each of the `variables`, the design's columns that are made from it, but for flags of missing values.
variable_columns <- function(design, variables) {
  sources <- column_sources(design)
  columns <- rep(seq_along(sources), lengths(sources))
  used <- design$kept[columns] > 0
  lapply(split(columns[used], factor(unlist(sources)[used], variables)), unique)
}

# A function from `rows`, and the standardised inputs `x` that replace theirs, to means as rows x means x `draws`.
counterfactual_means <- function(fit, draws, cores) {
  mixture_at <- mixture_source(fit, cores, TRUE, draws, crossed = FALSE)
  definition <- family_definition(fit$family)
  function(rows, x) component_means(mixture_at(c(rows, list(moved = x))), definition)
}

# `x`, with those `columns` from `changed`. A product that is missing there keeps its imputation.
with_changed_columns <- function(x, changed, columns) {
  x[, columns] <- ifelse(is.na(changed[, columns]), x[, columns], changed[, columns])
  x
}
