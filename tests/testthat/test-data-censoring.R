skip_if_not_installed("survival")

lifetimes <- function(rows, seed = 1) {
  local_seed(seed)
  x <- runif(rows, -2, 2)
  lived <- exp(2 + 0.6 * x + rnorm(rows, sd = 0.7))
  followed <- runif(rows, 0, 30)
  data.frame(x, lived, time = pmin(lived, followed), status = 1 + (lived < followed))
}
formula <- survival::Surv(time, status) ~ x

test_that("each kind of censoring recovers the curves that survreg() finds", {
  data <- lifetimes(800)
  responses <- with(data, list(
    survival::Surv(time, status), survival::Surv(pmax(lived, 4), lived > 4, type = "left"),
    survival::Surv(
      ifelse(lived < 3, NA, 3 * pmin(lived %/% 3, 8)), ifelse(lived > 24, NA, 3 * (lived %/% 3 + 1)), type = "interval2"
    )
  ))
  rows <- data.frame(x = c(-1, 0, 1))
  for (response in some_of(responses, 3, 2)) {
    data$y <- response
    peer <- survival::survreg(y ~ x, data, dist = "lognormal")
    expected <- pnorm(outer(predict(peer, rows, type = "lp"), log(c(5, 9, 18)), "-") / peer$scale)
    for (method in some_of(list(method_mcmc(2), "laplace"), 2)) {
      fit <- quick_fit(y ~ x, data, hidden = 0, method = method)
      expect_lt(max(abs(predict(fit, rows, type = "survival", times = c(5, 9, 18)) - expected)), 0.045)
    }
    expect_equal(censored_bounds(model.frame(fit)$y), censored_bounds(response))
  }
})

data <- lifetimes(150)
fit <- quick_fit(formula, data)
censored <- data$status == 1

test_that("a censored row scores its survival probability, whatever rows are beside it", {
  above <- diag(predict(fit, data[censored, ], type = "survival", times = data$time[censored]))
  expect_equal(unname(log_predictive(fit)[censored]), log(above))
  # By themselves, Surv() would take these for events.
  expect_equal(log_predictive(fit, data[censored, ]), log_predictive(fit)[censored])
  suppressWarnings(classes = "bayesmlp_extrapolation", {
    expect_identical(unname(is.na(residuals(fit))), censored)
    expect_identical(is.na(augment(fit)$.resid), censored)
  })
  expect_output(print(fit), paste(sum(censored), "censored"))
})

test_that("calibration is right for censored and for discrete rows", {
  gaps <- function(fit, rows) with(plot(fit, "calibration", newdata = rows)$data, observed - nominal)
  expect_lt(max(abs(gaps(quick_fit(formula, lifetimes(1000), hidden = 0), lifetimes(3000, 2)))), 0.04)
  counts <- with_seed(1, transform(data.frame(x = runif(4000)), y = rpois(4000, exp(x - 1))))
  poisson <- quick_fit(y ~ x, counts[1:1000, ], family = "poisson", hidden = 0)
  expect_lt(max(abs(gaps(poisson, counts[-(1:1000), ]))), 0.03)
})

test_that("missing values, times of zero and the x and y form work", {
  gappy <- transform(data, time = replace(time, 1:3, c(NA, 0, 0)), status = replace(status, 2:4, c(1, 1, NA)))
  zeros <- quick_fit(formula, gappy)
  expect_equal(nobs(zeros), 148)
  expect_equal(unname(log_predictive(zeros, gappy[1:4, ])), c(NA, 0, 0, NA))
  at_once <- quick_fit(formula, transform(gappy, status = replace(status, 2, 2)))
  expect_lt(predict(at_once, data[1, ], type = "survival", times = 0), 1)
  expect_same_fit(quick_fit(data["x"], survival::Surv(data$time, data$status)), fit)
})

test_that("what cannot be modelled is refused", {
  expect_error(bayesmlp(formula, data, family = "gaussian"), "censored, which needs")
  expect_error(bayesmlp(survival::Surv(time, factor(status + (x > 0))) ~ x, data), "competing risks")
  expect_error(bayesmlp(survival::Surv(time, factor(status)) ~ x, data), "kinds of event")
  expect_error(bayesmlp(survival::Surv(time, status > 5) ~ x, data), "Every value")
  expect_error(bayesmlp(x ~ survival::Surv(time, status), data), "only the response")
  skip_if_not_installed("bayesplot")
  expect_error(bayesplot::pp_check(fit), "calibration")
})

test_that("a status that Surv() would turn into missing rows is refused, with how to name the event", {
  expect_error(bayesmlp(survival::Surv(time, status) ~ age, survival::pbc), "status == 2")
  expect_error(log_predictive(fit, transform(data, status = status - 1 + (x > 1))), "name the event")
  expect_error(bayesmlp(survival::Surv(time, 5 + 0 * time, type = "interval2") ~ x, data), "end before it starts")
  expect_identical(nobs(quick_fit(survival::Surv(time, status == 2) ~ age, survival::pbc)), 418L)
})

test_that("a negative time is named, and other classes of times are refused", {
  slipped <- transform(data, time = replace(time, 7, -1))
  expect_warning(quick_fit(formula, slipped), "negative time in row 7", class = "bayesmlp_negative_time")
  expect_silent(quick_fit(survival::Surv(log(time), status) ~ x, data))
  for (family in list(NULL, "gaussian", "flexible")) {
    expect_error(bayesmlp(survival::Surv2(time, status) ~ x, data, family = family), "class Surv2")
  }
})

test_that("a prediction past the last follow-up is called an extrapolation", {
  short <- quick_fit(survival::Surv(pmin(lived, 8), lived < 8) ~ x, data, hidden = 0)
  rows <- data.frame(x = c(-1.5, 2))
  for (arguments in list(list(type = "quantile", probs = 0.5), list(type = "response"))) {
    expect_warning(do.call(predict, c(list(short, rows), arguments)), "1 row \\(2\\)", class = "bayesmlp_extrapolation")
    expect_silent(do.call(predict, c(list(short, rows[1, , drop = FALSE]), arguments)))
  }
  expect_warning(predict(short, rows, type = "survival", times = 20), "last follow-up, 8")
  expect_silent(predict(short, rows, type = "survival", times = c(0, 8)))
})
