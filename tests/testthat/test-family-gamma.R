amounts <- function(rows, shape = 3, seed = 1) {
  local_seed(seed)
  data <- data.frame(x = runif(rows, -2, 2), size = runif(rows, 1, 5))
  data$y <- data$size * exp(8 + 0.6 * data$x) * rgamma(rows, shape, shape)
  data
}
formula <- y ~ x + offset(log(size))

test_that("without a hidden layer, every method agrees with glm()", {
  skip_if_not_installed("MASS")
  data <- amounts(1500)
  peer <- glm(formula, Gamma("log"), data)
  shape <- MASS::gamma.shape(peer)
  expected <- predict(peer, data[1:20, ], type = "response", se.fit = TRUE)
  for (method in list(method_mcmc(2, 50, 300), "laplace", method_map(1e-6))) {
    fit <- quick_fit(formula, data, family = Gamma(link = "log"), hidden = 0, method = method)
    expect_lt(max(abs(predict(fit, data[1:20, ]) - expected$fit) / expected$se.fit), 0.3)
    expect_lt(abs(summary(fit)$noise["shape", "estimate"] - shape$alpha) / shape$SE, 0.3)
  }
  expect_equal(
    c(logLik(fit)), sum(dgamma(data$y, shape$alpha, shape$alpha / fitted(peer), log = TRUE)), tolerance = 1e-6
  )
})

test_that("densities, intervals and simulations are those of the draws' gammas, from tiny to huge shapes", {
  for (truth in c(0.1, 3, 1e4)) {
    data <- amounts(80, truth)
    fit <- suppressWarnings(quick_fit(formula, data, family = "gamma"), classes = "bayesmlp_stray_response")
    shape <- c(as.array(fit)[, , "shape"])
    rate <- shape / predict(fit, data[1, ], summary = FALSE)
    expect_equal(log_predictive(fit, data[1, ])[[1]], log(mean(dgamma(data$y[1], shape, rate))))
    expect_equal(fit$chains$log_likelihood[3], c(logLik(fit, 3)))
    bounds <- predict(fit, data[1, ], interval = "prediction", level = 0.9)[, -1]
    expect_equal(c(mean(pgamma(bounds[1], shape, rate)), mean(pgamma(bounds[2], shape, rate))), c(0.05, 0.95))
    expect_lt(max(abs(ecdf(unlist(simulate(fit, 4000, shifted(1), data[1, ])))(bounds) - c(0.05, 0.95))), 0.015)
  }
})

test_that("zeros and other links are refused", {
  expect_error(quick_fit(y ~ x, transform(amounts(20), y = c(0, y[-1])), family = "gamma"), "positive.*tweedie.*row 1")
  expect_error(quick_fit(y ~ x, amounts(20), family = Gamma), "log link")
})
