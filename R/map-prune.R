#' Remove the least significant weights
#'
#' Gives a sparser network that predicts nearly as well, for one that you want to draw or read.
#'
#' The method is the optimal brain surgeon (Hassibi and Stork 1993). A weight's saliency is how much the penalised
#' error would rise if it were set to zero and the others moved to make up for it. The least salient
#' weight is removed, `n` times over. The outer-product Hessian is renewed after every 4% of the
#' weights, and what is left is brought to a minimum. The decay and the prior's scales stay as they
#' were, the noise is estimated again, and each mode is pruned by itself.
#'
#' @param fit (bayesmlp) A model fitted with `method = "map"` or `"laplace"`.
#' @param n (integer) How many weights to remove, besides any that are already gone.
#' @inheritParams bayesmlp
#' @return A fit of the same kind, whose removed weights are zero and stay so under [retrain()].
#'   `$pruned` has a data frame for each mode, with the `weight` and `saliency` of each removal in
#'   order. `loo::kfold()` prunes each fold as much, while [update()] fits the whole network again.
#' @references Hassibi, B. and Stork, D. G. (1993). Second order derivatives for network pruning:
#'   optimal brain surgeon. *Advances in Neural Information Processing Systems*, 5.
#' @examples
#' fit <- bayesmlp(mpg ~ wt + hp + qsec, mtcars, hidden = 3, method = method_map(0.01), seed = 1)
#' small <- prune_weights(fit, n = 9)
#' small$pruned
#' plot(small, type = "network")
#' @export
prune_weights <- function(fit, n, cores = parallelly::availableCores(), verbose = interactive()) {
  started <- proc.time()
  fit <- open_fit(fit)
  tasks <- mode_tasks(fit, "Pruning")
  refuse_adjusted(fit, "Pruning")
  left <- parameter_count(fit$network) - NROW(fit$pruned[[1]])
  if (check_count(n, 0) >= left) refuse("{.arg n} is {n}, but only {left} weight{?s} {?is/are} left.")
  run <- run_options(cores, verbose)
  settings <- list(count = n, outputs_known = !has_uncertainty(fit))
  results <- run_tasks("pruning", energy_problem(fit), settings, tasks, run, "Pruning")
  pruned <- lapply(seq_along(results), function(m) {
    removed <- results[[m]]$removed
    rbind(fit$pruned[[m]], data.frame(
      index = removed, weight = coef_names(fit)[removed], saliency = results[[m]]$saliency
    ))
  })
  moved_fit(fit, list(model = specification(fit), pruned = pruned, earlier_rows = TRUE), results, run, started)
}

mode_tasks <- function(fit, what) {
  require_method(fit, c("map", "laplace"), what)
  if (has_monotone(fit)) {
    refuse("{what} moves weights freely, so it would break the monotone terms. Fit afresh, with {.fn update}.")
  }
  if (has_latent_terms(fit)) {
    refuse("{what} holds the prior as it is, but the variation of groups or gp() would change. Use {.fn update}.")
  }
  check_hessian_memory(fit$network, 6)
  stored_mode_tasks(fit)
}

# `change` has the new specification as `model`, all that is `pruned`, and each row's place among the
# `earlier_rows`.
moved_fit <- function(fit, change, results, run, started) {
  if (any(field_of(results, "status") == "failed")) {
    refuse("The error overflowed. Look for extreme values in the data, or fit the model afresh.")
  }
  result <- method_definition(fit$method)$moved(fit, change, results, run)
  report_problems(new_fit(change$model, result, seconds_since(started)), moved = TRUE)
}
