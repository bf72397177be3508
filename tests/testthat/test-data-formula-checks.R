data <- transform(sine_data(), site = rep(1:8, 10), g = c("a", "b"))

test_that("other packages' terms are refused, with what is supported", {
  formulas <- c(
    y ~ x:(1 | g), y ~ s(x), y ~ te(x, z),
    y ~ x + strata(g), y ~ x + survival::cluster(site), y ~ x + stats::offset(z), y ~ x + Error(g), y | trials(site) ~ x
  )
  for (formula in formulas) expect_error(bayesmlp(formula, data), "is not supported.*Terms may be")
})

test_that("the user's own function may have such a name", {
  s <- function(value) value^2
  expect_same_fit(quick_fit(y ~ s(x), data), quick_fit(y ~ I(x^2), data))
})

test_that("the design is lm()'s, however many terms and rows it has", {
  local_seed(1)
  wide <- data.frame(y = rnorm(600), matrix(rnorm(600 * 45), 600), f = gl(3, 1, 600), g = gl(2, 7, 600))
  for (formula in c(y ~ .^2, y ~ f / X1 + g:X2, y ~ f:g + X1 - X2, y ~ f * g * X1 - f:X1)) {
    expected <- model.matrix(formula, wide)
    fit <- quick_fit(formula, wide, hidden = 0, method = method_map(1, starts = 1, iterations = 1))
    expect_equal(unname(model.matrix(fit)), unname(expected), ignore_attr = "contrasts")
  }
})

test_that("a formula that expands past the limit is refused", {
  wide <- data.frame(y = 1:5, matrix(0, 5, 80))
  expect_error(bayesmlp(y ~ .^3, wide), "85,400 terms; the limit")
  expect_error(bayesmlp(y ~ . * . * ., wide), "terms; the limit")
})
