# What the plain call infers, and that it is safe on the responses that people bring.

data <- transform(sine_data(150), truth = sin(2 * x), base = z / 2)
plain_fit <- function(response, rows = data, ...) {
  rows$y <- response
  quick_fit(y ~ x + z, rows, hidden = 20, method = method_mcmc(2, draws = 100), verbose = FALSE, ...) # nolint
}
error_of <- function(fit, truth) sqrt(mean((fitted(fit) - truth)^2))

test_that("the family follows the response, the method and the network", {
  family_of <- function(formula, hidden = NULL, method = method_mcmc(1, 1, 1)) {
    quick_fit(formula, data, hidden = hidden, method = method)$family$name
  }
  for (formula in list(y ~ x, y ~ linear(x) + z, y ~ increasing(x), round(y + 3) ~ x)) {
    expect_identical(family_of(formula), "flexible")
  }
  others <- list(y ~ linear(x), y ~ x + offset(base), cbind(y, z) ~ x, I(0 * y + 3) ~ x, round(y) ~ x + offset(base))
  for (formula in others) expect_identical(family_of(formula), "gaussian")
  expect_identical(family_of(y ~ x, 0), "gaussian")
  for (method in c("laplace", "map")) expect_identical(family_of(y ~ x, 2, method), "gaussian")
  expect_identical(family_of(cut(y, c(-9, -0.5, 0.5, 9), ordered_result = TRUE) ~ x), "ordinal")
  expect_identical(family_of(cut(y, c(-9, -0.5, 0.5, 9)) ~ x), "categorical")
  expect_identical(family_of(ordered(y > 0) ~ x), "binomial")
  expect_identical(family_of(I(0 + (y > 0)) ~ x + offset(base)), "binomial")
  expect_error(family_of(round(y + 3) ~ x + offset(base)), "may be a count")
  expect_error(bayesmlp(round(y + 3) ~ x, data, offset = base, method = "laplace"), "may be a count")
})

test_that("an amount with an exposure asks for a family, and a number with an offset to its mean does not", {
  rows <- transform(data, exposure = 1 + abs(z), cost = exp(y), claim = ifelse(y > 1, 1000 * y, 0))
  rows$logged <- rows$lnexp <- log(rows$exposure)
  expect_error(bayesmlp(claim ~ x + offset(log(exposure)), rows), "may be an amount.*give\\s`family`.*tweedie")
  expect_error(bayesmlp(claim ~ x + offset(base), rows, method = "laplace"), "may be an amount")
  expect_error(bayesmlp(cost ~ x + offset(log(exposure)), rows, hidden = 0), "may be an amount.*gamma")
  expect_error(bayesmlp(cost ~ x, rows, offset = lnexp), "may be an amount")
  for (formula in c(cost ~ x + offset(base), log(9 * cost) ~ x + offset(log(exposure)))) {
    expect_identical(quick_fit(formula, rows, hidden = 0, method = "laplace")$family$name, "gaussian")
  }
})

test_that("every row with a response is fitted and predicted, and an amount stays positive", {
  expect_message(fit <- quick_fit(Ozone ~ ., airquality), "37 of the 153 rows.*`Ozone` .37.[.]$")
  expect_identical(nobs(fit), 116L)
  expect_output(print(fit), "5 rows kept that lack Solar.R")
  bounds <- predict(fit, airquality, interval = "prediction")
  expect_true(all(is.finite(bounds) & bounds >= 0))
  expect_identical(nobs(quick_fit(Ozone ~ ., airquality, na.action = na.omit, verbose = FALSE)), 111L)
  withr::local_options(na.action = "na.fail")
  expect_error(bayesmlp(Ozone ~ ., airquality), "missing values")
})

test_that("complete data give the same fit whatever na.action is", {
  for (method in names(quick_methods)) {
    fits <- lapply(
      list(NULL, list(na.action = na.omit)),
      function(own) rlang::exec(quick_fit, y ~ x + z, data, method = method, !!!own)
    )
    expect_identical(fits[[1]]$parameters, fits[[2]]$parameters)
  }
})

test_that("marginaleffects says when it leaves out rows that were fitted", {
  skip_without_marginaleffects()
  fit <- quick_fit(Temp ~ Ozone + Wind, airquality)
  expect_match(capture_warnings(marginaleffects::avg_slopes(fit, variables = "Wind")), "116 complete rows of the 153")
  expect_no_warning(marginaleffects::predictions(fit, newdata = airquality[1:3, ]))
})

test_that("a wild response moves no prediction, however wild it is", {
  clean <- plain_fit(data$y)
  for (wild in some_of(c(12, -999, 1e12), 3)) {
    expect_warning(
      fit <- plain_fit(replace(data$y, 7, wild)), "1 row.*censored", class = "bayesmlp_stray_response"
    )
    # The rows are nearly the same, so the fits differ by less than either does from the truth.
    expect_lt(error_of(fit, fitted(clean)), error_of(clean, data$truth))
    expect_lt(sigma(fit), 0.3)
    expect_identical(model.frame(fit)$y[7], wild)
    expect_equal(residuals(fit)[7], wild - fitted(fit)[7])
  }
})

test_that("ten rows give about what a line would", {
  for (seed in some_of(1:6, 3)) {
    rows <- with_seed(seed, data.frame(x = runif(10), z = runif(10), noise = rnorm(10, sd = 0.3)))
    fit <- plain_fit(2 * rows$x + rows$noise, rows)
    # Ten rows may happen to mislead a line too. A fit that passed through them would have no noise.
    line <- lm(2 * x + noise ~ x + z, rows)
    expect_lt(sqrt(mean((fitted(fit) - fitted(line))^2)), 0.6 * sd(2 * rows$x + rows$noise))
    expect_lt(abs(log(summary(fit)$noise["sigma", "estimate"] / sigma(line))), log(3))
  }
})

test_that("the noise's prior adds only a fifth of a row to ten, and one row to many", {
  for (count in c(10, 60)) {
    y <- with_seed(count, rnorm(count))
    fit <- quick_fit(
      y ~ 1, data.frame(y), hidden = 0, family = "gaussian", prior = prior_isotropic(1e-6),
      method = method_mcmc(2, 20, 4000)
    )
    # With a flat prior on the mean, the precision's posterior is a gamma distribution.
    shape <- (count - 1 + if (count == 10) 0.2 else 1) / 2
    expect_equal(mean(var(y) / as.array(fit)[, , "sigma"]^2), shape / ((count - 1) / 2 + 0.002), tolerance = 0.035)
  }
})

test_that("a constant stretch, two values and proportions keep to what is possible", {
  stretch <- plain_fit(ifelse(data$x < 0, 0.5, data$y))
  # The few rows at the jump would decide a mean square.
  expect_lt(median(abs(fitted(stretch) - ifelse(data$x < 0, 0.5, data$truth))), 0.08)
  two <- plain_fit(ifelse(data$y > 0, 7.5, 2))
  expect_setequal(unlist(simulate(two, 20, shifted(1))), c(2, 7.5))
  expect_lt(mean(abs(fitted(two) - 2 - 5.5 * pnorm(data$truth / 0.2))), 0.7)
  shares <- plogis(3 * data$y + data$z)
  for (unit in some_of(c(1, 100), 2)) {
    bounds <- predict(plain_fit(unit * shares), interval = "prediction", level = 0.999)
    expect_true(all(bounds > 0 & bounds <= unit))
  }
  expect_identical(plain_fit(shares / 2)$response$scale$upper, Inf)
})

test_that("heteroscedastic noise leaves room for outliers that it has not seen", {
  local_seed(1)
  rows <- data.frame(x = runif(900), z = runif(900))
  rows$y <- rows$x + rnorm(900, sd = 0.01) + (runif(900) < 0.08) * rnorm(900)
  for (method in c("mcmc", "laplace")) {
    fit <- quick_fit(y ~ x + z, rows[1:300, ], hidden = 20, family = "heteroscedastic", method = method)
    best <- with(rows[-(1:300), ], log(0.92 * dnorm(y, x, 0.01) + 0.08 * dnorm(y, x)))
    losses <- best - log_predictive(fit, rows[-(1:300), ])
    outlying <- with(rows[-(1:300), ], abs(y - x) > 0.05)
    # Narrow noise would lose thousands at an outlier, and noise that is wide everywhere would lose 3 at the others.
    expect_lt(mean(losses[outlying]), 8)
    expect_lt(median(losses[!outlying]), 1)
  }
})
