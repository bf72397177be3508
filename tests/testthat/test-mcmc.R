data <- sine_data()

test_that("with no hidden layer and fixed scales, draws follow the closed form", {
  fit <- bayesmlp(
    y ~ x + z, data,
    hidden = 0, family = family_gaussian(sigma = 2), prior = prior_isotropic(30),
    method = method_mcmc(draws = 2500), standardize = FALSE, seed = shifted(1)
  )
  exact <- linear_posterior(as.matrix(data[1:2]), data$y, 30, 2)
  whitened <- solve(t(chol(exact$covariance)), fit$parameters - exact$mean)
  # Four standard errors, at an effective sample of half the draws.
  expect_lt(max(abs(rowMeans(whitened))), 4 / sqrt(5000))
  expect_lt(max(abs(cov(t(whitened)) - diag(3))), 4 * sqrt(2 / 5000))
})

test_that("an easy problem at the defaults is fitted well, and in silence", {
  rows <- sine_data(200)
  expect_silent(fit <- bayesmlp(y ~ x + z, rows, seed = shifted(1)))
  test <- sine_data(300, seed = 2)
  truth <- sin(2 * test$x)
  bounds <- predict(fit, test, interval = "prediction", level = 0.9)
  expect_lt(sqrt(mean((bounds[, "fit"] - truth)^2)), 0.1)
  # The exact coverage, of noise as large as the training rows happened to have.
  noise <- sd(rows$y - sin(2 * rows$x))
  expect_lt(abs(mean(pnorm(bounds[, "upr"], truth, noise) - pnorm(bounds[, "lwr"], truth, noise)) - 0.9), 0.05)
})

test_that("chains that disagree bring a warning with advice", {
  local_binding("misfit_sentences", function(fit) NULL)
  expect_warning(
    fit <- bayesmlp(y ~ x, data, method = method_mcmc(warmup = 2, draws = 20, steps = 3), seed = shifted(1)),
    "as long as they need", class = "bayesmlp_convergence"
  )
  expect_output(print(fit), "change\\swith\\sthe\\sseed")
})

test_that("warm-up turns to double precision when single is too coarse", {
  single <- function(shift) {
    fit <- quick_fit(
      data["x"], data$x + shift, hidden = 0, family = family_gaussian(1e-3), standardize = FALSE,
      prior = prior_isotropic(1e-12), method = method_mcmc()
    )
    fit$chains$states[[1]]$single_precision == 1
  }
  expect_true(single(0))
  expect_false(single(1e5))
})

test_that("the progress bar shows the time left", {
  withr::local_options(cli.progress_show_after = 0, cli.dynamic = FALSE)
  run <- function() {
    show <- progress_shower(run_options(1, TRUE), "Sampling")
    show(0.25)
    cli::cli_progress_update(set = 500, force = TRUE, id = environment(show)$bar)
  }
  shown <- capture_messages(run())
  expect_match(shown, "50%.*time left", all = FALSE)
})

test_that("chains that differ in each row's noise disagree, though its average is the same", {
  local_seed(1)
  data <- data.frame(x = seq(-1, 1, length.out = 200))
  data$y <- rnorm(200, sd = exp(data$x))
  fit <- bayesmlp(y ~ x, data, hidden = 0, family = "heteroscedastic", seed = shifted(1))
  expect_false(is_unreliable(fit))
  slope <- nrow(fit$parameters)
  fit$parameters[slope, 1:250] <- -fit$parameters[slope, 1:250]
  expect_gt(diagnose_chains(fit, 1L)$scale_error, 0.125)
})
