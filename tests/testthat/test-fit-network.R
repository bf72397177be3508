chosen_hidden <- function(..., seed = 1) {
  quick_fit(..., hidden = NULL, method = method_mcmc(1, 1, 1, 1), seed = seed, verbose = FALSE)$network$hidden # nolint
}

# A sharp, curved edge needs depth, and a noisy sum does not.
rows <- with_seed(1, data.frame(a = runif(600, -1, 1), b = runif(600, -1, 1), c = runif(600, -1, 1)))
rows$noise <- with_seed(2, rnorm(600))
rows <- transform(rows, deep = tanh(8 * (a^2 + b^2 + c^2 - 1)) + noise / 50, shallow = a + b^2 + noise)

test_that("a second layer is taken where it predicts better, whatever the seed", {
  for (seed in some_of(1:2, 2)) expect_identical(chosen_hidden(deep ~ a + b + c, rows, seed = seed), c(32L, 16L))
  expect_identical(chosen_hidden(shallow ~ a + b + c, rows), 40L)
  expect_length(chosen_hidden(deep ~ a + b + c, rows[1:300, ]), 1)
  expect_identical(chosen_hidden(deep > 0 ~ a + b + c, rows), c(24L, 16L))
})

test_that("the trials take groups, missing values, weights, censoring and monotone terms", {
  skip_if_not_installed("survival")
  rows <- transform(rows, g = gl(20, 30), a = replace(a, 1:20, NA), w = c(0, 1, 2, 1), event = noise < 1.5)
  expect_identical(chosen_hidden(deep ~ a + b + c + increasing(shallow) + (1 | g), rows, weights = w), c(32L, 16L))
  formula <- survival::Surv(exp(shallow), event) ~ a + b + increasing(c) + (1 | g)
  expect_identical(chosen_hidden(formula, rows, weights = w), 40L)
})

test_that("a censored row's error is its Brier score at the times when its state is known", {
  skip_if_not_installed("survival")
  rows <- transform(rows[1:80, ], start = c + 1, stop = c + 1 + exp(shallow), event = b < 0.5)
  fit <- quick_fit(survival::Surv(start, stop, event) ~ a, rows)
  times <- quantile(rows$stop[rows$event], 1:9 / 10, names = FALSE)
  expected <- vapply(1:6, function(i) {
    chances <- predict_far(fit, rows[i, ], type = "survival", times = c(rows$start[i], times))
    known <- times > rows$start[i] & (rows$event[i] | times < rows$stop[i])
    mean(known * (chances[-1] / chances[1] - (times < rows$stop[i]))^2)
  }, 1)
  expect_equal(censored_errors(fit, fit$rows, 1L)[1:6], expected)
})

test_that("a held-out row's response does not reach its own trial", {
  model <- quick_fit(noise ~ a + b + c, rows[1:200, ], family = family_gaussian(0.05), method = method_mcmc(1, 1, 1))
  trial <- shape_trial(model, run_options(2, FALSE))
  # With so little noise allowed, the network passes close to every row that it sees.
  expect_gt(mean(sapply(1:3, function(fold) trial$errors(c(32, 16), fold)$error)), mean(abs(rows$noise)))
})

test_that("a fit to other rows chooses its own shape", {
  fit <- quick_fit(deep ~ a + b + c, rows, hidden = NULL, method = method_mcmc(1, 1, 1, 1))
  refitted <- suppressWarnings(refit_to_rows(fit, slice_rows(fit$rows, 1:100), run_options(2, FALSE)))
  expect_identical(refitted$network$hidden, 40L)
})

test_that("a wide layer is taken for precise data, with a unit for every two rows, or where it predicts better", {
  precise <- transform(rows, y = a + b^2 + noise / 200)
  expect_identical(chosen_hidden(y ~ a + b, precise[1:180, ]), 90L)
  expect_identical(chosen_hidden(y ~ a + b, precise[1:300, ], weights = rep(6, 300)), 132L)
  expect_identical(chosen_hidden(y ~ a + b, precise[1:100, ]), 40L)
  local_seed(1)
  # Each curve takes about three units, so 40 cannot fit them all.
  x <- matrix(runif(2500 * 22, -1, 1), 2500)
  expect_identical(chosen_hidden(x, rowSums(sin(4 * x)) + rnorm(2500, sd = 0.3)), 132L)
})
