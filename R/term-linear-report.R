#' @rdname linear
#' @export
fixef.bayesmlp <- function(object, level = 0.95, ...) {
  rlang::check_dots_empty()
  fit <- open_fit(object)
  if (!linear_term()$used(fit)) {
    if (!has_identified_weights(fit)) refuse("The model has no linear term, such as {.code linear(x)}.")
    table <- coefficient_table(fit, check_level(level))
    return(data.frame(table[c("term", "estimate")], lower = table$conf.low, upper = table$conf.high, table[-(1:5)]))
  }
  probs <- (1 + c(-1, 1) * check_level(level)) / 2
  effects <- linear_effects(fit)
  values <- effects$values
  bounds <- matrix(NA_real_, nrow(values), 2)
  if (has_uncertainty(fit)) {
    variances <- if (method_definition(fit$method)$samples) 0 else effect_variances(fit, effects, probs[2])
    bounds <- mixture_quantiles(array(values, c(nrow(values), 1, ncol(values))), variances, probs, 1L)
  }
  table <- effects$table
  data.frame(table["term"], estimate = rowMeans(values), lower = bounds[, 1], upper = bounds[, 2], table[-1])
}

# effects x modes: those of normals that have the same quantile as the modes' Student distributions.
effect_variances <- function(fit, effects, probability) {
  check_hessian_memory(fit$network)
  variances <- lapply(mode_covariances(fit, 1L), function(parts) {
    covariance <- core_covariance_matrix(parts, coef_count(fit))
    between <- function(a, b) if (is.null(b)) 0 else covariance[cbind(a, b)]
    between(effects$plus, effects$plus) - 2 * between(effects$plus, effects$minus) +
      between(effects$minus, effects$minus)
  })
  unlist(variances) * (effects$units * stats::qt(probability, noise_df(fit)) / stats::qnorm(probability))^2
}

#' @importFrom nlme fixef
#' @export
nlme::fixef
