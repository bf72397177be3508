#' Sampling weights
#'
#' `weights = survey_weights(w)` fits the population that a survey sampled with unequal probabilities. The weights
#' decide what is estimated, and the intervals are as wide as the sample that was drawn warrants. Their scale does not
#' matter. Plain `weights` are frequencies, which would make the fit too sure.
#'
#' The rows are taken to be drawn independently. **Clusters need a group term**, such as `(1 | cluster)`. Strata and
#' finite populations are not used, which errs on the wide side.
#'
#' @section Method:
#' With `hidden = 0` and no groups, the posterior is stretched to the sandwich covariance (Williams and Savitsky 2021),
#' with the HC3 correction for leverage. Estimates and intervals are then close to those of `survey::svyglm()`.
#'
#' Otherwise the likelihood is weighted, and divided by a design effect that a short first fit estimates. With a hidden
#' layer, the part of the weights that the predictors explain is first divided out (Pfeffermann and Sverchkov 1999). It
#' says nothing of the response given the predictors, and would only add noise. Averages over the rows, as in
#' [summary()][summary.bayesmlp] and [treatment_effect()], use the whole weights.
#'
#' Such a fit is no posterior of a model, so it refuses [evidence()], [loo()][loo-methods], [continue_sampling()],
#' [retrain()] and [prune_weights()]. `kfold()` works.
#'
#' @param w (numeric vector) For each row, one over its probability of being sampled, or any multiple of that.
#' @return `w`, marked for the `weights` argument of [bayesmlp()].
#' @references
#' Pfeffermann, D. and Sverchkov, M. (1999). Parametric and semi-parametric estimation of regression models fitted to
#' survey data. *Sankhya B*, 61.
#'
#' Williams, M. R. and Savitsky, T. D. (2021). Uncertainty estimation for pseudo-Bayesian inference under complex
#' sampling. *International Statistical Review*, 89.
#' @examples
#' sampled <- transform(cars, w = 1 + (speed > 15))
#' confint(bayesmlp(dist ~ speed, sampled, hidden = 0, weights = survey_weights(w), seed = 1))
#' @export
survey_weights <- function(w) {
  if (!is.numeric(w) || NCOL(w) > 1) refuse("{.arg w} must be a numeric vector.")
  structure(as.double(plain_variable(w, "w")), class = c("bayesmlp_survey_weights", "numeric"))
}

#' @export
`[.bayesmlp_survey_weights` <- function(x, ...) {
  survey_weights(unclass(x)[...])
}

refuse_survey <- function(fit, what, advice = "Fit again.") {
  if (is_survey(fit)) {
    refuse(c("{what} needs a model's own posterior, which {.fn survey_weights} adjust for the design.", i = advice))
  }
}

# Whether the posterior is stretched afterwards. Otherwise the likelihood is changed beforehand.
takes_sandwich <- function(fit) {
  is_survey(fit) && has_identified_weights(fit) && !has_latent_terms(fit) && !has_monotone(fit)
}

# The model, with each row's `power`: what its weight is multiplied by in the likelihood.
with_design_effect <- function(model, run) {
  model$rows$power <- NULL
  if (!is_survey(model) || takes_sandwich(model) || !has_uncertainty(model)) {
    return(model)
  }
  run$checkpoint <- NULL
  weights <- model$rows$weights
  power <- if (has_identified_weights(model)) rep(1, length(weights)) else exp(-explained_log_weights(model, run))
  model$rows$power <- power * sum(weights > 0) / sum(power * weights)
  first <- model
  if (method_definition(first$method)$samples) first$method <- method_mcmc(chains = 2, draws = 100)
  first <- draft_fit(first, method_definition(first$method)$fit(specification(first), run))
  model$rows$power <- model$rows$power / design_effect(first, run$cores)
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

# The mean eigenvalue of the sandwich over the posterior's covariance (Rao and Scott 1981). A row's score in that
# covariance is the posterior variance of its log-likelihood.
design_effect <- function(fit, cores) {
  rows <- slice_rows(fit$rows, case_weights(fit$rows) > 0)
  rows <- slice_rows(rows, evenly_spaced(nrow(rows$frame), 20000))
  values <- component_log_likelihoods(fit, rows, cores, TRUE, thinned_draws(fit, 200)) / rows$weights
  weights <- rows$weights * rows$power
  # A heavy row has drawn the fit towards itself, so these importance weights leave it out again.
  shares <- prop.table(exp(-weights * (values - apply(values, 1, min))), 1)
  variances <- rowSums(shares * (values - rowSums(shares * values))^2)
  sum(weights^2 * variances) / sum(weights * variances)
}

# A matrix that takes the posterior's deviations to ones with the sandwich covariance. The prior's part stays.
sandwich_stretch <- function(curvature) {
  root <- curvature$root
  scores <- curvature$scores / (1 - pmin(pmax(curvature$leverage, 0), 0.9))
  inverse <- backsolve(root, diag(nrow(root)))
  parts <- eigen(crossprod(scores %*% inverse) + crossprod(sqrt(curvature$prior) * inverse), symmetric = TRUE)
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
