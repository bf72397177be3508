data <- sine_data()
fit <- quick_fit(y ~ x + z, data, family = "gaussian")

test_that("posterior and bayesplot read the draws", {
  draws <- as_draws(fit, newdata = data[2, ])
  expect_identical(dim(draws)[1:2], c(40L, 2L))
  expect_equal(c(draws[, , "mu[2]"]), c(predict(fit, data[2, ], summary = FALSE)))
  table <- posterior::summarise_draws(fit, "mean")
  expect_equal(as.numeric(table$mean[table$variable == "sigma"]), sigma(fit))
  linear <- quick_fit(I(1000 * y) ~ x, data, hidden = 0)
  expect_equal(colMeans(posterior::as_draws_matrix(linear))[c("(Intercept)", "x")], coef(linear))
  expect_identical(posterior::nchains(as_draws(quick_fit(y ~ x, data, method = "laplace"))), 1L)
  skip_if_not_installed("bayesplot")
  expect_equal(bayesplot::mcmc_trace(fit, "log_likelihood")$data$value, fit$chains$log_likelihood)
  expect_s3_class(bayesplot::mcmc_intervals(draws), "ggplot")
})

test_that("rstantools' generics agree with predict() and log_predictive()", {
  skip_if_not_installed("rstantools")
  expect_equal(rstantools::posterior_epred(fit), predict(fit, summary = FALSE))
  expect_equal(log(colMeans(exp(rstantools::log_lik(fit)))), log_predictive(fit))
  local_seed(1)
  noise <- rstantools::posterior_predict(fit) - predict(fit, summary = FALSE)
  expect_equal(sd(noise), sigma(fit), tolerance = 0.05)
  expect_identical(rstantools::prior_summary(fit), prior_sparse())

  classes <- quick_fit(factor(y > 0) ~ x, data, method = "laplace")
  expect_equal(
    plogis(rstantools::posterior_linpred(classes, newdata = data, ndraws = 7)),
    rstantools::posterior_epred(classes, ndraws = 7)
  )
  expect_equal(colMeans(rstantools::posterior_predict(classes)), predict(classes), tolerance = 0.05)
})

test_that("pp_check() sets the response beside its replicates", {
  skip_if_not_installed("bayesplot")
  shown <- bayesplot::pp_check(fit, ndraws = 3)$data
  expect_equal(shown$value[shown$is_y], data$y)
  expect_equal(bayesplot::pp_check(quick_fit(Species ~ ., iris))$data$y_obs, rep(50, 3))
})

test_that("loo(), waic() and kfold() agree with exact leave-one-out", {
  skip_if_not_installed("loo")
  linear <- function(method) {
    quick_fit(
      y ~ x, data, hidden = 0, prior = prior_isotropic(1), family = family_gaussian(0.7), standardize = FALSE,
      method = method
    )
  }
  exact <- sapply(1:80, function(i) {
    rest <- linear_posterior(data$x[-i], data$y[-i], 1, 0.7)
    x <- c(1, data$x[i])
    dnorm(data$y[i], sum(x * rest$mean), sqrt(0.7^2 + x %*% rest$covariance %*% x), log = TRUE)
  })
  expect_equal(loo::kfold(linear("laplace"), folds = 1:80)$pointwise[, "elpd_kfold"], exact, tolerance = 1e-6)
  for (model in list(linear("laplace"), linear(method_mcmc(draws = 600)))) {
    expect_equal(loo::loo(model)$estimates[1, 1], sum(exact), tolerance = 0.005)
    expect_equal(loo::waic(model)$estimates[1, 1], sum(exact), tolerance = 0.005)
  }
  curved <- loo::kfold(quick_fit(y ~ x, data, method = "laplace"), K = 4)
  comparison <- loo::loo_compare(loo::kfold(linear("laplace"), K = 4), curved)
  expect_equal(comparison[1, "elpd_kfold"], curved$estimates[1, 1])
  expect_output(print(curved), "4-fold")
})

test_that("high Pareto k values are passed on, with a pointer to kfold()", {
  skip_if_not_installed("loo")
  # Each of twenty rows has a coefficient to itself.
  alone <- transform(data, own = factor(pmin(seq_along(y), 21)), y = y + 3 * cos(seq_along(y)) * (seq_along(y) <= 20))
  leveraged <- quick_fit(y ~ x + own, alone, hidden = 0, method = "laplace")
  expect_match(capture_warnings(loo::loo(leveraged)), "kfold", all = FALSE)
})

test_that("the tidiers restate the fit", {
  expect_equal(tidy(fit)$conf.high, summary(fit)$effects$upper)
  expect_equal(glance(fit)$sigma, sigma(fit))
  rows <- augment(fit, interval = "prediction")
  expect_equal(rows$y, data$y)
  expect_equal(rows$.resid, unname(residuals(fit)))
  expect_equal(rows$.upper, unname(predict(fit, interval = "prediction")[, "upr"]))
  expect_named(augment(fit, newdata = data[1:2]), c("x", "z", ".fitted"))
  flowers <- quick_fit(Species ~ ., iris, subset = -1, method = "map")
  rows <- augment(flowers, iris)
  expect_equal(rows$.fitted_setosa, unname(predict(flowers)[, "setosa"]))
  expect_identical(rows$.class, predict(flowers, type = "class"))
  expect_identical(names(glance(flowers)), names(glance(fit)))
})

test_that("loo_compare() warns of models whose responses differ, and loo() takes r_eff", {
  skip_if_not_installed("loo")
  # Twice the rows keep each one's influence under what waic() warns of.
  rows <- transform(sine_data(160), y = y + 10)
  linear <- function(formula) quick_fit(formula, rows, hidden = 0, method = "laplace")
  for (estimate in c(loo::loo, loo::waic, function(fit) loo::kfold(fit, K = 3))) {
    expect_warning(loo::loo_compare(estimate(linear(y ~ x)), estimate(linear(log(y) ~ x))), "same y variable")
    expect_silent(loo::loo_compare(estimate(linear(y ~ x)), estimate(linear(y ~ z))))
  }
  halved <- loo::loo(linear(y ~ x), r_eff = rep(0.5, 160))
  expect_equal(halved$diagnostics$n_eff, loo::loo(linear(y ~ x))$diagnostics$n_eff / 2, tolerance = 0.01)
})
