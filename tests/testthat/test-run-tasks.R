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

# R 4.6 goes on ignoring Ctrl-C if it was started so, as a script's background jobs are.
plain_r_can_be_interrupted <- function() {
  session <- callr::r_session$new()
  withr::defer(session$kill_tree())
  session$call(function() repeat NULL)
  Sys.sleep(1)
  session$interrupt()
  session$poll_process(10000) == "ready"
}
skip_if_not(plain_r_can_be_interrupted(), "this R process ignores Ctrl-C")

test_that("Ctrl-C stops a fit and its threads", {
  skip_if_not(dir.exists("/proc/self/task"))
  ready <- withr::local_tempfile()
  child <- callr::r_bg(function(ready) {
    threads <- function() length(dir("/proc/self/task"))
    # The fit would take hours, so only an interrupt can end it.
    endless <- bayesmlp::method_mcmc(steps = 1e8)
    before <- threads()
    tryCatch({
      file.create(ready)
      bayesmlp::bayesmlp(dist ~ speed, datasets::cars, method = endless)
    }, interrupt = function(condition) threads() - before)
  }, list(ready))
  withr::defer(child$kill())
  while (!file.exists(ready) && child$is_alive()) Sys.sleep(0.1)
  Sys.sleep(1)
  child$interrupt()
  child$wait(30000)
  expect_identical(child$get_result(), 0L)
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
