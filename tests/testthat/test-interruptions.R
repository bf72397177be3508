# Fits that would run for many minutes, so only a stop that works lets these tests end.

skip_if_not_installed("callr")
skip_on_cran()
skip_on_os("windows")

test_that("a time limit is an ordinary error, which the script survives", {
  outcome <- callr::r(timeout = 120, args = list(sine_data(2000)), function(data) {
    method <- bayesmlp::method_mcmc(warmup = 1e6)
    failure <- try(silent = TRUE, {
      setTimeLimit(elapsed = 1, transient = TRUE)
      bayesmlp::bayesmlp(y ~ x, data, method = method)
    })
    setTimeLimit()
    c(failure, class(bayesmlp::bayesmlp(y ~ x, data, hidden = 0, method = "laplace")))
  })
  expect_match(outcome[1], "time limit")
  expect_identical(outcome[2], "bayesmlp")
})

# Interrupts `work` once it has had time to start, then gives the value of `afterwards`.
interrupted <- function(prepare, work, afterwards) {
  session <- callr::r_session$new()
  withr::defer(session$kill_tree())
  session$run(prepare)
  session$call(work)
  Sys.sleep(3)
  session$interrupt()
  for (step in list(afterwards, NULL)) {
    if (session$poll_process(60000) != "ready") return("still running")
    result <- session$read()
    if (is.null(step)) return(result$result)
    expect_match(class(result$error), "interrupt|timeout", all = FALSE)
    session$call(step)
  }
}

test_that("Ctrl-C frees the workers of a future plan", {
  skip_if_not_installed("future", "1.40.0")
  outcome <- interrupted(
    function() invisible(future::plan(future::multisession, workers = 2)),
    function() bayesmlp::bayesmlp(dist ~ speed, cars, method = bayesmlp::method_mcmc(warmup = 1e8)),
    function() class(bayesmlp::bayesmlp(dist ~ speed, cars, hidden = 0, method = "laplace"))
  )
  expect_identical(outcome, "bayesmlp")
})

test_that("Ctrl-C stops the eigenvalues of a large Hessian", {
  outcome <- interrupted(
    function() invisible(loadNamespace("bayesmlp")),
    function() repeat bayesmlp:::core_eigenvalues(matrix(stats::rnorm(9000), 9000, 9000)),
    function() bayesmlp:::core_eigenvalues(diag(2))
  )
  expect_identical(outcome, c(1, 1))
})
