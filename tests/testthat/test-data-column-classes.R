# A column's class, not its storage, says what it holds.

data <- sine_data()

test_that("64-bit integers are the numbers that they print as, wherever they are", {
  skip_if_not_installed("bit64")
  plain <- data.frame(x = round(1e10 * data$x), y = round(1e10 * data$y), w = rep(1:2, 40), base = 1e9 * 1:80)
  large <- as.data.frame(lapply(plain, bit64::as.integer64))
  for (method in names(quick_methods)) {
    fit_to <- function(rows) quick_fit(y ~ x + I(x / 3) + offset(base), rows, weights = w, method = method)
    expected <- suppressMessages(fit_to(plain))
    expect_same_fit(suppressMessages(fit_to(large)), expected)
    expect_equal(log_predictive(expected, large), log_predictive(expected, plain))
  }
  xy <- quick_fit(large$x, large$y, offset = large$base)
  expect_same_fit(xy, quick_fit(plain$x, plain$y, offset = plain$base))
  expect_equal(predict(xy, large$x, offset = large$base), predict(xy))
})

test_that("so is any class that says how it converts to numbers", {
  tenths <- function(x) structure(10 * x, class = "tenths")
  registerS3method("as.double", "tenths", function(x, ...) unclass(x) / 10)
  fit <- quick_fit(y ~ x, data)
  stored <- data
  stored$x <- tenths(data$x)
  expect_equal(predict(fit, stored), predict(fit))
  expect_equal(quick_fit(y ~ x, stored)$scaling, fit$scaling)
})

test_that("IDate and hms columns are fitted, predicted and plotted", {
  for (package in c("data.table", "hms")) skip_if_not_installed(package)
  dated <- transform(data, day = as.Date("2020-01-01") + round(100 * x), time = .difftime(round(1e4 + 1e3 * z), "secs"))
  typed <- transform(dated, day = data.table::as.IDate(day), time = hms::as_hms(time))
  fit <- quick_fit(y ~ day + time, dated)
  other <- quick_fit(y ~ day + time, typed)
  expect_same_fit(other, fit)
  expect_equal(predict(fit, typed), predict(fit))
  expect_equal(predict(other, dated), predict(fit))
  built <- function(fit, ...) ggplot2::ggplot_build(plot(fit, ...))$data
  expect_equal(built(other), built(fit))
  expect_equal(built(other, type = "effects"), built(fit, type = "effects"))
  expect_equal(built(quick_fit(y ~ time, typed)), built(quick_fit(y ~ time, dated)))
})

test_that("arrays, logical matrices and unused columns with no name are fitted", {
  group <- rep(1:20, 4)
  odd <- data
  odd$mean <- tapply(data$x, group, mean)[group]
  odd$flags <- cbind(a = data$x > 0, b = data$z > 0)
  odd$unnamed <- 1
  names(odd)[ncol(odd)] <- ""
  plain <- transform(data, mean = ave(x, group), flags = I(odd$flags + 0))
  fit <- quick_fit(y ~ mean + flags, odd)
  expect_same_fit(fit, quick_fit(y ~ mean + flags, plain))
  expect_equal(predict(fit, odd[2:3, ]), predict(fit)[2:3])
  expect_same_fit(quick_fit(mean ~ x, odd), quick_fit(mean ~ x, plain))
})

test_that("a data.table that is later changed in place leaves the fit as it was", {
  skip_if_not_installed("data.table")
  table <- data.table::as.data.table(sine_data())
  fit <- quick_fit(y ~ x + z, table, na.action = na.pass, method = "laplace")
  before <- list(fitted(fit), residuals(fit))
  data.table::setorderv(table, "z")
  expect_identical(list(fitted(fit), residuals(fit)), before)
})

test_that("ids too long for a double stay apart, or are refused if they have already been read as one", {
  skip_if_not_installed("bit64")
  data$text <- paste0("12345678901234567", 11:30)
  data$id <- bit64::as.integer64(data$text)
  for (formulas in list(c(y ~ x + (1 | id), y ~ x + (1 | text)), c(y ~ factor(id), y ~ factor(text)))) {
    fit <- quick_fit(formulas[[1]], data)
    expect_equal(predict(fit, data[80:1, ]), predict(quick_fit(formulas[[2]], data), data[80:1, ]))
  }
  expect_identical(ranef(quick_fit(y ~ (1 | id), data))$id$group, unique(data$text))
  expect_error(quick_fit(y ~ (1 | as.numeric(text)), data), "Read it as text")
})

test_that("the codes that an SPSS file declares missing are missing in training and in new data", {
  skip_if_not_installed("haven")
  plain <- transform(data, score = c(1, 2, 3, NA))
  codes <- c(1, 2, 3, 9)
  scores <- list(haven::labelled_spss(codes, na_values = 9), haven::labelled_spss(codes, na_range = c(8, 99)))
  for (score in some_of(scores, 2)) {
    data$score <- rep(score, 20)
    for (action in c(na.omit, na.pass)) {
      fit_to <- function(rows) quick_fit(y ~ x + sqrt(score), rows, na.action = action, verbose = FALSE)
      expected <- predict(fit_to(plain), plain)
      expect_equal(predict(fit_to(data), data), expected)
      expect_equal(predict(fit_to(data), transform(plain, score = codes)), expected)
      expect_equal(predict(fit_to(plain), data), expected)
    }
  }
})
