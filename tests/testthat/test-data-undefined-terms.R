data <- transform(sine_data(), x = x + 2, s = c("low", "high"), g = 1:8)
undefined <- function(code, term) {
  warning <- expect_warning(code, class = "bayesmlp_undefined_term")
  expect_match(conditionMessage(warning), term, fixed = TRUE)
}

test_that("a term that has no value where its variables do is named, in new rows and in training rows", {
  local_quick_choice()
  formula <- y ~ cut(x, 0:4) + factor(s, c("low", "high"))
  for (method in some_of(names(quick_methods), 3)) {
    fit <- quick_fit(formula, data, method = method)
    undefined(predict(fit, data.frame(x = 4.1, s = "low")), "cut(x, 0:4)")
    undefined(predict(slim(fit), data.frame(x = 1, s = "lwo")), "factor(s, ")
    expect_silent(predict(fit, data.frame(x = c(NA, 1), s = c("low", NA))))
  }
  undefined(quick_fit(formula, transform(data, s = replace(s, 3, "hihg"))), "1 row (3)")
  undefined(quick_fit(factor(s, c("low", "high")) ~ x, transform(data, s = replace(s, 3, "hihg"))), "factor(s, ")
  expect_silent(quick_fit(formula, transform(data, x = replace(x, 3, 9)), subset = -3))

  grouped <- quick_fit(y ~ z + (1 | cut(x, 0:4)), data)
  undefined(predict(grouped, data.frame(z = 0, x = 5)), "cut(x, 0:4)")
  undefined(quick_fit(y ~ z + (1 | cut(x, 0:3)), data), "cut(x, 0:3)")
})

test_that("a term that itself sets a code to NA means it", {
  coded <- transform(data, x = replace(x, 1:5, -999))
  fit <- expect_silent(quick_fit(y ~ ifelse(x == -999, NA, x), coded))
  expect_same_fit(fit, quick_fit(y ~ x, transform(data, x = replace(x, 1:5, NA))))
  expect_silent(predict(fit, coded))
})
