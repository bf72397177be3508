skip_if_not_installed("bayesplot")

test_that("bayesplot gets each draw's statistics, also from a longer run", {
  fit <- suppressWarnings(continue_sampling(quick_fit(y ~ x, sine_data()), 5), classes = "bayesmlp_convergence")
  statistics <- bayesplot::nuts_params(fit)
  expect_identical(c(table(statistics$Chain, statistics$Parameter)), rep(45L, 2 * 6))
  expect_false(anyNA(statistics))
  expect_s3_class(bayesplot::mcmc_nuts_acceptance(statistics, bayesplot::log_posterior(fit)), "bayesplot_grid")
  expect_error(bayesplot::nuts_params(quick_fit(y ~ x, sine_data(), method = "map")), "mcmc")
})

test_that("steps that are far too long diverge, and the verdict counts them", {
  fit <- quick_fit(y ~ x, sine_data(), hidden = 0)
  divergent <- function(fit) bayesplot::nuts_params(fit, "divergent__")$Value
  # After so short a warm-up, a few moves may diverge by chance.
  expect_lt(sum(divergent(fit)), 10)
  fit$chains$states[[2]]$log_factor <- fit$chains$states[[2]]$log_factor + 3
  longer <- suppressWarnings(continue_sampling(fit, 10), classes = "bayesmlp_convergence")
  expect_identical(divergent(longer)[c(1:40, 51:100)], c(divergent(fit), rep(1, 10)))
  expect_lt(sum(divergent(longer)[41:50]), 10)
  expect_output(print(longer), paste0("\\s", sum(divergent(longer)), "\\sdraws\\shad\\sa\\sdivergence"))
})
