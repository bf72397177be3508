# The likelihood of some rows under a fit.

score_rows <- function(fit, rows, cores) {
  definition <- family_definition(fit$family)
  score <- function(mixture, block) mean_log_likelihoods(mixture, block$observed, definition)
  c(over_blocks(predictive_fit(fit), rows, score, cores))
}

# rows x components, times the rows' weights. A row's variants are averaged over.
component_log_likelihoods <- function(fit, rows, cores, joint, components, ...) {
  check_memory(prod(nrow(rows$frame), length(components)), "The result", "Use fewer rows, or `ndraws`")
  over_blocks(fit, rows, function(mixture, block) {
    size <- nrow(block$frame)
    densities <- log_likelihoods(mixture, block$observed, family_definition(fit$family))
    if (length(densities) > size * length(components)) {
      dim(densities) <- c(size, ncol(densities) / length(components), length(components))
      densities <- log_mean_exp(matrix(aperm(densities, c(1, 3, 2)), size * length(components)))
    }
    block$weights * matrix(densities, size)
  }, cores, joint, components, ..., crossed = TRUE)
}

log_likelihood <- function(fit, index, rows = fit$rows) {
  sum(component_log_likelihoods(fit, rows, 1L, FALSE, index, outputs = network_outputs))
}
