data <- sine_data()

test_that("a fit has the same fields however it came about", {
  for (method in names(quick_methods)) {
    fit <- quick_fit(y ~ x, data, method = method)
    changed <- suppressWarnings(classes = "bayesmlp_warning", c(
      list(refit_to_rows(fit, slice_rows(fit$rows, 1:60), run_options(1, FALSE))),
      if (method == "mcmc") list(continue_sampling(fit, 5)) else list(prune_weights(fit, 3), retrain(fit, drop = 1:2))
    ))
    for (other in changed) expect_named(other, names(fit))
  }
})

test_that("a result that is incomplete or does not fit its specification is refused", {
  fit <- quick_fit(y ~ x, data, method = "laplace")
  result <- unclass(fit)[result_fields(fit)]
  expect_identical(new_fit(fit, result, fit$time), fit)
  expect_error(new_fit(fit, result[-5], fit$time), "all of its method's fields")
  expect_error(new_fit(fit, c(result, decay = 1), fit$time), "no other")
  result$family_parameters <- rbind(result$family_parameters, 1)
  expect_error(new_fit(fit, result, fit$time), "family's parameters")
})

test_that("the noise and the folds follow a pruned fit", {
  skip_if_not_installed("loo")
  for (method in c("map", "laplace")) {
    fit <- quick_fit(y ~ x, data, method = method)
    pruned <- prune_weights(fit, 14)
    # A noise that had not followed would give 0.
    expect_equal((sigma(pruned) - sigma(fit)) / (sqrt(mean(residuals(pruned)^2)) - sigma(fit)), 1, tolerance = 0.25)
    elpd <- function(fit) suppressWarnings(loo::kfold(fit, K = 3), classes = "bayesmlp_convergence")$estimates[1, 1]
    expect_lt(elpd(pruned), elpd(fit) - 40)
  }
  cross_validated <- quick_fit(y ~ x, data, method = "map")
  expect_equal(sigma(prune_weights(cross_validated, 0)), sigma(cross_validated), tolerance = 1e-4)
})

test_that("a retrained fit's folds are those of its rows", {
  fit <- quick_fit(y ~ x, data[1:78, ], method = "map")
  moved <- retrain(fit, add = data[79:80, ], drop = 1)
  expect_identical(moved$folds, c(fit$folds[-1], NA, NA))
  expect_output(print(moved), "3-fold")
})
