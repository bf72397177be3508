#' Run the chains for longer
#'
#' Carries each chain on from where it stopped. It also works on a fit that has been read back from disk, and the result
#' depends only on the fit. If the chains have settled in different places, more chains help more than longer ones. The
#' report on convergence in `print()` says which are needed.
#'
#' @param fit (bayesmlp) A model fitted with `method = "mcmc"`.
#' @param draws (integer) How many draws to add to each chain; by default, as many as it has.
#' @inheritParams bayesmlp
#' @return The fit with the old and new draws, and a new report on convergence.
#' @examples
#' fit <- bayesmlp(dist ~ speed, cars, hidden = 10, seed = 1)
#' continue_sampling(fit, draws = 300)
#' @export
continue_sampling <- function(fit, draws = NULL, cores = parallelly::availableCores(),
                              verbose = interactive()) {
  started <- proc.time()
  fit <- open_fit(fit)
  require_method(fit, "mcmc", "Continuing")
  refuse_adjusted(fit, "Continuing", "Fit again with more {.arg draws}.")
  run <- run_options(cores, verbose, distribute = TRUE)
  before <- fit$method$draws
  draws <- check_count(draws %||% before, name = "draws")
  check_draw_memory(fit, as.numeric(before) + draws)
  # Chains that have no step sizes must find them first.
  warmup <- if (is.null(fit$chains$states[[1]]$log_factor)) warmup_range[1] else 0L
  settings <- c(list(warmup = warmup, draws = draws, steps = 0L, seed = fit$seed, stage = before), fit$chains$moves)
  tasks <- resumed_tasks(fit$chains$states)
  added <- run_tasks("chain", core_problem(fit), settings, tasks, run, "Sampling")

  chains <- lapply(seq_along(added), function(index) {
    old <- (index - 1) * before + seq_len(before)
    columns <- function(values) if (length(values) > 0) values[, old]
    earlier <- c(
      lapply(c(list(weights = fit$parameters), fit[c("family_parameters", drawn_fields)]), columns),
      lapply(fit$chains$statistics, `[`, old),
      list(log_likelihood = fit$chains$log_likelihood[old] - fit$chains$log_likelihood_constant)
    )
    chain <- after_draws(Filter(length, earlier), added[[index]])
    replace(chain, "warmup", fit$chains$warmup[index])
  })
  model <- specification(fit)
  model$method$draws <- before + draws
  result <- mcmc_result(model, chains, settings, run)
  result$chains$stretches <- fit$chains$stretches
  report_problems(new_fit(model, result, fit$time + seconds_since(started)))
}
