skip_if_not_installed("future")
skip_on_cran()

local_cluster <- function(frame = parent.frame()) {
  workers <- parallelly::makeClusterPSOCK(2, rscript_libs = .libPaths())
  before <- future::plan(future::cluster, workers = workers)
  withr::defer(envir = frame, {
    future::plan(before)
    for (index in seq_along(workers)) try(parallel::stopCluster(workers[index]), silent = TRUE)
  })
  workers
}

test_that("a cluster gives the same fit as threads do", {
  fit_all <- function() {
    lapply(names(quick_methods), function(method) {
      fit <- quick_fit(y ~ x, sine_data(), method = method)
      fit[c("parameters", "family_parameters", "cv")]
    })
  }
  threaded <- fit_all()
  workers <- local_cluster()
  used <- function() unlist(parallel::clusterEvalQ(workers, isNamespaceLoaded("bayesmlp")))
  expect_false(any(used()))
  expect_identical(fit_all(), threaded)
  expect_true(any(used()))
})

test_that("a worker that dies gives a clear error", {
  local_cluster()
  die <- function(...) tools::pskill(Sys.getpid(), tools::SIGKILL)
  environment(die) <- baseenv()
  send <- run_on_workers
  environment(send) <- list2env(list(core_tasks = die), parent = environment(send))
  expect_error(send("chain", NULL, NULL, numbered_tasks(2), identity), "worker.*died")
})

test_that("a checkpoint works under a plan", {
  path <- withr::local_tempfile()
  method <- function(...) method_mcmc(chains = 2, warmup = 2000, draws = 40, ...)
  threaded <- quick_fit(y ~ x, sine_data(), method = method())
  local_cluster()
  expect_identical(quick_fit(y ~ x, sine_data(), method = method(checkpoint = path))$parameters, threaded$parameters)
  expect_identical(share_done(read_checkpoint(path)$turns), 1)
})
