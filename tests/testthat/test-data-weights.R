# Weights are frequencies, everywhere.

data <- transform(sine_data(40), times = rep(c(1, 6, 0, 2), 10))
written_out <- data[rep(1:40, data$times), ]

test_that("weights that are not frequencies warn, with the remedy", {
  for (method in names(quick_methods)) {
    expect_warning(
      quick_fit(y ~ x, data, weights = rep(1 / 40, 40), method = method),
      "frequencies.*count as 1\\..*w / mean\\(w\\)", class = "bayesmlp_weights"
    )
  }
  expect_warning(quick_fit(y ~ x, data, weights = 1000 * exp(z)), class = "bayesmlp_weights")
  expect_silent(quick_fit(y ~ x, data, weights = exp(z) / mean(exp(z))))
  expect_silent(quick_fit(y ~ x, data, weights = times))
})

test_that("every family's parameters are estimated and drawn as from the rows written out", {
  data$count <- round(exp(3 + 2 * data$y))
  written_out <- data[rep(1:40, data$times), ]
  for (family in some_of(c("gaussian", "student", "negative_binomial"), 3)) {
    for (method in list("laplace", method_map(0.01), method_mcmc(2, 50, 800))) {
      fit_to <- function(...) quick_fit(count ~ x, ..., family = family, hidden = 0, method = method)
      weighted <- fit_to(data, weights = times)
      expect_equal(
        summary(weighted)$noise[1, 1], summary(fit_to(written_out))$noise[1, 1],
        tolerance = if (weighted$method$name == "mcmc") 0.05 else 1e-3
      )
    }
  }
})

test_that("a decay's held-out loss is that of the rows written out", {
  folds <- rep(1:3, length.out = 40)
  curve <- function(..., folds) quick_fit(y ~ x, ..., hidden = 0, method = method_map(c(1, 0.1, 0.01), folds))$cv
  expect_equal(curve(data, weights = times, folds = folds), curve(written_out, folds = rep(folds, data$times)))
})

test_that("loo(), waic() and kfold() leave out one observation at a time", {
  for (package in c("loo", "MASS")) skip_if_not_installed(package)
  housing <- MASS::housing
  fit_to <- function(...) quick_fit(Sat ~ Infl + Type + Cont, ..., hidden = 0, method = "laplace")
  weighted <- fit_to(housing, weights = Freq)
  plain <- fit_to(housing[rep(1:72, housing$Freq), ])
  for (estimate in some_of(c(loo::loo, loo::waic, function(fit) loo::kfold(fit, K = 5)), 3, 1)) {
    results <- list(estimate(weighted), estimate(plain))
    expect_equal(results[[1]]$estimates[1, 1], results[[2]]$estimates[1, 1], tolerance = 0.005)
    expect_equal(results[[1]]$estimates[1, 2], results[[2]]$estimates[1, 2], tolerance = 0.05)
    expect_identical(attr(results[[1]], "yhash"), attr(results[[2]], "yhash"))
  }
})

test_that("proportions with their trials as weights are the counts, as in glm()", {
  local_seed(1)
  data$n <- 10 + 1:40
  data$k <- rbinom(40, data$n, plogis(data$x))
  for (method in names(quick_methods)) {
    fit <- quick_fit(k / n ~ x, data, weights = n, family = binomial, method = method)
    counts <- quick_fit(cbind(k, n - k) ~ x, data, family = binomial, method = method)
    expect_same_fit(fit, counts)
    expect_equal(log_predictive(fit, data), log_predictive(counts))
  }
  expect_equal(weights(fit), weights(glm(k / n ~ x, binomial, data, weights = n)))
  expect_error(bayesmlp(k / n ~ x, data, family = binomial), "trials as `weights`")
})

test_that("large whole weights of a measurement bring a message, since they may be sizes", {
  expect_message(quick_fit(y ~ x, data, weights = 100 + 1:40), "40 rows count as 4820")
  expect_message(quick_fit(plogis(y) ~ x, data, weights = 100 + 1:40), "binomial")
  expect_silent(quick_fit(y > 0 ~ x, data, weights = 100 + 1:40))
})
