# The descent, and moves in its metric. test-mcmc-calibration.R shows that those are exact.

test_that("many rows get a descent and its metric", {
  moves_of <- function(rows, hidden) {
    moves <- quick_fit(y ~ x, sine_data(rows), hidden = hidden, method = method_mcmc(1, 1, 1))$chains$moves
    c(descent = moves$descent > 0, rotated = moves$rotated)
  }
  expect_identical(moves_of(many_rows, c(4, 3)), c(descent = TRUE, rotated = TRUE))
  expect_identical(moves_of(many_rows, 20), c(descent = TRUE, rotated = TRUE))
  expect_false(any(moves_of(many_rows - 1, c(4, 3)), moves_of(many_rows, 0)))
})

test_that("such a chain has the closed form's means and variances for a linear network", {
  rows <- transform(sine_data(many_rows), y = y + z)
  fit <- quick_fit(
    y ~ x + z, rows, hidden = c(3, 3), activation = "identity", family = "gaussian", method = method_mcmc(2, 80, 1200)
  )
  new <- data.frame(x = c(-2, 0, 2), z = c(1, -2, 2))
  exact <- predict(lm(y ~ x + z, rows), new, se.fit = TRUE)
  draws <- predict(fit, new, summary = FALSE)
  expect_lt(max(abs(colMeans(draws) - exact$fit) / exact$se.fit), 0.3)
  expect_lt(max(abs(log(apply(draws, 2, sd) / exact$se.fit))), 0.2)
})

test_that("the descent finds the signal with groups, missing values, a wide factor, weights and monotone terms", {
  local_seed(1)
  rows <- transform(sine_data(5000), g = sample(50, 5000, TRUE), f = factor(sample(30, 5000, TRUE)), u = runif(5000))
  rows$truth <- sin(2 * rows$x) + rnorm(50, sd = 0.5)[rows$g] + rnorm(30, sd = 0.3)[rows$f] + rows$u^2 + rows$z / 2
  rows$w <- sample(0:2, 5000, TRUE, c(1, 8, 1))
  # Rows of no weight would ruin the fit if they counted.
  rows$y <- rows$truth + rnorm(5000, sd = 0.2) + 3 * (rows$w == 0)
  rows$x[1:200] <- NA
  formulas <- list(y ~ x + u + f + linear(z) + (1 | g), y ~ x + increasing(u) + f + linear(z) + (1 | g))
  for (formula in some_of(formulas, 2)) {
    fit <- quick_fit(
      formula, rows, hidden = c(12, 8), weights = w, family = "gaussian", method = method_mcmc(2, 60, 20)
    )
    expect_true(fit$chains$moves$rotated)
    expect_lt(sqrt(mean((fitted(fit) - rows$truth)[-(1:200)]^2)), 0.06)
    expect_equal(fixef(fit)$estimate, 0.5, tolerance = 0.03)
    # A metric that did not suit would leave a chain stuck.
    expect_gt(least_acceptance(fit), 0.1)
  }
  signs <- core_problem(fit)$signs
  expect_true(all(fit$parameters[which(signs != 0), ] * signs[which(signs != 0)] >= 0))
  expect_true(all(fit$parameters[which(signs == 0), ] == 0))
})

test_that("it does not fit noise, with more weights than a third of the rows", {
  local_seed(1)
  x <- matrix(rnorm(many_rows * 50), many_rows)
  fit <- quick_fit(x, rnorm(many_rows), hidden = c(24, 16), family = "gaussian", method = method_mcmc(2, 40, 10))
  expect_lt(sd(fitted(fit)), 0.1)
  expect_equal(sigma(fit), 1, tolerance = 0.04)
})
