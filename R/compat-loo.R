# nolint start: object_name_linter.

#' Cross-validation with the loo package
#'
#' Estimates how well a model would predict new rows, so that models can be compared without a test set. Prefer
#' `kfold()`.
#'
#' `loo()` and `waic()` need only the one fit. In a flexible network, however, single rows can move the posterior a long
#' way, which shows as high Pareto k values. The estimate is then unreliable: it is usually too good for MCMC, and often
#' far too poor for the Laplace method. `kfold()` refits the model, and is the one to trust. `loo::loo_compare()` takes
#' all three results, and warns if their scores cannot be compared. A fit with `screen` takes only `kfold()`.
#'
#' @param x (bayesmlp) A fitted model; only `kfold()` takes a MAP fit.
#' @param K (integer) The number of folds. They are stratified for classes, and depend only on the
#'   rows and `seed`, so that models of the same rows get the same folds.
#' @param folds (vector) A fold id for each row, in place of `K`.
#' @param seed (integer) For the folds.
#' @param group (string or vector) To hold out whole groups, and so score the prediction of new ones: the name of a
#'   grouping term or of one of the model's variables, or a label for each row. With fewer groups than `K`, each
#'   is a fold. `loo()` then has a pointwise value for each group. A response with start times needs it.
#' @param r_eff (numeric) The draws' relative efficiency, as in [loo::loo()]. `NULL` estimates it.
#' @param ... For `loo()`, passed to [loo::loo()]. Otherwise empty.
#' @inheritParams bayesmlp
#' @return Objects of the loo package. A row of weight 3 is three observations, which are left out one
#'   at a time and each have a pointwise value. Rows are left out whole if any weight is a fraction, or
#'   if `folds` or `group` is given.
#' @examplesIf rlang::is_installed("loo")
#' fit <- bayesmlp(dist ~ speed, cars, hidden = 5, method = "laplace", seed = 1)
#' loo::loo_compare(loo::kfold(fit, K = 5), loo::kfold(update(fit, hidden = 0), K = 5))
#' @name loo-methods
#' @exportS3Method loo::loo
loo.bayesmlp <- function(x, ..., r_eff = NULL, group = NULL) {
  x <- open_fit(x)
  values <- counted_log_lik(x, group)
  efficiency <- if (is.null(r_eff) && x$method$name == "mcmc") {
    chain <- rep(seq_len(x$method$chains), each = x$method$draws)
    loo::relative_eff(exp(sweep(values, 2, apply(values, 2, max))), chain)
  }
  if (length(r_eff) <= 1) r_eff <- efficiency %||% rep(r_eff %||% 1, ncol(values))
  # loo's own warning comes through as well.
  result <- loo::loo(values, r_eff = r_eff, ...)
  high <- sum(loo::pareto_k_values(result) > 0.7)
  if (high > 0) {
    caution(
      "{high} row{?s} {?has/have} a Pareto k above 0.7, so this estimate is unreliable. Use
       {.fn loo::kfold} on the fit.", "bayesmlp_pareto_k"
    )
  }
  with_response_hash(result, x)
}

# The training row of each observation.
observation_rows <- function(fit) {
  copies <- row_copies(fit$rows) * (case_weights(fit$rows) > 0)
  rep(seq_along(copies), copies)
}

# loo_compare() warns if this differs between models, whose scores are then not comparable.
with_response_hash <- function(result, fit) {
  y <- observed_response(fit, slice_rows(fit$rows, observation_rows(fit)))
  # A probability and a density differ by the response's units, so the rows that have each must agree too.
  at_mass <- lacks_density(fit)[observation_rows(fit)]
  y <- if (is.factor(y)) enc2utf8(as.character(y)) else as.numeric(unclass(y))
  structure(result, yhash = rlang::hash(if (any(at_mass)) list(y, at_mass) else y))
}

counted_log_lik <- function(fit, group = NULL) {
  require_subjects(fit, group)
  if (!has_uncertainty(fit)) {
    refuse("This needs draws, which a MAP fit lacks. Use {.fn loo::kfold}, or fit by MCMC.")
  }
  refuse_adjusted(fit, "This", "Use {.fn loo::kfold}.")
  refuse_gp(fit, "This estimate", "The process has learned from each row's own response. Use {.fn loo::kfold}.")
  if (!is.null(fit$design$screen)) {
    refuse(c(
      "{.arg screen} used every row to choose the terms, so this estimate would be too optimistic.",
      i = "Use {.fn loo::kfold}, which screens each fold afresh."
    ))
  }
  check_memory(
    4 * sum(row_copies(fit$rows)) * draw_count(fit), "A value for each draw and observation", "Use `loo::kfold()`"
  )
  values <- sweep(log_lik.bayesmlp(fit), 2, row_copies(fit$rows), "/")[, observation_rows(fit), drop = FALSE]
  if (is.null(group)) values else t(rowsum(t(values), group_numbers(fit, group)[observation_rows(fit)]))
}

#' @rdname loo-methods
#' @exportS3Method loo::waic
waic.bayesmlp <- function(x, ...) {
  rlang::check_dots_empty()
  x <- open_fit(x)
  with_response_hash(loo::waic(counted_log_lik(x)), x)
}

#' @rdname loo-methods
#' @exportS3Method loo::kfold
kfold.bayesmlp <- function(x, K = 10, folds = NULL, seed = 1, cores = parallelly::availableCores(),
                           verbose = interactive(), ..., group = NULL) {
  rlang::check_dots_empty()
  x <- open_fit(x)
  require_density(x)
  run <- run_options(cores, verbose, distribute = TRUE)
  if (!is.null(group) && !is.null(folds)) refuse("Give {.arg folds} or {.arg group}, but not both.")
  if (is.null(folds)) group <- group %||% x$rows$clusters
  require_subjects(x, group %||% folds)
  if (!is.null(group)) folds <- grouped_folds(x, group, check_count(K, 2), check_count(seed, 0))
  held_out <- split_rows(x, folds %||% check_count(K, 2), check_count(seed, 0))$held_out
  check_memory(8 * sum(row_copies(x$rows)), "A score for each observation", "Use fewer rows")
  troubles <- character()
  scored <- do.call(rbind, lapply(held_out, function(fold) {
    rest <- reweighted_rows(x$rows, x$rows$weights - held_out_weights(x$rows, fold))
    # The whole fit has already told of any misfit.
    refit <- function() suppressWarnings(refit_to_rows(x, rest, run), classes = "bayesmlp_misfit")
    part <- withCallingHandlers(refit(), bayesmlp_convergence = function(warning) {
      troubles <<- c(troubles, conditionMessage(warning))
      invokeRestart("muffleWarning")
    })
    scores <- score_rows(part, slice_rows(x$rows, fold$index), run$cores)
    cbind(row = rep(fold$index, fold$copies), score = rep(scores, fold$copies))
  }))
  if (length(troubles) > 0) {
    caution(c("{length(troubles)} fold{?s} gave a warning. The first was:", "{troubles[1]}"), "bayesmlp_convergence")
  }
  scored <- scored[order(scored[, "row"]), , drop = FALSE]
  index <- scored[, "row"]
  weights <- (x$rows$weights / row_copies(x$rows))[index]
  elpd <- weights * scored[, "score"]
  pointwise <- cbind(
    elpd_kfold = elpd, p_kfold = weights * score_rows(x, x$rows, run$cores)[index] - elpd, kfoldic = -2 * elpd
  )[case_weights(x$rows)[index] > 0, ]
  estimates <- cbind(Estimate = colSums(pointwise), SE = sqrt(nrow(pointwise) * apply(pointwise, 2, stats::var)))
  result <- list(estimates = estimates, pointwise = pointwise)
  with_response_hash(structure(result, K = length(held_out), class = c("kfold", "loo")), x)
}

# nolint end
