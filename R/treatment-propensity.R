# Each row's probability of being treated, and the correction that it makes to the effect.

fit_propensity <- function(study) {
  formula <- rlang::new_formula(
    as.name(study$treatment), sum_of_terms(c(1, study$covariates)), environment(study$formula)
  )
  arguments <- study$arguments
  shared <- arguments[names(arguments) %in% c("weights", "subset", "na.action", "hidden", "seed", "cores", "verbose")]
  if (!is.null(study$unit_weights)) shared$weights <- study$unit_weights
  method <- as_method(arguments$method %||% "mcmc")
  if (method$name == "mcmc") method[c("checkpoint", "effort")] <- list(NULL, 1)
  if (method$name == "map") method["loss"] <- list(NULL)
  data <- study$data
  suppressMessages(suppressWarnings(classes = "bayesmlp_warning", rlang::inject(
    bayesmlp(formula, data, family = "binomial", method = method, !!!shared)
  )), classes = "bayesmlp_message")
}

propensity_at <- function(effect, data, cores) {
  unname(suppressWarnings(
    predict(effect$propensity, data, cores = cores, new_levels = "average"), classes = "bayesmlp_warning"
  ))
}

# The outcome's `fit`, with the treatment's coefficient moved by one Newton step on the sum of (treatment - propensity)
# times each row's score. As an input, a propensity that had learned some of the rows' own treatments would take part of
# the effect, and in trials took all of it. Here it meets only what the fit has left.
with_orthogonal_effect <- function(fit, effect, cores, step = 1e-3) {
  if (!has_density(fit)) {
    return(fit)
  }
  weights <- direct_weights(fit)
  weights <- weights[weights$to == 1, ]
  at <- function(shift) {
    moved <- fit
    moved$parameters[weights$index[weights$from == 0], ] <- fit$parameters[weights$index[weights$from == 0], ] + shift
    networks <- evenly_spaced(ncol(fit$parameters), 100)
    rowMeans(component_log_likelihoods(moved, fit$rows, cores, FALSE, networks, outputs = network_outputs))
  }
  values <- cbind(at(-step), at(0), at(step)) * (fit$rows$power %||% 1)
  residuals <- fit$rows$data[[effect$treatment]] - effect$propensities
  score <- sum(residuals * values %*% c(-1, 0, 1) / (2 * step), na.rm = TRUE)
  information <- sum(abs(residuals) / 2 * values %*% c(-1, 2, -1) / step^2, na.rm = TRUE)
  column <- match(with_markers(gsub("`", "", valid_text(effect$treatment)), "linear"), fit$design$columns)
  index <- weights$index[weights$from == column]
  result <- result_of(fit)
  result$parameters[index, ] <- result$parameters[index, ] + score / information * fit$scaling$x$scale[column]
  new_fit(fit, result, fit$time)
}
