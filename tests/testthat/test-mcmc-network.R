chosen_hidden <- function(..., seed = 1) {
  quick_fit(..., hidden = NULL, method = method_mcmc(1, 1, 1, 1), seed = seed, verbose = FALSE)$network$hidden # nolint
}

# A sharp, curved edge needs depth, and a noisy sum does not.
rows <- with_seed(1, data.frame(a = runif(600, -1, 1), b = runif(600, -1, 1), c = runif(600, -1, 1)))
rows$noise <- with_seed(2, rnorm(600))
rows <- transform(rows, deep = tanh(8 * (a^2 + b^2 + c^2 - 1)) + noise / 50, shallow = a + b^2 + noise)

test_that("a second layer is taken where it predicts better, whatever the seed", {
  for (seed in some_of(1:2, 2)) expect_identical(chosen_hidden(deep ~ a + b + c, rows, seed = seed), c(32L, 16L))
  expect_identical(chosen_hidden(shallow ~ a + b + c, rows), 200L)
  expect_identical(chosen_hidden(deep ~ a + b + c, rows[1:300, ]), 150L)
  expect_identical(chosen_hidden(deep > 0 ~ a + b + c, rows), c(24L, 16L))
})

test_that("the trials take groups, missing values, weights, censoring and monotone terms", {
  skip_if_not_installed("survival")
  rows <- transform(rows, g = gl(20, 30), a = replace(a, 1:20, NA), w = c(0, 1, 2, 1), event = noise < 1.5)
  formula <- survival::Surv(deep + 2, event) ~ a + b + c + increasing(shallow) + (1 | g)
  expect_identical(chosen_hidden(formula, rows, weights = w), c(32L, 16L))
})

test_that("a held-out row's response does not reach its own trial", {
  model <- quick_fit(noise ~ a + b + c, rows[1:200, ], family = family_gaussian(0.05), method = method_mcmc(1, 1, 1))
  # With so little noise allowed, the network passes close to every row that it sees.
  expect_gt(mean(shape_trial(model, run_options(2, FALSE))(c(32, 16))), mean(abs(rows$noise)))
})

test_that("a fit to other rows chooses its own shape", {
  fit <- quick_fit(deep ~ a + b + c, rows, hidden = NULL, method = method_mcmc(1, 1, 1, 1))
  refitted <- suppressWarnings(refit_to_rows(fit, slice_rows(fit$rows, 1:100), run_options(2, FALSE)))
  expect_identical(refitted$network$hidden, 50L)
})

test_that("one layer has a unit for every two rows, from 50 to 200, and frequencies count as rows", {
  expect_identical(chosen_hidden(shallow ~ a, rows[1:30, ]), 50L)
  expect_identical(chosen_hidden(shallow ~ a, rows[1:30, ], weights = rep(6, 30)), 90L)
})
