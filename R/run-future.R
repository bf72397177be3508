#' Fit on several machines
#'
#' By default, chains, modes, starts and folds run on `cores` threads. If you have set a
#' `future::plan()` other than the sequential one, each runs on one of its workers instead. The fit is
#' the same, provided that the machines have the same processor and build of bayesmlp. Workers need
#' the package installed, but no shared file system. bayesmlp never sets a plan itself. An
#' interrupt stops the workers too, given future 1.49 or later.
#'
#' On a Slurm cluster, inside a job that has been given several tasks:
#'
#' ```r
#' future::plan(future::cluster, workers = parallelly::availableWorkers())
#' fit <- bayesmlp(y ~ ., data, method = method_mcmc(chains = 16))
#' ```
#'
#' Or, to submit each chain as a job, `future::plan(future.batchtools::batchtools_slurm)`.
#'
#' @name clusters
NULL

# A plan can only have been set if future is loaded.
has_plan <- function() {
  isNamespaceLoaded("future") && !inherits(future::plan(), "sequential")
}

# Like core_tasks(), but with a future for each task.
run_on_workers <- function(kind, problem, settings, tasks, show) {
  send <- function(task) {
    future::future(
      quote(core(kind, problem, settings, list(task), 1L, base::identity)[[1]]),
      substitute = FALSE, envir = baseenv(), seed = NULL, packages = "bayesmlp",
      globals = list(core = core_tasks, kind = kind, problem = problem, settings = settings, task = task)
    )
  }
  # After an interrupt or an error the workers would go on.
  futures <- list()
  finished <- FALSE
  on.exit(if (!finished && rlang::is_installed("future", version = "1.49.0")) future::cancel(futures))
  tryCatch({
    for (task in tasks) futures <- c(futures, list(send(task)))
    results <- lapply(seq_along(futures), function(index) {
      show((index - 1) / length(futures))
      future::value(futures[[index]])
    })
    finished <- TRUE
    results
  }, FutureError = function(error) {
    cli::cli_abort(c(
      "A worker of the future plan died or could not be reached, so the fit is incomplete.",
      i = "Check its memory and that it has bayesmlp, or use {.code future::plan(\"sequential\")}."
    ), class = "bayesmlp_error", parent = error, call = NULL)
  })
}
