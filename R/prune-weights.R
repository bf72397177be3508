#' Remove the least significant weights
#'
#' Optimal brain surgeon (Hassibi and Stork 1993). A weight's saliency is how much the penalised
#' error would rise if it were set to zero and the others moved to make up for it. The least salient
#' weight is removed, `n` times over. The outer-product Hessian is renewed after every 4% of the
#' weights, and what is left is brought to a minimum. The decay, prior scales and a Laplace fit's
#' noise stay as they were, and each mode is pruned by itself.
#'
#' @param fit (bayesmlp) A model fitted with `method = "map"` or `"laplace"`.
#' @param n (integer) How many weights to remove, besides any that are already gone.
#' @inheritParams bayesmlp
#' @return A fit of the same kind, whose removed weights are zero and stay so under [retrain()].
#'   `$pruned` has a data frame for each mode, with the `weight` and `saliency` of each removal in
#'   order. [update()] fits the whole network again.
#' @references Hassibi, B. and Stork, D. G. (1993). Second order derivatives for network pruning:
#'   optimal brain surgeon. *Advances in Neural Information Processing Systems*, 5.
#' @examples
#' fit <- bayesmlp(mpg ~ wt + hp + qsec, mtcars, hidden = 3, method = method_map(0.01), seed = 1)
#' small <- prune_weights(fit, n = 9)
#' small$pruned
#' plot(small, type = "network")
#' @export
prune_weights <- function(fit, n, cores = getOption("mc.cores", 2L), verbose = interactive()) {
  started <- proc.time()
  tasks <- mode_tasks(fit, "Pruning")
  left <- nrow(fit$parameters) - NROW(fit$pruned[[1]])
  if (check_count(n, 0) >= left) refuse("{.arg n} is {n}, but only {left} weight{?s} {?is/are} left.")
  run <- run_options(cores, verbose)
  results <- run_tasks(core_prune, energy_problem(fit), list(count = n), tasks, run, "Pruning")
  fit$pruned <- lapply(seq_along(results), function(m) {
    removed <- results[[m]]$removed
    rbind(fit$pruned[[m]], data.frame(
      index = removed, weight = coef_names(fit)[removed], saliency = results[[m]]$saliency
    ))
  })
  with_moved_modes(fit, results, run, started)
}

mode_tasks <- function(fit, what) {
  require_method(check_fit(fit), c("map", "laplace"), what)
  check_hessian_memory(fit$network, 6)
  stored_mode_tasks(fit)
}

with_moved_modes <- function(fit, results, run, started) {
  if (any(field_of(results, "status") == "failed")) {
    refuse("The error overflowed. Look for extreme values in the data, or fit the model afresh.")
  }
  fit <- method_definition(fit$method)$with_modes(fit, results, run)
  fit$time <- seconds_since(started)
  fit
}
