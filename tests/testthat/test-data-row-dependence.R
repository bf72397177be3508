data <- transform(sine_data(), site = rep(1:8, 10), g = c("a", "b"))
linear_fit <- function(formula, ...) quick_fit(formula, data, ..., hidden = 0, method = method_map(0, starts = 1))

test_that("a term keeps the training rows' summaries, so a row is predicted as it was fitted", {
  terms <- c(
    "I(x - mean(x))", "I((x - min(x)) / diff(range(x)))", "I(x > median(x))", "I(scale(x)^2)",
    "cut(x, quantile(x), include.lowest = TRUE)", "poly(x - mean(x), 2)", "linear(I(x - mean(x)))",
    "offset(x - mean(x))"
  )
  for (term in terms) {
    formula <- reformulate(c(term, "z"), "y")
    fit <- expect_silent(linear_fit(formula))
    expect_equal(fitted(fit), fitted(lm(formula, data)), tolerance = 0.01, label = term)
    for (rows in list(5, 1:3)) expect_equal(predict(fit, data[rows, ]), fitted(fit)[rows], label = term)
  }
  fit <- linear_fit(I(y - mean(y)) ~ x, offset = z - mean(z))
  expect_equal(log_predictive(fit, data[1:2, ]), log_predictive(fit)[1:2])
  fit <- quick_fit(y ~ x + (1 | I(site > mean(site))), data)
  expect_equal(predict(slim(fit, 80), data[5:6, ]), predict(fit)[5:6])
})

test_that("any other dependence on the other rows is refused", {
  for (term in c("rank(x)", "cumsum(x)", "cut(x, 3)", "scale(poly(x, 2))", "I(x - ave(x, g))")) {
    error <- expect_error(linear_fit(reformulate(c(term, "z"), "y")), "scale", class = "bayesmlp_error")
    expect_match(conditionMessage(error), term, fixed = TRUE)
  }
  expect_error(linear_fit(y ~ x, offset = rank(z)), "rank")
})

test_that("terms that remember the training rows, or need no others, pass in silence", {
  expect_silent(quick_fit(
    y ~ scale(x) + poly(z, 2) + splines::ns(x, 2) + factor(site) + relevel(factor(g), "b") + cut(z, c(-9, 0, 9)), data
  ))
  expect_silent(quick_fit(y ~ (x > 0 | z > 0), data))
})
