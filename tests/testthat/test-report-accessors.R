data <- sine_data()
gaussian_fit <- function(...) quick_fit(..., family = "gaussian")

test_that("the log-likelihood is that of one draw, and matches the sampler's own record", {
  fit <- gaussian_fit(y ~ x, data, weights = rep(1:2, 40))
  mean <- predict(fit, summary = FALSE)[5, ]
  noise <- parameter_values(fit)[5]
  expected <- sum(rep(1:2, 40) * dnorm(data$y, mean, noise, log = TRUE))
  expect_equal(c(logLik(fit, which = 5)), expected)
  expect_equal(fit$chains$log_likelihood[5], expected)
})

test_that("update() changes the formula and the arguments", {
  quick <- method_mcmc(chains = 2, warmup = 40, draws = 150, steps = 30)
  frequencies <- rep(1:2, 40)
  fit <- bayesmlp(y ~ x, data, hidden = 0, method = quick, weights = frequencies, seed = shifted(1))
  expect_same_fit(
    update(fit, . ~ . + z, seed = shifted(2)),
    bayesmlp(y ~ x + z, data, hidden = 0, method = quick, weights = frequencies, seed = shifted(2))
  )
  expect_identical(update(fit, hidden = 3, evaluate = FALSE)$hidden, 3)
})

test_that("the formula and x/y interfaces give the same fit", {
  x <- as.matrix(data[c("x", "z")])
  fit <- quick_fit(y ~ x + z, data)
  expect_same_fit(quick_fit(x, data$y), fit)
  expect_same_fit(quick_fit(x = data[c("x", "z")], y = data$y), fit)
  unnamed <- quick_fit(unname(x), y = data$y)
  expect_equal(predict(unnamed, unname(x)), predict(fit, data))
  expect_equal(log_predictive(unnamed, unname(x), y = data$y), log_predictive(fit, data))
  expect_error(log_predictive(unnamed, x), "`y`")
})

test_that("the summary has the model, the noise, the scales and a verdict, but no weights", {
  fit <- gaussian_fit(y ~ x + z, data, hidden = 30)
  result <- summary(fit)
  expect_equal(result$noise$estimate, median(fit$family_parameters^-0.5) * sd(data$y))
  expect_gt(result$scales["input[x]", "estimate"], result$scales["input[z]", "estimate"])
  text <- capture.output(print(result, details = TRUE))
  expect_lt(length(text), 45)
  parts <- c("2 inputs, 30 tanh units, 1 output", "sigma", "input\\[x\\]", "R-hat", "log-likelihood", "Convergence:")
  for (part in parts) expect_match(text, part, all = FALSE)
  expect_output(print(fit), "Convergence:")
})

test_that("AIC() and BIC() are lm()'s where parameters can be counted, and are refused elsewhere", {
  peer <- lm(mpg ~ wt + hp, mtcars)
  fit_by <- function(...) quick_fit(mpg ~ wt + hp, mtcars, ...)
  linear <- fit_by(hidden = 0, method = "laplace")
  expect_equal(c(AIC(linear), BIC(linear)), c(AIC(peer), BIC(peer)), tolerance = 0.005)
  others <- list(
    fit_by(), fit_by(hidden = 0), fit_by(method = "map"), fit_by(hidden = 0, method = "laplace", family = "flexible")
  )
  for (fit in others) {
    expect_error(AIC(fit), "loo")
    expect_error(BIC(peer, fit), "loo")
    expect_error(AIC(logLik(fit)), "loo")
  }
})
