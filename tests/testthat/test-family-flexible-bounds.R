trend <- with_seed(1, data.frame(t = 1:120, noise = rnorm(120), z = rnorm(120)))
later <- data.frame(t = c(60, 180), z = 0)
trend_fit <- function(y, formula = y ~ linear(t), hidden = 0, method = "mcmc", family = "flexible") {
  quick_fit(formula, cbind(trend, y), hidden = hidden, family = family, method = method, verbose = FALSE)
}

test_that("a trend that merely ends below 1 or 100 carries on past it", {
  rising <- 20 + 0.62 * trend$t + trend$noise
  for (unit in c(1, 0.01)) {
    for (method in c("mcmc", "laplace")) {
      fit <- trend_fit(unit * rising, method = method)
      expect_identical(fit$response$scale$upper, Inf)
      expect_equal(expect_silent(predict(fit, later))[[2]] / unit, 20 + 0.62 * 180, tolerance = 0.1)
    }
  }
  expect_identical(trend_fit(rising, y ~ t + z, 5)$response$scale$upper, Inf)
  expect_identical(trend_fit(round(rising), y ~ linear(t) + z, 5)$response$scale$upper, Inf)
})

test_that("data that bend towards 100 have that ceiling, which says when it holds a prediction", {
  fit <- trend_fit(100 * plogis(trend$t / 20 - 2 + trend$noise / 2))
  expect_identical(fit$response$scale$upper, 100)
  expect_warning(far <- predict(fit, data.frame(t = 1000)), "ceiling\\sat\\s100", class = "bayesmlp_extrapolation")
  expect_equal(far[[1]], 100)
})

test_that("a floor that was only assumed says when it holds a prediction", {
  local_quick_choice()
  falling <- 80 - 0.62 * trend$t + trend$noise
  for (y in list(falling, round(falling - min(falling)))) {
    fit <- trend_fit(y)
    for (model in list(fit, slim(fit))) {
      expect_warning(predict(model, later), "1 row .2..*floor\\sat\\s0.*assumed", class = "bayesmlp_extrapolation")
    }
    expect_warning(predict(fit, later, type = "quantile"), "floor")
    expect_warning(predict(fit, later, summary = FALSE), "floor")
    expect_warning(predict(fit, later, type = "survival", times = 5), "floor")
    expect_warning(simulate(fit, newdata = later), "floor")
    expect_silent(predict(fit, later[1, ], interval = "prediction"))
  }
  free <- trend_fit(falling, family = family_flexible(c(-Inf, Inf)))
  expect_equal(expect_silent(predict(free, later))[[2]], 80 - 0.62 * 180, tolerance = 0.4)
  # Neither a floor that was given nor one that many rows reach is assumed.
  expect_silent(predict(trend_fit(falling, family = family_flexible(c(0, Inf))), later))
  expect_silent(predict(trend_fit(pmax(falling - 20, 0)), later))
})
