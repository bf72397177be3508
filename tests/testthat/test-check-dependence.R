advice <- function(formula, data, ..., hidden = 2, family = "gaussian", method = "laplace") {
  fit <- quick_fit(formula, data, ..., hidden = hidden, family = family, method = method, diagnosed = TRUE)
  fit$design$shared_errors$term %||% "none"
}

autoregression <- function(count, correlation = 0.7) {
  c(stats::filter(rnorm(count), correlation, "recursive"))
}

test_that("the plain call warns of a series' errors, whatever the order of the rows, and the term mends it", {
  local_seed(1)
  data <- data.frame(week = 1:300, y = autoregression(300))[sample(300), ]
  plain <- function(formula) {
    suppressWarnings(bayesmlp(formula, data, seed = shifted(1)), classes = "bayesmlp_convergence")
  }
  expect_warning(fit <- plain(y ~ week), "Add `gp(week)`", fixed = TRUE, class = "bayesmlp_misfit")
  expect_match(summary(fit)$misfit[1], "close in `week`")
  expect_no_warning(plain(y ~ week + gp(week)))
})

test_that("dates and maps are looked at though the formula leaves them out, and the fit does not keep them", {
  local_seed(1)
  data <- data.frame(x = rnorm(400), `seen on` = as.Date("2020-01-01") + 1:400 %/% 4, check.names = FALSE)
  data$y <- data$x + autoregression(400)
  expect_identical(advice(y ~ x, data), "gp(`seen on`)")
  data <- transform(data[1], Lat = runif(400), other = 1, Lon = runif(400))
  data$y <- data$x + sin(8 * data$Lat) * cos(8 * data$Lon) + rnorm(400, sd = 0.4)
  expect_identical(advice(y ~ x, data), "gp(Lon, Lat)")
  expect_false(any(data$Lat %in% numbers_in(quick_fit(y ~ x, data, diagnosed = TRUE))))
})

test_that("series within groups, near-duplicates and classes get their terms", {
  local_seed(1)
  data <- expand.grid(age = 1:30, child = letters[1:15])
  data$y <- autoregression(450)
  expect_identical(advice(y ~ age + (1 | child), data), "gp(age, by = child)")
  originals <- data.frame(matrix(runif(4000), 500), y = rnorm(500))
  # Closer copies would be nearest neighbours in any two of the columns too, so a pair's term could be advised.
  expect_identical(advice(y ~ ., rbind(originals, originals[1:100, ] + rnorm(900, sd = 0.02))), "gp(.)")
  data <- data.frame(time = 1:500, y = cut(autoregression(500, 0.9), c(-Inf, -1, 1, Inf)))
  expect_identical(advice(y ~ time, data, family = "categorical"), "gp(time)")
})

test_that("a linear model is checked along times, but a curve that it misses is not taken for shared errors", {
  local_seed(1)
  data <- data.frame(x = 1:100, year = 1901:2000, y = autoregression(100, 0.9))
  expect_identical(advice(y ~ year, data, hidden = 0), "gp(year)")
  expect_identical(advice(y ~ x, sine_data(), hidden = 0), "none")
})

test_that("odd names and extreme values do not stop the check", {
  local_seed(1)
  data <- data.frame(x = runif(100), time = 1e300 * 1:100, y = autoregression(100, 0.9), other = 1)
  names(data)[4] <- "\xb5g"
  expect_identical(advice(y ~ x, data), "gp(time)")
})

# At 2%, more than these many alarms come once in 10,000 runs. The benchmarks measure the rate itself.
test_that("independent rows bring few alarms, though they are sorted, tied, unequal in scale or poorly fitted", {
  local_seed(1)
  count <- if (slow_tests()) 500 else 30
  alarms <- replicate(count, {
    data <- data.frame(t = sort(runif(150)), k = sample(25, 150, TRUE), x = rnorm(150), y = rnorm(150))
    data$outcome <- 3 * (data$t - 0.5)^2 + data$y + rt(150, 4) * exp(data$t)
    data <- cbind(data[order(data$outcome), ], id = 1:150)
    advice(outcome ~ t + k + x, data) != "none"
  })
  expect_lte(sum(alarms), qbinom(1 - 1e-4, count, 0.02))
})
