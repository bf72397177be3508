data <- sine_data()

test_that("probes are new rows, made of values from two rows, and as far from the training rows as new rows are", {
  data <- sine_data(600)
  fit <- quick_fit(y ~ x + z, data, method = method_mcmc(1, 1, 1, 1))
  probes <- probe_rows(fit, 200)$frame
  from <- cbind(match(probes$x, data$x), match(probes$z, data$z))
  expect_true(all(from[, 1] != from[, 2]))
  nearest <- function(rows) {
    squares <- outer(rows$x, data$x, "-")^2 / var(data$x) + outer(rows$z, data$z, "-")^2 / var(data$z)
    median(sqrt(apply(squares, 1, min)))
  }
  expect_equal(nearest(probes) / nearest(sine_data(500, seed = 2)), 1, tolerance = 0.3)
  expect_identical(dim(probe_rows(quick_fit(y ~ poly(x, 2) + I(z > 0), data), 7)$frame[[1]]), c(7L, 2L))
})

test_that("in a designed study, probes are cells that were not seen, unless cells repeat", {
  cells <- expand.grid(a = gl(12, 1), b = gl(12, 1), c = gl(2, 1))
  rows <- with_seed(1, transform(cells[sample(288, 150), ], y = rnorm(150)))
  seen_share <- function(rows) {
    mean(do.call(paste, probe_rows(quick_fit(y ~ ., rows), 60)$frame) %in% do.call(paste, rows[1:3]))
  }
  expect_lt(seen_share(rows), 0.3)
  expect_gt(seen_share(rbind(rows, rows)), 0.9)
})

test_that("terms of one variable come from one row, and a matrix is crossed by its columns", {
  probes <- probe_rows(quick_fit(y ~ x + I(x^2) + z + I(x^3), data), 20)$frame
  expect_equal(cbind(probes[[2]], probes[[4]]), cbind(probes$x^2, probes$x^3))
  expect_true(all(match(probes$x, data$x) != match(probes$z, data$z)))
  data$both <- cbind(data$x, data$z)
  both <- probe_rows(quick_fit(y ~ both, data), 20)$frame$both
  expect_true(all(match(both[, 1], data$x) != match(both[, 2], data$z)))
})

test_that("the Monte Carlo error is that of independent, slow and separate chains", {
  local_seed(1)
  draws <- function(...) t(replicate(60, c(replicate(4, stats::arima.sim(list(...), 250)))))
  expect_equal(relative_error(draws(), 4), sqrt(1 / 1000), tolerance = 0.15)
  expect_equal(relative_error(draws(ar = 0.8), 4), sqrt(9 / 1000), tolerance = 0.15)
  # Half of the variance lies between the chains, of which four show three quarters.
  apart <- draws() + t(replicate(60, rep(stats::rnorm(4), each = 250)))
  expect_equal(relative_error(apart, 4), sqrt(1 / 4 / 1.75), tolerance = 0.15)
  expect_identical(relative_error(matrix(1, 3, 8), 2), NA_real_)
})

test_that("a fit's estimate of its error is how far another seed moves its predictions", {
  rows <- friedman_data(150)
  fits <- lapply(1:6, function(seed) {
    method <- method_mcmc(4, 80, 60, 30)
    quick_fit(y ~ ., rows, hidden = 10, family = "gaussian", method = method, seed = seed, diagnosed = TRUE)
  })
  # One pair of fits tells the gap only roughly, so it is taken over six.
  draws <- lapply(fits, predict, friedman_data(300, seed = 2), summary = FALSE)
  variances <- rowMeans(sapply(draws, function(values) apply(values, 2, var)))
  gap <- sqrt(mean(apply(sapply(draws, colMeans), 1, var) / variances))
  errors <- sapply(fits, function(fit) fit$chains$diagnostics$error)
  expect_lt(abs(log(sqrt(mean(errors^2)) / gap)), log(1.5))
})

test_that("the verdict follows how far one chain's predictions are from the others', and its advice what would help", {
  fit <- bayesmlp(y ~ x, transform(data, y = y + x), hidden = 0, method = method_mcmc(draws = 1000),
                  seed = shifted(1)) |>
    suppressWarnings(classes = "bayesmlp_misfit")
  diagnostics_if_shifted <- function(deviations) {
    fit$parameters[1, 1:1000] <- fit$parameters[1, 1:1000] + deviations * 1.3 * sd(fit$parameters[1, ])
    diagnose_chains(fit, 1L)
  }
  still <- fit$chains$diagnostics
  apart <- diagnostics_if_shifted(2)
  expect_lt(still$error, 0.08)
  expect_gt(apart$error, 0.25)
  expect_gt(apart$table$rhat[1], differing_rhat)

  # The words are tested at given figures, since a real chain's fall on either side of a limit.
  verdict_at <- function(error, rhat, worst = rhat) {
    fit$chains$diagnostics$table[] <- list(c(rhat, worst, 1, 1), 1000)
    fit$chains$diagnostics[c("error", "scale_error")] <- list(error, 0)
    convergence_sentences(fit)
  }
  expect_match(verdict_at(0.02, 1), "is 2% of their posterior SD .median R-hat 1.00.. That is small[^.]*[.]$")
  expect_match(verdict_at(0.15, 1.04, 1.07), "for most uses, but the interval for the least settled prediction")
  expect_match(verdict_at(0.23, 1.08), "change with the seed.*chains = 4, draws = 3000")
  expect_match(verdict_at(0.35, 1.4), "chains that differ, which is not the exact posterior.*chains = [1-3].,")

  fit$chains$log_likelihood <- fit$chains$log_likelihood + rep(1:1000, 4) / 30
  expect_match(verdict_at(0.35, 1.4), "warmup = ")
  fit$chains$statistics$acceptance[1:1000] <- 0
  expect_match(verdict_at(0.02, 1), "rejected nearly all")
})

test_that("chains drift if they rise or fall, even if some have arrived", {
  local_seed(1)
  drifts <- function(slopes) {
    values <- rnorm(1000, sd = 5) + c(outer(1:250 / 250, slopes))
    is_drifting(list(
      method = method_mcmc(), rows = list(weights = rep(1, 300)), chains = list(log_likelihood = values)
    ))
  }
  expect_false(drifts(c(0, 0, 0, 0)))
  expect_true(drifts(c(60, 60, 60, 60)))
  expect_true(drifts(c(0, -100, -80, 0)))
})

test_that("a quantity that has not mixed is named, however small the predictions' error", {
  fit <- quick_fit(y ~ x, data, hidden = 0, method = method_mcmc())
  fit$chains$log_likelihood[1:250] <- fit$chains$log_likelihood[1:250] + 10
  fit$chains$diagnostics <- diagnose_chains(fit, 1L)
  expect_match(convergence_sentences(fit), "disagree about the training rows' log-likelihood .R-hat 1.[4-9].*fit again")
})

test_that("the verdict reassures only if nothing has failed, and is in the user's words", {
  fit <- quick_fit(y ~ x, data)
  fit$chains$statistics$energy_error[] <- 0
  fit$chains$diagnostics[c("error", "scale_error")] <- list(0.05, 0)
  fit$chains$diagnostics$table[] <- list(1, 1000)
  expect_match(convergence_sentences(fit), "small enough for most uses.$")
  for (name in row.names(fit$chains$diagnostics$table)) {
    unmixed <- fit
    unmixed$chains$diagnostics$table[name, "rhat"] <- 6.4
    expect_match(convergence_sentences(unmixed), "disagree about [at].* .R-hat 6.40.*fit again with")
    expect_false(grepl("small enough|tail_|stretch|sigma", convergence_sentences(unmixed)))
  }
  fit$chains$statistics$energy_error[1:3] <- Inf
  expect_match(convergence_sentences(fit), "3 draws had a divergence.*another seed")
  expect_false(grepl("small enough", convergence_sentences(fit)))
})

test_that("summaries give each coefficient's Monte Carlo error", {
  rows <- transform(data, g = gl(8, 10))
  fits <- lapply(1:30, function(seed) {
    quick_fit(y ~ linear(x) + (1 | g), rows, hidden = 0, method = method_mcmc(2, 40, 60, 8), seed = seed)
  })
  linear <- do.call(rbind, lapply(fits, linear_term()$table))
  expect_lt(abs(log(mean(linear$mcse) / sd(linear$estimate))), log(2))
  expect_identical(summary(fits[[1]])$linear, linear[1, ])
  expect_gt(summary(fits[[1]])$groups$mcse, 0)
})

test_that("chains that agree at the training rows, but not between them, disagree", {
  # The two inputs are equal in every row, so the data say nothing of the difference of their weights.
  twins <- transform(data, z = x)
  fit <- quick_fit(y ~ x + z, twins, hidden = 0, method = method_mcmc(), verbose = FALSE)
  expect_false(is_unreliable(fit))
  fit$parameters[2:3, 1:250] <- fit$parameters[2:3, 1:250] + c(30, -30)
  fit$chains$diagnostics <- diagnose_chains(fit, 1L)
  expect_true(is_unreliable(fit))
})

test_that("chains that drift together add their shift to the error, and chance adds next to nothing", {
  local_seed(1)
  still <- matrix(rnorm(60 * 400), 60)
  shifts <- rnorm(60, sd = 0.5)
  # The squared shifts are 0.01 by chance, of which the correction leaves 0 give or take 0.002.
  expect_lt(mean(replicate(10, common_drift(matrix(rnorm(60 * 400), 60), 4))), 0.004)
  expect_equal(common_drift(still + outer(shifts, rep(rep(0:1, each = 50), 4)), 4), mean(shifts^2), tolerance = 0.15)
  # Chains that go opposite ways disagree, which the usual error counts.
  expect_equal(common_drift(still + outer(shifts, rep(c(0, 1, 1, 0, 0, 1, 1, 0), each = 50)), 4), 0)
})

test_that("the error allows for chains that are alike because they share a founder", {
  local_seed(1)
  founders <- founder_of(1:20)
  draws_about <- function(means) means[, rep(1:20, each = 50)] + rnorm(200 * 1000)
  apart <- draws_about(matrix(rnorm(200 * 20), 200))
  related <- draws_about(matrix(rnorm(200 * 4), 200)[, founders])
  # Half of the variance lies between 20 independent chains, or between only four.
  expect_equal(relative_error(apart, 20, founders), sqrt(0.5 / 20), tolerance = 0.2)
  expect_equal(relative_error(related, 20, founders), sqrt(0.5 / 4), tolerance = 0.2)
  expect_lt(relative_error(related, 20), 0.22)
})
