rows <- transform(mixed_data(400), far = 1000 + 50 * z)
vague <- prior_normal(scales = c(input = 100, output_bias = 100), fixed = TRUE)
fit_by <- function(method, ...) {
  settings <- list(mcmc = method_mcmc(), laplace = method_laplace(modes = 1), map = method_map(0, starts = 1))[[method]]
  prior <- if (method != "map") vague
  quick_fit(..., data = rows, hidden = 0, method = settings, prior = prior, verbose = FALSE) # nolint
}

# Within a share of a standard error, and with standard errors within that share.
expect_like_model <- function(fit, estimates, covariance, share) {
  errors <- sqrt(diag(covariance))
  expect_identical(dimnames(vcov(fit)), dimnames(covariance))
  expect_lt(max(abs(coef(fit) - estimates) / errors), 2 * share)
  expect_lt(max(abs(vcov(fit) - covariance) / tcrossprod(errors)), 2 * share)
  expect_lt(max(abs(confint(fit) - c(estimates) - outer(errors, qnorm(c(0.025, 0.975)))) / errors), 4 * share)
}

test_that("coefficients, their covariance and their intervals are lm()'s and glm()'s, by every method", {
  for (method in names(quick_methods)) {
    share <- if (method == "mcmc") 0.12 else 0.02
    peer <- lm(other ~ far + kind * x + offset(z), rows)
    fit <- fit_by(method, other ~ linear(far) + kind * x + offset(z))
    expect_identical(names(coef(fit)), names(coef(peer)))
    expect_like_model(fit, coef(peer), vcov(peer), share)
    expect_equal(tidy(fit)$estimate, unname(coef(fit)))
    expect_equal(tidy(fit, conf.level = 0.8)$conf.high, unname(confint(fit, level = 0.8)[, 2]))

    formulas <- c(binomial = cbind(wins, 6 - wins) ~ far + kind, poisson = count ~ far + offset(log(exposure)))
    for (family in names(formulas)) {
      peer <- glm(formulas[[family]], family, rows, weights = copies)
      fit <- fit_by(method, formulas[[family]], family = family, weights = copies)
      expect_like_model(fit, coef(peer), vcov(peer), share)
    }
  }
})

test_that("several outputs have a column each, and classes are compared with the first", {
  peer <- lm(cbind(number, other) ~ far + kind, rows)
  fit <- fit_by("map", cbind(number, other) ~ far + kind)
  expect_equal(coef(fit), coef(peer), tolerance = 1e-6)
  expect_equal(diag(vcov(fit)), diag(vcov(peer)), tolerance = 0.02)
  expect_identical(tidy(fit)$output, rep(c("number", "other"), each = 4))

  skip_if_not_installed("nnet")
  peer <- nnet::multinom(kind ~ number + x, rows, trace = FALSE, reltol = 1e-14)
  for (method in c("laplace", "map")) {
    expect_like_model(fit_by(method, kind ~ number + x), t(coef(peer)), vcov(peer), 0.01)
  }
})

test_that("coefficients give each draw's predictions, with missing values, groups and a repeated variable", {
  fit <- quick_fit(number ~ gappy + far + linear(far) + (1 | site), rows, hidden = 0)
  expect_named(coef(fit), c("(Intercept)", "gappy", "far", "is.na(gappy)"))
  new <- data.frame(gappy = c(-1, 2), far = c(1010, 1030))
  draws <- predict(fit, new, summary = FALSE, re.form = NA)
  expect_equal(c(cbind(1, as.matrix(new), 0) %*% coef(fit, which = 7)), unname(draws[7, ]))
  expect_equal(c(cbind(1, as.matrix(new), 0) %*% coef(fit)), unname(colMeans(draws)))
})
