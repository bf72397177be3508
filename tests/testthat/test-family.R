data <- sine_data(150)

test_that("Student noise resists outliers and learns heavy tails", {
  spoilt <- transform(data, y = y + 6 * (1:150 %% 12 == 0))
  for (method in names(quick_methods)) {
    fit <- quick_fit(y ~ x, spoilt, family = "student", method = method, hidden = 12)
    expect_lt(sqrt(mean((predict(fit) - sin(2 * data$x))^2)), 0.15)
    expect_lt(summary(fit)$noise["df", "estimate"], 3)
    expect_lt(sigma(fit), 0.3)
  }
  expect_true(all(named_parameters(quick_fit(y ~ x, data, family = family_student(5)))$df == 5))
})

test_that("Student intervals and densities are those of the mixture of t distributions", {
  fit <- quick_fit(y ~ x, transform(data, y = y + rep(c(0, 0, 0, 0, 2), 30)), family = "student")
  mean <- predict(fit, data[1, ], summary = FALSE)[, 1]
  scale <- fit$family_parameters[1, ]^-0.5 * fit$scaling$link$scale
  df <- fit$family_parameters[2, ]
  upper <- predict(fit, data[1, ], interval = "prediction", level = 0.9)[, "upr"]
  expect_equal(mean(pt((upper - mean) / scale, df)), 0.95, tolerance = 0.002)
  expect_equal(log_predictive(fit, data[1, ])[[1]], log(mean(dt((data$y[1] - mean) / scale, df) / scale)))
  expect_equal(fit$chains$log_likelihood[3], c(logLik(fit, which = 3)))
})

test_that("heteroscedastic bands on the motorcycle data are narrow before the impact and wide after", {
  skip_if_not_installed("MASS")
  times <- data.frame(times = c(8, 33))
  for (method in some_of(c("mcmc", "laplace", "map"), 3)) {
    fit <- suppressWarnings(
      bayesmlp(accel ~ times, MASS::mcycle, family = "heteroscedastic", method = method, seed = shifted(1)),
      classes = "bayesmlp_convergence"
    )
    noise <- exp(predict(fit, times, type = "link")[, "log_sigma"])
    expect_gt(noise[2], 4 * noise[1])
    if (method == "map") next
    bounds <- predict(fit, times, interval = "prediction", level = 0.8)
    expect_gt(diff(bounds[2, -1]), 5 * diff(bounds[1, -1]))
    simulated <- simulate(fit, 5000, seed = shifted(1), newdata = times)
    expect_equal(mean(simulated > bounds[, "lwr"] & simulated < bounds[, "upr"]), 0.8, tolerance = 0.03)
    grid <- data.frame(times = 33, accel = seq(-400, 400, by = 2))
    expect_equal(2 * sum(exp(log_predictive(fit, grid))), 1, tolerance = 1e-3)
  }
})

test_that("heteroscedastic noise does not collapse on repeated rows or exact zeros", {
  flat <- transform(data[rep(1:40, 3), ], y = ifelse(x < 0, 0, y))
  for (method in names(quick_methods)) {
    scores <- log_predictive(quick_fit(y ~ x, flat, family = "heteroscedastic", method = method))
    expect_true(all(is.finite(scores)))
    expect_lte(max(scores), dnorm(0, 0, 0.003 * sd(flat$y), log = TRUE))
  }
})

test_that("heteroscedastic noise stays under the response's range, even where the network runs wild", {
  spiky <- transform(data, y = x + 20 * (1:150 %% 10 == 0) * abs(z))
  fit <- quick_fit(y ~ x + z, spiky, family = "heteroscedastic")
  far <- expand.grid(x = -3:3, z = -3:3)
  noise <- grepl("->log_sigma$", names(coef(fit)))
  fit$parameters[noise, ] <- 100 * fit$parameters[noise, ]
  bias <- names(coef(fit)) == "b->log_sigma"
  fit$parameters[bias, ] <- fit$parameters[bias, ] + 50 - median(predict(fit, far, type = "link")[, "log_sigma"])
  expect_gt(max(predict(fit, far, type = "link")[, "log_sigma"]), 30)
  expect_lt(max(abs(predict(fit, far, interval = "prediction"))), 3 * diff(range(spiky$y)))
  w <- with_seed(1, rnorm(nrow(fit$parameters), sd = 1.5))
  w[names(coef(fit)) == "b->log_sigma"] <- 5
  link <- plain_link(fit$network, core_problem(fit)$x, w)
  expect_gt(mean(link[, 2] > core_problem(fit)$constants[1]), 0.2)
  expect_core_derivatives(fit, 0.2, w)
})

test_that("chains that disagree about heteroscedastic noise are not said to agree", {
  fit <- quick_fit(y ~ x, data, family = "heteroscedastic", method = method_mcmc(2, 80, 100))
  expect_lt(fit$chains$diagnostics$scale_error, 0.125)
  level <- names(coef(fit)) == "b->log_sigma"
  fit$parameters[level, 1:100] <- fit$parameters[level, 1:100] + 1
  fit$chains$diagnostics <- diagnose_chains(fit, 1L)
  expect_gt(fit$chains$diagnostics$scale_error, 0.4 / sqrt(2))
  expect_true(is_unreliable(fit))
})

test_that("counts with exposure agree with glm(), by every method", {
  skip_if_not_installed("MASS")
  formula <- Claims ~ District + Age + offset(log(Holders))
  peer <- glm(formula, poisson, MASS::Insurance)
  for (method in list("mcmc", "laplace", method_map(c(1e-3, 1e-5), folds = 3))) {
    fit <- quick_fit(formula, MASS::Insurance, family = poisson, hidden = 0, method = method)
    expect_equal(predict(fit), fitted(peer), tolerance = 0.03)
    expect_equal(predict(fit, transform(MASS::Insurance, Holders = 2 * Holders)), 2 * predict(fit))
  }
  expect_equal(c(logLik(fit)), c(logLik(peer)), tolerance = 1e-4)
  expect_equal(fit$starts$energy[1], -c(logLik(fit)) / 64 + fit$decay * sum(fit$parameters^2))
  expect_error(bayesmlp(formula, MASS::Insurance), "may be a count.*negative_binomial")
  expect_error(bayesmlp(y ~ x, data, family = "poisson"), "`y` must hold whole counts.*row 1")
})

test_that("intervals for counts are the mixture's quantiles", {
  counts <- transform(data, y = round(exp(2 + y)))
  fit <- quick_fit(y ~ x, counts, family = "poisson")
  means <- predict(fit, counts[1:5, ], summary = FALSE)
  expected <- apply(means, 2, function(mean) {
    cumulative <- sapply(0:100, function(count) mean(ppois(count, mean)))
    c(sum(cumulative < 0.05), sum(cumulative < 0.95))
  })
  bounds <- predict(fit, counts[1:5, ], interval = "prediction", level = 0.9)
  expect_equal(unname(bounds[, -1]), unname(t(expected)))
})

test_that("a count's mean that overflows has an infinite standard error", {
  doubling <- data.frame(x = 1:8, y = 2^(0:7))
  fit <- bayesmlp(y ~ x, doubling, hidden = 0, family = "poisson", method = "laplace", seed = shifted(1))
  errors <- predict_far(fit, data.frame(x = c(4, 1e12)), se.fit = TRUE)$se.fit
  expect_true(is.finite(errors[[1]]))
  expect_identical(errors[[2]], Inf)
})
