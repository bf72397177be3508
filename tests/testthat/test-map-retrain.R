test_that("retraining a linear model is exact", {
  changed <- c(2:4, 6:32)
  fit <- bayesmlp(cars_x[1:30, ], mtcars$mpg[1:30], hidden = 0, method = method_map(0.1), standardize = FALSE)
  expect_silent(moved <- retrain(fit, cars_x[31:32, ], c(1, 5), y = mtcars$mpg[31:32]))
  expect_equal(unname(coef(moved)), ridge(cars_x[changed, ], mtcars$mpg[changed], 0.1), tolerance = 1e-6)
  expect_equal(residuals(moved) + fitted(moved), mtcars$mpg[changed], ignore_attr = TRUE)

  laplace <- function(rows) {
    quick_fit(
      mpg ~ wt + factor(cyl) + offset(qsec), mtcars[rows, ], hidden = 0, weights = gear, method = method_laplace(),
      prior = prior_isotropic(0.5), family = family_gaussian(2), standardize = FALSE
    )
  }
  # Rows are numbered afresh after each change.
  moved <- suppressWarnings(classes = "bayesmlp_misfit", {
    retrain(retrain(laplace(1:30), drop = 1), mtcars[31:32, ], drop = 4)
  })
  expect_equal(vcov(moved), vcov(laplace(changed)))
  expect_equal(evidence(moved), evidence(laplace(changed)))
  expect_equal(predict(moved), predict(laplace(changed)), tolerance = 1e-6)
})

test_that("a network follows a small change, and warns of a large one", {
  data <- sine_data(300)
  fit <- quick_fit(y ~ x, data[1:297, ], method = method_map(1e-4))
  expect_silent(moved <- retrain(fit, data[298:300, ], drop = 1:2))
  afresh <- quick_fit(y ~ x, data[-(1:2), ], method = method_map(1e-4))
  expect_equal(predict(moved), predict(afresh), tolerance = 0.01)
  expect_warning(retrain(fit, drop = 1:150), "too large")
})

test_that("drop counts the rows of the data, with those that were left out", {
  data <- sine_data()
  data$x[1] <- NA
  fit <- quick_fit(y ~ x, data, method = "map", na.action = na.omit)
  expect_identical(names(fitted(retrain(fit, drop = 3)))[1:2], c("2", "4"))
  expect_error(retrain(fit, drop = 81), "1 to 80")
  expect_error(retrain(fit, add = data[1:2, ]), "missing value")
})
