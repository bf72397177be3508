data <- with_seed(1, {
  a <- as.POSIXct("2020-03-01", tz = "America/New_York") + runif(100, 0, 1e7)
  hours <- runif(100, 2, 100)
  data.frame(a, b = a + 3600 * hours, hours, y = hours / 10 + rnorm(100, sd = 0.1))
})
linear <- function(...) quick_fit(..., hidden = 0, method = "laplace")
longest <- data[which.max(data$hours), ]

test_that("a difference of times keeps its training units, wherever it is in a term", {
  span <- function(from, to) to - from
  formulas <- c(
    y ~ I(b - a), y ~ difftime(b, a), y ~ as.numeric(b - a), y ~ scale(as.numeric(b - a)), y ~ as.numeric(span(a, b)),
    y ~ offset(as.numeric(b - a) / 10), I(y - as.numeric(b - a)) ~ hours
  )
  for (formula in formulas) {
    fit <- expect_silent(linear(formula, data))
    expect_equal(predict(fit, longest), predict(fit)[row.names(longest)])
    expect_equal(log_predictive(fit, longest), log_predictive(fit)[row.names(longest)])
  }
  fit <- linear(y ~ 1, data, offset = as.numeric(b - a) / 10)
  expect_equal(predict(fit, longest), predict(fit)[row.names(longest)])
})

test_that("a function that drops the units is refused, even if every training row has the same ones", {
  dropped <- function(from, to) as.numeric(to - from)
  named <- function(from, to) as.numeric(to - from, units = "hours")
  predict <- predict_far
  for (rows in list(data, data[data$hours < 24, ], data[data$hours > 24, ])) {
    expect_error(linear(y ~ dropped(a, b), rows), "Name the units")
    expect_equal(predict(linear(y ~ named(a, b), rows), data), predict(linear(y ~ hours, rows), data))
  }
})

test_that("durations in a response, an offset or Surv() are converted", {
  skip_if_not_installed("survival")
  data$wait <- .difftime(data$hours, "hours")
  data$seen <- data$hours < 90
  data$both <- survival::Surv(data$wait, data$seen)
  days <- transform(data, wait = .difftime(hours / 24, "days"))
  days$both <- survival::Surv(days$wait, days$seen)
  for (formula in c(survival::Surv(wait, seen) ~ y, as.numeric(wait) ~ y, survival::Surv(b - a, seen) ~ y, both ~ y)) {
    fit <- linear(formula, data)
    long <- data$hours > 30
    expect_equal(log_predictive(fit, days[long, ]), log_predictive(fit)[long])
  }
  fit <- linear(y ~ 1, data, offset = as.numeric(wait) / 10)
  expect_equal(predict(fit, days), predict(fit))
})

test_that("the same instants give the same predictions in any time zone", {
  for (formula in c(y ~ as.numeric(format(a, "%H")), y ~ I(as.POSIXlt(a)$hour), y ~ weekdays(a), y ~ (1 |
    format(a, "%a")))) {
    fit <- quick_fit(formula, data)
    expect_equal(predict(fit, transform(data, a = structure(a, tzone = "Asia/Tokyo"))), predict(fit))
  }
  local <- transform(data, a = structure(a, tzone = ""))
  fit <- withr::with_timezone("Europe/Paris", linear(y ~ as.numeric(format(a, "%H")), local))
  expect_equal(withr::with_timezone("Asia/Tokyo", predict(fit, local)), predict(fit))
})
