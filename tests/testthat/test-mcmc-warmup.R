warmups <- function(...) quick_fit(..., method = method_mcmc(draws = 10))$chains$warmup

test_that("a warm-up that is given is obeyed, and is remembered when the chains go on", {
  for (length in c(1L, 7L, 300L)) {
    fit <- quick_fit(y ~ x, sine_data(), method = method_mcmc(2, length, 10, 5))
    expect_identical(fit$chains$warmup, rep(length, 2))
  }
  expect_identical(suppressWarnings(continue_sampling(fit, 2))$chains$warmup, c(300L, 300L))
})

test_that("otherwise it is short for a chain that has arrived, and longer, within its budget, for one that drifts", {
  expect_lt(mean(warmups(y ~ x, sine_data(), hidden = 0)), 115)
  local_seed(1)
  fine <- data.frame(a = runif(300), b = runif(300))
  # With still finer waves, a chain may not have begun to find them, and then does not drift.
  fine$y <- sin(9 * fine$a) * sin(9 * fine$b) + rnorm(300, sd = 0.01)
  drifting <- quick_fit(y ~ ., fine, hidden = 50, method = method_mcmc(draws = 10, steps = 10))$chains$warmup
  expect_gt(mean(drifting), 150)
  expect_lte(max(drifting), 240)
})

test_that("its result does not depend on the cores", {
  fits <- lapply(1:2, function(cores) {
    quick_fit(y ~ x + z, sine_data(), hidden = 20, method = method_mcmc(3, draws = 10, steps = 20), cores = cores)
  })
  expect_identical(fits[[1]]$parameters, fits[[2]]$parameters)
})
