# Two aids for many terms, both from the response's visible dependence on each one.

# From an even start, hundreds of useless inputs drown the useful ones, and their scales never part.
# Only starting values change here: the model is the same, and any term can be switched on later.

with_sparse_start <- function(problem, model) {
  blocks <- problem$prior$labels
  by_term <- blocks$kind == "input" & blocks$member != ""
  if (sum(by_term) <= 20 || length(problem$network$hidden) == 0) {
    return(problem)
  }
  signal <- problem
  if (!is.null(problem$terms)) signal$x <- problem$x[, seq_len(problem$network$inputs), drop = FALSE]
  if (!is.null(family_definition(model$family)$core_targets)) {
    signal$targets <- cbind(rank(core_rows(model)$observed$targets))
  }
  promising <- blocks$member[by_term] %in% promising_terms(signal, scale_terms(model$design))
  share <- ifelse(promising, max(sum(promising), 5) / sum(by_term), 400)
  precisions <- problem$prior$precisions[by_term] * share
  problem$prior$precisions[by_term] <- precisions
  # The terms' common scale must start small too, or the first update would undo this.
  problem$prior$rates[problem$prior$pool[by_term]] <- problem$prior$shapes[by_term] / mean(precisions)
  problem
}

# Strong terms can hide weaker ones, so a second look is at what the strongest leave unexplained.
promising_terms <- function(problem, column_terms) {
  # A chi-squared value that only about two useless terms will pass.
  threshold <- stats::qchisq(2 / length(unique(column_terms)), 1, lower.tail = FALSE)
  passing <- function(targets) {
    strengths <- term_strengths(problem$x, targets, problem$weights, column_terms)
    names(sort(-strengths[strengths > threshold]))
  }
  first <- passing(problem$targets)
  strongest <- problem$x[, column_terms %in% utils::head(first, 10), drop = FALSE]
  left <- stats::lm.wfit(cbind(1, strongest, strongest^2), problem$targets, problem$weights)$residuals
  left <- as.matrix(left)
  unique(c(first, passing(left), interacting_terms(problem$x, left, problem$weights, column_terms)))
}

# Two terms may matter only together. Their product then correlates with the `residuals`, as in the principal Hessian
# directions of Li (1992). The search takes rows x columns^2 for each output, and columns^2 of memory,
# so both are limited.
interacting_terms <- function(x, residuals, weights, column_terms, budget = 2e9) {
  count <- min(nrow(x), budget %/% (ncol(x)^2 * ncol(residuals)))
  if (count < min(nrow(x), 500) || ncol(x) > 2000) {
    return(NULL)
  }
  rows <- evenly_spaced(nrow(x), count)
  x <- standardise(x[rows, , drop = FALSE], weighted_moments(x, weights))
  terms <- match(column_terms, column_terms)
  # A chi-squared value that about one useless pair will pass.
  threshold <- stats::qchisq(2 / (ncol(x)^2 * ncol(residuals)), 1, lower.tail = FALSE)
  passing <- apply(residuals[rows, , drop = FALSE], 2, function(residual) {
    # Each sum is judged by its own terms' squares, so that a few large ones cannot carry it.
    strong <- crossprod(x, weights[rows] * residual * x)^2 > threshold * crossprod(sqrt(weights[rows]) * residual * x^2)
    rowSums(strong & outer(terms, terms, "!=")) > 0
  })
  column_terms[rowSums(passing) > 0]
}

# Keeps the design's `screen` strongest terms, and all that are marked. This does change the model.
screen_terms <- function(design, rows) {
  inputs <- column_marks(design) == ""
  if (is.null(design$screen) || !any(inputs)) {
    return(design)
  }
  x <- design_matrix(design, rows$frame)
  x <- standardise(x, input_scaling(x, case_weights(rows)))
  x[is.na(x)] <- 0
  terms <- design$column_terms
  strengths <- term_strengths(x[, inputs, drop = FALSE], rows$observed$targets, case_weights(rows), terms[inputs])
  some_columns(design, !inputs | terms %in% utils::head(names(sort(-strengths)), design$screen))
}

# For each term, rows x the largest squared correlation of its columns, or their squares, with an
# output.
term_strengths <- function(x, targets, weights, column_terms) {
  whiten <- function(x) standardise(x, weighted_moments(x, weights))
  # Outliers would otherwise decide a correlation; `x` comes compressed.
  targets <- weights * whiten(standardise(targets, input_scaling(targets, weights)))
  strengths <- vapply(seq_len(ncol(x)), function(j) {
    column <- whiten(x[, j, drop = FALSE])
    max(crossprod(cbind(column, whiten(column^2)), targets)^2) / sum(weights)
  }, 1)
  tapply(strengths, column_terms, max)
}
