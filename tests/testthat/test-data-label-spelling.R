data <- transform(sine_data(), drink = c("caf\u00e9", "tea"), g = paste0("\u00e9", rep(1:8, each = 10)))
decomposed <- function(text) gsub("\u00e9", "e\u0301", text)

test_that("an accent is the same however Unicode spells it", {
  mixed <- data
  mixed[1:35, c("drink", "g")] <- lapply(data[1:35, c("drink", "g")], decomposed)
  other <- transform(data, drink = decomposed(drink), g = decomposed(g))
  for (formula in c(y ~ drink + (1 | g), drink ~ x)) {
    expected <- quick_fit(formula, data)
    for (rows in list(mixed, transform(mixed, drink = factor(drink), g = factor(g)), other)) {
      fit <- quick_fit(formula, rows)
      expect_equal(log_predictive(fit, data), log_predictive(expected))
      expect_equal(log_predictive(expected, rows), log_predictive(expected))
    }
  }
})

test_that("a blank in new data is missing, unless training had it as a level", {
  new <- data.frame(x = c(1, NA, 1), y = 0, drink = c("tea", "", " "), g = c("\u00e91", "", ""))
  for (action in c(na.omit, na.pass)) {
    fit <- quick_fit(y ~ x + drink + (1 | g), data, na.action = action)
    expected <- predict(fit, transform(new, drink = c("tea", NA, NA), g = c("\u00e91", NA, NA)))
    expect_identical(predict(fit, new), expected)
    expect_identical(predict(fit, transform(new, drink = factor(drink))), expected)
  }
  expect_identical(is.na(log_predictive(quick_fit(drink ~ y, data), new)), c(`1` = FALSE, `2` = TRUE, `3` = TRUE))
  expect_identical(unname(predict(quick_fit(y ~ x, data, na.action = na.omit), data.frame(x = ""))), NA_real_)
  expect_message(ticked <- quick_fit(y ~ drink, transform(data, drink = c("", "tea"))), "blank entries")
  expect_equal(predict(ticked, new[2, ])[[1]], predict(ticked)[[1]])
})

test_that("an empty row is no class of the response", {
  padded <- rbind(data, data.frame(x = NA, z = NA, y = NA, drink = "", g = ""))
  expect_same_fit(quick_fit(drink ~ x, padded, na.action = na.pass), quick_fit(drink ~ x, data))
})
