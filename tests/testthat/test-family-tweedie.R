policies <- with_seed(1, {
  rows <- data.frame(x = rnorm(400), exposure = runif(400, 0.2, 2))
  transform(rows, claims = 300 * draw_tweedie(exposure * exp(x / 2), 1.4, 2))
})
formula <- claims ~ x + offset(log(exposure))

one_point <- function(means, power, dispersion) {
  list(
    mean = array(log(means), c(length(means), 1, 1)), unit = 1, cores = 1L,
    parameters = list(precision = cbind(1 / dispersion), shape = cbind((2 - power) / (power - 1)))
  )
}

test_that("the density is mgcv's, and integrates to the survival function", {
  skip_if_not_installed("mgcv")
  definition <- family_definition(family_tweedie())
  y <- c(0, 1e-4, 0.3, 1, 7, 60)
  for (power in c(1.02, 1.3, 1.7, 1.97)) {
    for (dispersion in c(1e-4, 0.05, 1, 40)) {
      means <- y * 1.02 + 0.001
      found <- definition$log_density(one_point(means, power, dispersion), list(targets = cbind(y)))
      expect_equal(c(found), mgcv::ldTweedie(y, means, p = power, phi = dispersion)[, 1], tolerance = 1e-6)
    }
  }
  for (dispersion in c(0.002, 2)) {
    density <- function(y) {
      exp(c(definition$log_density(one_point(3 + 0 * y, 1.4, dispersion), list(targets = cbind(y)))))
    }
    above <- c(definition$survival(one_point(rep(3, 3), 1.4, dispersion), c(0, 2.9, 3.2)))
    expect_equal(above[1], 1 - density(0))
    expect_equal(above[2] - above[3], integrate(density, 2.9, 3.2)$value, tolerance = 1e-6)
  }
})

test_that("with no hidden layer it is mgcv's Tweedie regression, by each method", {
  skip_if_not_installed("mgcv")
  peer <- withr::with_package("mgcv", gam(formula, tw(), policies), quietly = TRUE)
  errors <- sqrt(diag(vcov(peer)))
  for (method in some_of(list(method_mcmc(2, 80, 200), "laplace", method_map(0)), 3)) {
    fit <- quick_fit(formula, policies, hidden = 0, family = "tweedie", method = method)
    expect_lt(max(abs(coef(fit) - coef(peer)) / errors), 0.4)
    expect_lt(max(abs(log(sqrt(diag(vcov(fit))) / errors))), 0.25)
    # The power's standard error is 0.02.
    expect_lt(abs(summary(fit)$noise["power", "estimate"] - peer$family$getTheta(TRUE)), 0.015)
    expect_equal(summary(fit)$noise["dispersion", "estimate"], peer$scale, tolerance = 0.1)
  }
  fixed <- quick_fit(formula, policies, hidden = 0, family = family_tweedie(1.7), method = method_map(0))
  expect_equal(coef(fixed), coef(mgcv::gam(formula, mgcv::Tweedie(1.7), policies)), tolerance = 1e-4)
})

test_that("bad amounts and powers are named", {
  expect_error(bayesmlp(I(claims - 1) ~ x, policies, family = "tweedie"), "claims - 1.*negative")
  expect_error(bayesmlp(I(0 * claims) ~ x, policies, family = "tweedie"), "zero")
  expect_error(bayesmlp(formula, policies), "tweedie")
  expect_error(family_tweedie(2), "power")
})

test_that("a total that is out because rates depend on the exposure is told, with the cure", {
  local_seed(1)
  rows <- data.frame(x = rnorm(1500), exposure = exp(runif(1500, -4, 0)))
  misfit <- function(formula, power) {
    rows$claims <- draw_tweedie(rows$exposure^power)
    misfit_sentences(quick_fit(formula, rows, hidden = 0, family = "tweedie", method = "laplace", diagnosed = TRUE))
  }
  expect_match(misfit(formula, 0.5)[1], "total is [0-9]+% too high")
  expect_null(misfit(formula, 1))
  expect_null(misfit(update(formula, ~ . + log(exposure)), 0.5))
})

test_that("quantiles from some of the draws are those of them all", {
  rows <- cbind(policies[1:60, ], g = gl(6, 10))
  fit <- quick_fit(claims ~ x + (1 | g), rows, hidden = 0, family = "tweedie", method = "laplace")
  upper <- predict(fit, rows[1, ], type = "quantile", probs = 0.9)
  # The draws of least noise would be 0.015 to 0.03 out.
  expect_lt(abs(predict(fit, rows[1, ], type = "survival", times = upper) - 0.1), 0.01)
})

test_that("a network is not led by a few huge amounts, and predicts their total", {
  local_seed(1)
  rows <- data.frame(x = rnorm(2000), noise = matrix(rnorm(6000), 2000))
  rows$claims <- rbinom(2000, 1, 0.2) * exp(rnorm(2000, 0.3 * rows$x, 0.5))
  rows$claims[1:5] <- 100
  for (method in some_of(c("mcmc", "laplace", "map"), 2)) {
    expect_warning(fit <- quick_fit(claims ~ ., rows, family = "tweedie", method = method), "lies far")
    expect_output(print(fit), "quasi-likelihood")
    expect_equal(sum(fitted(fit)), sum(rows$claims), tolerance = 1e-4)
    expect_equal(core_problem(fit)$weights[1], if (method == "map") 1 else 1 / fit$response$excess_dispersion)
    expect_error(loo.bayesmlp(fit), "kfold")
  }
  rows$claims <- draw_tweedie(exp(2 * sin(3 * rows$x)))
  expect_null(quick_fit(claims ~ x, rows, family = "tweedie")$response$excess_dispersion)
})

test_that("the kurtosis is that of simulated amounts", {
  local_seed(1)
  mixture <- list(
    mean = array(0, c(4e5, 1, 1)), unit = 1, parameters = list(precision = matrix(1), shape = matrix(2)),
    response = list(means = "y")
  )
  drawn <- unlist(tweedie_definition()$simulate(mixture, mixture$response, NULL))
  expect_equal(tweedie_definition()$kurtosis(mixture)[1], mean(scale(drawn)^4), tolerance = 0.04)
})
