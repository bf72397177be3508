skip_if_not_installed("bayesplot")

test_that("bayesplot gets each draw's statistics, also from a longer run", {
  fit <- suppressWarnings(continue_sampling(quick_fit(y ~ x, sine_data()), 5), classes = "bayesmlp_convergence")
  statistics <- bayesplot::nuts_params(fit)
  expect_identical(c(table(statistics$Chain, statistics$Parameter)), rep(45L, 2 * 6))
  expect_false(anyNA(statistics))
  expect_error(bayesplot::nuts_params(quick_fit(y ~ x, sine_data(), method = "map")), "mcmc")
  skip_if_not_installed("gridExtra")
  expect_s3_class(bayesplot::mcmc_nuts_acceptance(statistics, bayesplot::log_posterior(fit)), "bayesplot_grid")
})

test_that("steps that are far too long diverge, and the verdict counts them", {
  # With the scales fixed, the curvature is constant, so a tuned step cannot diverge by chance.
  method <- method_mcmc(chains = 2, warmup = 400, draws = 40, steps = 30)
  fit <- quick_fit(
    y ~ x, sine_data(),
    hidden = 0, family = family_gaussian(0.7), prior = prior_isotropic(1), method = method
  )
  divergent <- function(fit) bayesplot::nuts_params(fit, "divergent__")$Value
  expect_identical(sum(divergent(fit)), 0)
  fit$chains$states[[2]]$log_factor <- fit$chains$states[[2]]$log_factor + 3
  longer <- suppressWarnings(continue_sampling(fit, 10), classes = "bayesmlp_convergence")
  expect_output(print(longer), "\\s10\\sdraws\\shad\\sa\\sdivergence")
  expect_identical(which(divergent(longer) == 1), 91:100)
})
