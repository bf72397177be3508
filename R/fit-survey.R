#' Sampling weights
#'
#' `weights = survey_weights(w)` estimates the population from which a survey was sampled with unequal probabilities.
#' The intervals reflect the size of the sample, whatever the scale of the weights. Plain `weights` are frequencies, and
#' would make the intervals too narrow. With `hidden = 0`, the results are close to those of `survey::svyglm()`.
#' `vignette("methods")` gives the method.
#'
#' If the rows were sampled in clusters, such as schools or villages, give the largest of those units as `cluster`. The
#' intervals of the average effects then allow for the clusters, and the effects are still those in the population. A
#' term such as `(1 | school)` answers another question, since it gives the effects within schools. Strata and
#' finite-population corrections are not used, so the intervals may be a little too wide.
#'
#' Such a fit is not the posterior of a model, so [evidence()], [loo()][loo-methods], [continue_sampling()], [retrain()]
#' and [prune_weights()] refuse it. `kfold()` works, and keeps each cluster in one fold.
#'
#' @param w (numeric vector) For each row, one over its probability of being sampled, or any multiple of that.
#'   By default all are equal.
#' @param cluster (vector) For each row, the unit in which it was sampled. Give it within the call to [bayesmlp()].
#' @return `w`, marked for the `weights` argument of [bayesmlp()].
#' @examples
#' sampled <- transform(cars, w = 1 + (speed > 15))
#' confint(bayesmlp(dist ~ speed, sampled, hidden = 0, weights = survey_weights(w), seed = 1))
#' @export
survey_weights <- function(w = rep(1, NROW(cluster)), cluster = NULL) {
  if (!is.numeric(w) || NCOL(w) > 1) refuse("{.arg w} must be a numeric vector.")
  if (!is.null(cluster)) {
    if (!is.atomic(cluster) || length(cluster) != length(w)) refuse("{.arg cluster} must have a label for each weight.")
    cluster <- replace(c(vctrs::vec_group_id(cluster)), is.na(cluster), NA)
  }
  structure(as.double(plain_variable(w, "w")), cluster = cluster, class = c("bayesmlp_survey_weights", "numeric"))
}

#' @export
`[.bayesmlp_survey_weights` <- function(x, ...) {
  survey_weights(unclass(x)[...], attr(x, "cluster")[...])
}

is_adjusted <- function(fit) {
  is_survey(fit) || !is.null(fit$response$excess_dispersion)
}

refuse_adjusted <- function(fit, what, advice = "Fit again.") {
  if (is_adjusted(fit)) {
    reason <- if (is_survey(fit)) "the design by {.fn survey_weights}" else "the long tail of its amounts"
    refuse(c(paste0("{what} needs an unadjusted posterior, but this fit was adjusted for ", reason, "."), i = advice))
  }
}

# Whether the posterior is stretched afterwards. Otherwise the likelihood is changed beforehand.
takes_sandwich <- function(fit) {
  is_survey(fit) && has_identified_weights(fit) && !has_latent_terms(fit) && !has_monotone(fit)
}

# The model, with each row's `power`: what its weight is multiplied by in the likelihood.
with_design_effect <- function(model, run) {
  if (!is_survey(model) || takes_sandwich(model) || !has_uncertainty(model)) {
    return(model)
  }
  run$checkpoint <- NULL
  weights <- model$rows$weights
  power <- if (has_identified_weights(model)) rep(1, length(weights)) else exp(-explained_log_weights(model, run))
  model$rows$power <- power * sum(weights > 0) / sum(power * weights)
  first <- model
  # At full weight, a network would learn each cluster's own error from any variable that is constant within it.
  if (needs_jackknife(model)) first$rows$power <- first$rows$power * sqrt(cluster_count(model) / sum(weights > 0))
  if (method_definition(first$method)$samples) first$method <- method_mcmc(chains = 2, draws = 100)
  first <- draft_fit(first, method_definition(first$method)$fit(specification(first), run))
  model$rows$power <- first$rows$power / design_effect(first, run$cores)
  model
}

# At each training row, from a quick network. Any function of the predictors would leave the fit consistent.
explained_log_weights <- function(model, run) {
  counted <- model$rows$weights > 0
  x <- unname(expected_inputs(model, model$rows, run$cores)[, seq_len(model$network$inputs), drop = FALSE])
  logs <- log(model$rows$weights[counted])
  if (is_constant(logs) || ncol(x) == 0) {
    return(numeric(nrow(x)))
  }
  suppressWarnings(classes = "bayesmlp_warning", {
    fit <- bayesmlp(
      x[counted, , drop = FALSE], logs, hidden = 20, family = "gaussian", method = method_mcmc(2, draws = 50), seed = 1,
      cores = run$cores, verbose = FALSE
    )
    unname(predict(fit, x, cores = run$cores))
  })
}

# The mean eigenvalue of the sandwich over the posterior's covariance (Rao and Scott 1981). A sampling unit's score in
# that covariance is the posterior variance of its log-likelihood.
design_effect <- function(fit, cores) {
  rows <- slice_rows(fit$rows, case_weights(fit$rows) > 0)
  units <- rows$clusters %||% seq_along(rows$weights)
  kept <- units %in% scrambled_sample(unique(units), max(100, 20000 * mean(!duplicated(units))))
  rows <- slice_rows(rows, kept)
  values <- rows$power * component_log_likelihoods(fit, rows, cores, TRUE, thinned_draws(fit, 200))
  # A heavy unit has drawn the fit towards itself, so it is left out again.
  variances <- function(values) {
    shares <- leave_out_shares(values)
    rowSums(shares * (values - rowSums(shares * values))^2)
  }
  sum(variances(rowsum(values, units[kept]))) / sum(variances(values) / (rows$weights * rows$power))
}

# A unit that alone decides a coefficient would otherwise have a score of zero over zero.
most_leverage <- 0.9

# A matrix that takes the posterior's deviations to ones with the sandwich covariance. The prior's part stays.
sandwich_stretch <- function(curvature) {
  root <- curvature$root
  inverse <- backsolve(root, diag(nrow(root)))
  scores <- if (is.null(curvature$clusters)) {
    (curvature$scores / (1 - pmin(pmax(curvature$leverage, 0), most_leverage))) %*% inverse
  } else {
    cluster_scores(curvature, inverse)
  }
  parts <- eigen(crossprod(scores) + crossprod(sqrt(curvature$prior) * inverse), symmetric = TRUE)
  inverse %*% parts$vectors %*% (sqrt(pmax(parts$values, 0)) * t(parts$vectors)) %*% root
}

# A method's `result`, with that stretch. MAP has nothing to stretch until vcov() is asked for.
with_sandwich <- function(model, result) {
  if (!takes_sandwich(model) || !has_uncertainty(model)) {
    return(result)
  }
  fit <- draft_fit(model, result)
  stretch <- sandwich_stretch(linear_curvature(fit))
  if (method_definition(model$method)$samples) {
    centre <- rowMeans(result$parameters)
    result$parameters <- centre + stretch %*% (result$parameters - centre)
  } else {
    result$covariances <- lapply(mode_covariances(fit, 1L), function(parts) {
      root <- stretch %*% t(chol(core_covariance_matrix(parts, nrow(stretch))))
      list(root = root, deviations = numeric(), gram_root = matrix(0, 0, 0))
    })
  }
  result
}
