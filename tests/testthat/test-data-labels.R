data <- sine_data(200)

test_that("a stray entry among rounded numbers is named, with its row", {
  typed <- transform(data, y = replace(as.character(round(y, 1)), 7, "n/a"))
  expect_error(bayesmlp(y ~ x, typed), "row 7 has \"n/a\"")
  expect_error(bayesmlp(y ~ x, transform(typed, y = factor(y))), "row 7 has \"n/a\"")
  expect_warning(quick_fit(x ~ y, typed), "row 7 has \"n/a\"", class = "bayesmlp_labels")
  expect_silent(quick_fit(x ~ factor(y), typed))
})

test_that("labels that differ only in case or spaces stay apart, with a message", {
  data$site <- rep(c("South", "south", "South ", "North"), 50)
  expect_message(fit <- quick_fit(y ~ site, data), "\"South\".*\"south\".*\"South \"|\"south\".*\"South\"")
  expect_length(fit$design$columns, 3)
  expect_message(quick_fit(site ~ x, data), "treated as different")
})

test_that("NA is a level after addNA(), in a predictor or the response", {
  data$group <- addNA(factor(ifelse(data$x > 1, NA, ifelse(data$x > 0, "a", "b"))))
  named <- transform(data, group = factor(as.integer(group)))
  for (method in names(quick_methods)) {
    fit <- quick_fit(y ~ group, data, method = method)
    expect_same_fit(fit, quick_fit(y ~ group, named, method = method))
    expect_equal(predict(fit, data), predict(fit))
    classes <- quick_fit(group ~ x, data, method = method)
    expected <- quick_fit(group ~ x, named, method = method)
    expect_same_fit(classes, expected)
    expect_identical(as.integer(predict(classes, type = "class")), as.integer(predict(expected, type = "class")))
    expect_equal(log_predictive(classes, data), log_predictive(expected))
  }
})

test_that("the check for ids counts trials and weights", {
  months <- data.frame(month = month.abb, k = c(5, 8, 12, 20, 25, 30, 33, 30, 22, 15, 9, 6))
  fit <- quick_fit(cbind(k, 40 - k) ~ month, months, family = "binomial", hidden = 0)
  expect_gt(cor(predict(fit), months$k), 0.98)
  expect_identical(nobs(quick_fit(k ~ month, months, weights = rep(4, 12))), 12L)
  expect_error(bayesmlp(k ~ month, months), "12 different labels")
})

test_that("Latin-1 labels are fitted, marked as such or not", {
  labels <- iconv(c("caf\u00e9", "th\u00e9"), "UTF-8", "latin1")
  expected <- quick_fit(y ~ drink, transform(data, drink = c("cafe", "the")[1 + (x > 0)]))
  for (encoding in c("latin1", "unknown")) {
    Encoding(labels) <- encoding
    data$drink <- factor(1 + (data$x > 0), labels = labels)
    fit <- quick_fit(y ~ drink, data)
    expect_same_fit(fit, expected)
    expect_equal(predict(fit, transform(data, drink = as.character(drink))), predict(expected))
    expect_output(print(summary(quick_fit(drink ~ x, data))), "binomial")
  }
})

test_that("a name that is not ASCII is fitted in the C locale", {
  skip_if_not_installed("callr")
  elsewhere <- callr::r(env = c(LC_ALL = "C"), args = list(data, shifted(1)), function(data, first) {
    names(data)[1] <- rawToChar(as.raw(c(0x67, 0xc3, 0xb6)))
    fit <- bayesmlp::bayesmlp(y ~ ., data, hidden = 0, method = "laplace", seed = first)
    utils::capture.output(summary(fit))
    stats::predict(fit, data)
  })
  expect_equal(elsewhere, predict(bayesmlp(y ~ ., data, hidden = 0, method = "laplace", seed = shifted(1))))
})

test_that("labels that differ by a full stop or by their letters' width are pointed out", {
  for (twin in c("low.", "\uff4c\uff4f\uff57")) {
    rows <- transform(sine_data(), arm = c(twin, rep_len(c("low", "high"), 79)))
    expect_message(quick_fit(y ~ arm, rows, hidden = 0, method = "laplace"), "treated as different")
  }
})
