# nolint start: object_name_linter.

#' Bayesian R-squared
#'
#' Methods for rstantools' generics, after Gelman, Goodrich, Gabry and Vehtari (2019). Under each draw, `bayes_R2()` is
#' the variance of the fitted means, over that plus the mean variance that the family gives a new observation. It scores
#' the training rows, so it is too optimistic. `loo_R2()` is one less the variance of the leave-one-out errors over the
#' response's, with a Bayesian bootstrap of the rows; it warns when [loo()][loo-methods] does.
#'
#' Both need draws, and a response of uncensored numbers, two classes or counts of successes. Rows count by their
#' weights, and means include the groups' effects and are averaged over any missing predictors.
#'
#' @param object (bayesmlp) A model fitted by MCMC or the Laplace approximation.
#' @param ... Must be empty.
#' @return A vector of draws, or a matrix with a column for each of several outputs.
#' @references Gelman, A., Goodrich, B., Gabry, J. and Vehtari, A. (2019). R-squared for Bayesian regression models.
#'   *The American Statistician*, 73.
#' @examplesIf rlang::is_installed(c("rstantools", "loo"))
#' fit <- bayesmlp(dist ~ speed, cars, hidden = 10, seed = 1)
#' quantile(rstantools::bayes_R2(fit), c(0.05, 0.5, 0.95))
#' median(rstantools::loo_R2(fit))
#' @name r-squared
#' @exportS3Method rstantools::bayes_R2
bayes_R2.bayesmlp <- function(object, ...) {
  check_dots(list(...))
  object <- open_fit(object)
  center <- weighted_moments(explained_response(object), object$rows$weights)$center
  # Running sums, for each output and draw, spare a matrix of rows by draws.
  sums <- 0
  over_fitted_means(object, function(means, block, variances) {
    means <- means - rep(center, each = nrow(means))
    total <- function(values) c(crossprod(block$weights, matrix(values, nrow(values))))
    sums <<- sums + cbind(total(means), total(means^2), total(variances)) / sum(object$rows$weights)
    block$weights
  })
  size <- sum(object$rows$weights)
  explained <- (sums[, 2] - sums[, 1]^2) * size / max(size - 1, size / 2)
  draws_by_output(explained / (explained + sums[, 3]), object)
}

#' @rdname r-squared
#' @exportS3Method rstantools::loo_R2
loo_R2.bayesmlp <- function(object, ...) {
  check_dots(list(...))
  rlang::check_installed("loo")
  object <- open_fit(object)
  index <- observation_rows(object)
  y <- explained_response(object)[index, , drop = FALSE]
  importance <- t(stats::weights(loo.bayesmlp(object, save_psis = TRUE)$psis_object, log = FALSE))
  means <- over_fitted_means(object, function(means, ...) matrix(means, nrow(means)))[index, , drop = FALSE]
  errors <- y - vapply(seq_len(ncol(y)), function(k) {
    rowSums(importance * means[, seq(k, ncol(means), by = ncol(y)), drop = FALSE])
  }, numeric(nrow(y)))
  shares <- (object$rows$weights / row_copies(object$rows))[index]
  draws_by_output(replicate(draw_count(object), {
    weights <- shares * stats::rexp(nrow(y))
    variances <- diag(stats::cov.wt(cbind(errors, y), weights, method = "ML")$cov)
    1 - utils::head(variances, ncol(y)) / utils::tail(variances, ncol(y))
  }), object)
}

# nolint end

explained_response <- function(fit) {
  require_uncertainty(fit)
  censored <- any(is_censored(fit$rows$observed))
  if (censored || is.null(family_definition(fit$family)$variance)) {
    refuse(c(
      "R-squared needs the response's variance, which {if (censored) 'censored rows' else 'classes'} lack.",
      i = "Compare models by {.fn loo::kfold} or {.fn log_predictive}."
    ))
  }
  fit$rows$observed$targets * (fit$rows$observed$trials %||% 1)
}

# over_blocks() of the training rows, whose means and variances are rows x outputs x draws. A draw's one guess at a
# missing value would pass for explained variance, so it takes them all, and their variance counts as noise.
over_fitted_means <- function(fit, summarise) {
  definition <- family_definition(fit$family)
  over_blocks(fit, fit$rows, function(mixture, block) {
    trials <- block$observed$trials %||% 1
    each <- component_means(mixture, definition)
    average <- function(values) average_variants(values, draw_count(fit))
    means <- average(each)
    imputed <- average(
      (each - means[, , rep(seq_len(dim(means)[3]), each = length(each) / length(means)), drop = FALSE])^2
    )
    summarise(trials * means, block, trials * average(definition$variance(mixture, each)) + trials^2 * imputed)
  }, parallelly::availableCores(), joint = TRUE, crossed = TRUE)
}

draws_by_output <- function(values, fit) {
  outputs <- fit$response$means
  drop(matrix(values, ncol = length(outputs), byrow = TRUE, dimnames = list(NULL, outputs)))
}
