# Each fixture is a list of a `fit`, saved by a released version, its `newdata`, and what it gave then.

for (file in dir(test_path("fixtures"), "[.]rds$", full.names = TRUE)) {
  test_that(paste(basename(file), "still predicts the same"), {
    saved <- readRDS(file)
    fit <- saved$fit
    interval <- if (fit$method$name == "map") "none" else "prediction"
    expect_equal(predict(fit, saved$newdata, interval = interval), saved$predictions)
    expect_equal(log_predictive(fit, saved$newdata), saved$log_predictive)
    expect_output(print(summary(fit)), "Convergence")
    changed <- suppressWarnings(classes = "bayesmlp_convergence", {
      if (fit$method$name == "mcmc") continue_sampling(fit, 5) else retrain(fit, drop = 1)
    })
    expect_equal(predict(changed, saved$newdata), predict(fit, saved$newdata), tolerance = 0.05)
  })
}

test_that("every method has a fixture, and a fit from a later format is refused", {
  expect_true(all(file.exists(test_path("fixtures", paste0("format-1-", names(method_definitions()), ".rds")))))
  fit <- readRDS(test_path("fixtures", "format-1-map.rds"))$fit
  fit$format_version <- format_version + 1L
  expect_error(predict(fit), "later version")
})
