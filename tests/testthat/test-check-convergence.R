data <- sine_data()

test_that("probes are new rows, made of values from two rows that lie near each other", {
  fit <- quick_fit(y ~ x + z, data)
  probes <- probe_rows(fit, 20)$frame
  from <- cbind(match(probes$x, data$x), match(probes$z, data$z))
  expect_true(all(from[, 1] != from[, 2]))
  distances <- as.matrix(dist(scale(data[1:2])))
  expect_lt(mean(distances[from]), mean(distances) / 2)
  expect_identical(dim(probe_rows(quick_fit(y ~ poly(x, 2) + I(z > 0), data), 7)$frame[[1]]), c(7L, 2L))
})

test_that("terms of one variable come from one row, and a matrix is crossed by its columns", {
  probes <- probe_rows(quick_fit(y ~ x + I(x^2) + z + I(x^3), data), 20)$frame
  expect_equal(cbind(probes[[2]], probes[[4]]), cbind(probes$x^2, probes$x^3))
  expect_true(all(match(probes$x, data$x) != match(probes$z, data$z)))
  data$both <- cbind(data$x, data$z)
  both <- probe_rows(quick_fit(y ~ both, data), 20)$frame$both
  expect_true(all(match(both[, 1], data$x) != match(both[, 2], data$z)))
})

test_that("the verdict follows how far one chain's predictions are from the others'", {
  fit <- bayesmlp(y ~ x, transform(data, y = y + x), hidden = 0, method = method_mcmc(draws = 1000), seed = 1) |>
    suppressWarnings(classes = "bayesmlp_misfit")
  verdict_if_shifted <- function(deviations) {
    fit$parameters[, 1:1000] <- fit$parameters[, 1:1000] + deviations * c(1.3, 0) * sd(fit$parameters[1, ])
    fit$chains$diagnostics <- diagnose_chains(fit, 1L)
    convergence_sentences(fit)
  }
  expect_match(verdict_if_shifted(0), "the chains agree[.]")
  expect_match(verdict_if_shifted(0.4), "well enough to predict")
  expect_match(verdict_if_shifted(0.75), "only roughly.*Run longer")
  expect_match(verdict_if_shifted(1.4), "disagree.*Run longer")
})

test_that("chains that agree at the training rows, but not between them, disagree", {
  # The two inputs are equal in every row, so the data say nothing of the difference of their weights.
  twins <- transform(data, z = x)
  fit <- quick_fit(y ~ x + z, twins, hidden = 0, method = method_mcmc(), verbose = FALSE)
  expect_false(convergence_status(fit) == "unreliable")
  fit$parameters[2:3, 1:250] <- fit$parameters[2:3, 1:250] + c(30, -30)
  fit$chains$diagnostics <- diagnose_chains(fit, 1L)
  expect_identical(convergence_status(fit), "unreliable")
})
