# nolint start: object_name_linter.

#' Cross-validation with the loo package
#'
#' `loo()` and `waic()` estimate the held-out log score from one fit. A flexible network often lets
#' single rows move the posterior a long way, which shows as high Pareto k values. The estimate is
#' then unreliable: usually too good for MCMC, and often far too poor for Laplace, whose Gaussian has
#' draws that the data rule out. `kfold()`, which refits the model, is the one to trust. All three
#' results can go to `loo::loo_compare()`.
#'
#' @param x (bayesmlp) A fitted model; only `kfold()` takes a MAP fit.
#' @param K (integer) The number of folds. They are stratified for classes, and depend only on the
#'   rows and `seed`, so that models of the same rows get the same folds.
#' @param folds (vector) A fold id for each row, in place of `K`.
#' @param seed (integer) For the folds.
#' @param ... For `loo()`, passed to [loo::loo()]. Otherwise empty.
#' @inheritParams bayesmlp
#' @return Objects of the loo package. A row counts as many times as its weight, and is left out whole.
#' @examplesIf rlang::is_installed("loo")
#' fit <- bayesmlp(dist ~ speed, cars, hidden = 5, method = "laplace", seed = 1)
#' loo::loo_compare(loo::kfold(fit, K = 5), loo::kfold(update(fit, hidden = 0), K = 5))
#' @name loo-methods
#' @exportS3Method loo::loo
loo.bayesmlp <- function(x, ...) {
  x <- open_fit(x)
  values <- counted_log_lik(x)
  efficiency <- if (x$method$name == "mcmc") {
    chain <- rep(seq_len(x$method$chains), each = x$method$draws)
    loo::relative_eff(exp(sweep(values, 2, apply(values, 2, max))), chain)
  }
  # loo's own warning comes through as well.
  result <- loo::loo(values, r_eff = efficiency %||% rep(1, ncol(values)), ...)
  high <- sum(loo::pareto_k_values(result) > 0.7)
  if (high > 0) {
    caution(
      "{high} row{?s} {?has/have} a Pareto k above 0.7, so this estimate is unreliable. Use
       {.fn loo::kfold} on the fit.", "bayesmlp_pareto_k"
    )
  }
  result
}

counted_log_lik <- function(fit) {
  if (!has_uncertainty(fit)) {
    refuse("This needs draws, which a MAP fit lacks. Use {.fn loo::kfold}, or fit by MCMC.")
  }
  log_lik.bayesmlp(fit)[, case_weights(fit$rows) > 0, drop = FALSE]
}

#' @rdname loo-methods
#' @exportS3Method loo::waic
waic.bayesmlp <- function(x, ...) {
  rlang::check_dots_empty()
  loo::waic(counted_log_lik(open_fit(x)))
}

#' @rdname loo-methods
#' @exportS3Method loo::kfold
kfold.bayesmlp <- function(x, K = 10, folds = NULL, seed = 1, cores = getOption("mc.cores", 2L),
                           verbose = interactive(), ...) {
  rlang::check_dots_empty()
  x <- open_fit(x)
  require_density(x)
  run <- run_options(cores, verbose, distribute = TRUE)
  folds <- assign_folds(x, folds %||% check_count(K, 2), check_count(seed, 0))
  scores <- numeric(length(folds))
  troubles <- character()
  for (held_out in split(seq_along(folds), folds, drop = TRUE)) {
    part <- withCallingHandlers(refit_to_rows(x, -held_out, run), bayesmlp_convergence = function(warning) {
      troubles <<- c(troubles, conditionMessage(warning))
      invokeRestart("muffleWarning")
    })
    scores[held_out] <- score_rows(part, slice_rows(x$rows, held_out), run$cores)
  }
  if (length(troubles) > 0) {
    caution(c("{length(troubles)} fold{?s} warned. The first said:", "{troubles[1]}"), "bayesmlp_convergence")
  }
  weights <- x$rows$weights
  pointwise <- cbind(
    elpd_kfold = weights * scores, p_kfold = weights * (score_rows(x, x$rows, run$cores) - scores),
    kfoldic = -2 * weights * scores
  )[case_weights(x$rows) > 0, ]
  estimates <- cbind(Estimate = colSums(pointwise), SE = sqrt(nrow(pointwise) * apply(pointwise, 2, stats::var)))
  structure(list(estimates = estimates, pointwise = pointwise), K = length(unique(folds)), class = c("kfold", "loo"))
}

# nolint end
