# The default fit of many rows: its calibration, its verdict and the values that it singles out.

# With no noise, all of the error is the chains' own.
precise_rows <- function(count, seed) {
  local_seed(seed)
  rows <- data.frame(a = runif(count, -2, 2), b = runif(count, -2, 2), c = runif(count, -2, 2))
  cbind(rows, y = sin(2 * rows$a * rows$b) + cos(2 * rows$b + rows$c * rows$a))
}

precise <- quick_fit(y ~ ., precise_rows(24000, 1), hidden = c(16, 12), family = "gaussian", method = method_mcmc())
new <- precise_rows(2000, 2)

test_that("prediction intervals cover as they should, where the chains' own would be too wide", {
  coverage <- function(fit, level) {
    limits <- predict_far(fit, new, interval = "prediction", level = level)
    mean(new$y > limits[, "lwr"] & new$y < limits[, "upr"])
  }
  raw <- precise
  raw$response$calibration <- NULL
  expect_gt(coverage(raw, 0.5), 0.8)
  # Over twelve seeds these had SDs of 0.02, 0.013 and 0.01. These errors have heavy tails, so that one factor for all
  # the draws would give the first as 0.59.
  expect_lt(abs(coverage(precise, 0.5) - 0.5), 0.08)
  expect_lt(abs(coverage(precise, 0.9) - 0.9), 0.06)
  expect_lt(abs(coverage(precise, 0.95) - 0.95), 0.04)
  expect_equal(predict_far(precise, new, interval = "confidence"), predict_far(raw, new, interval = "confidence"))
  expect_equal(predict_far(precise, new, interval = "prediction")[, "fit"], predict_far(raw, new))
})

test_that("errors with heavy tails get uneven factors, and normal ones do not", {
  local_seed(5)
  unevenness <- function(spread) {
    noise <- rnorm(24000, sd = 0.08 * exp(spread * rnorm(24000)))
    precise$rows$observed$targets <- precise$rows$observed$targets + noise
    learn_calibration(precise, 1L)$unevenness
  }
  expect_gt(unevenness(0.9), 0.6)
  expect_lt(unevenness(0), 0.6)
})

test_that("a calibration narrows the flexible family's intervals in proportion", {
  rows <- precise_rows(300, 3)
  fit <- quick_fit(exp(y) ~ ., rows, hidden = 8, family = "flexible", method = method_mcmc(2, 20, 20))
  width <- function(factor) {
    fit$response$calibration <- list(factor = factor)
    limits <- predict(fit, rows[1:50, ], interval = "prediction", level = 0.5)
    median(limits[, "upr"] - limits[, "lwr"])
  }
  # If the draws' transformations stayed apart while their networks came together, this would be 0.4 to 1.
  expect_equal(width(0.01) / width(0.1), 0.1, tolerance = 0.1)
})

test_that("quantiles, densities, simulations and slim fits all have the calibrated distribution", {
  row <- new[1, ]
  ends <- c(predict(precise, row, type = "quantile", probs = c(0.25, 0.75)))
  expect_equal(ends, c(predict(precise, row, interval = "prediction", level = 0.5)[, -1]), ignore_attr = TRUE)
  expect_equal(c(predict(precise, row, type = "survival", times = ends)), c(0.75, 0.25), tolerance = 1e-3)
  density <- function(y) exp(log_predictive(precise, data.frame(row[1:3], y, row.names = NULL)))
  expect_equal(integrate(density, ends[1], ends[2])$value, 0.5, tolerance = 1e-3)
  draws <- unlist(simulate(precise, 4000, seed = shifted(1), newdata = row))
  expect_equal(mean(draws > ends[1] & draws < ends[2]), 0.5, tolerance = 0.07)
  expect_equal(c(predict(slim(precise, 200), row, type = "quantile", probs = c(0.25, 0.75))), ends, ignore_attr = TRUE)
})

test_that("each draw keeps its own factor with two responses and missing inputs", {
  rows <- precise_rows(100, 4)
  rows$a[1:10] <- NA
  fit <- quick_fit(cbind(y, c) ~ a + b, rows, hidden = 3, method = method_mcmc(2, 20, 20))
  fit$response$calibration <- list(factor = 0.5, unevenness = 0.8)
  factors <- 0.5 * exp(0.8 * qnorm(golden_sequence(40)))
  mixtures <- lapply(list(fit, predictive_fit(fit)), function(own) mixture_source(own, 1L)(slice_rows(fit$rows, 11:12)))
  centred <- lapply(mixtures, function(mixture) mixture$mean - c(average_components(mixtures[[1]]$mean)))
  expect_equal(centred[[2]], centred[[1]] * rep(factors, each = 4))
  expect_equal(mixtures[[2]]$parameters$sigma, mixtures[[1]]$parameters$sigma * rep(factors, each = 2))
  limits <- predict(fit, rows[1, ], interval = "prediction", level = 0.5)
  draws <- vapply(simulate(fit, 4000, seed = shifted(1), newdata = rows[1, ]), `[`, 1, 1)
  expect_equal(mean(draws > limits[1, "lwr", "y"] & draws < limits[1, "upr", "y"]), 0.5, tolerance = 0.15)
})

test_that("the verdict says what was done, and finds a fault only if there is one", {
  expect_null(chain_fault(precise))
  expect_identical(precise$method$chains, 4L)
  expect_match(summary(precise)$verdict, "checked on 1200 rows .* factor of 0[.].*chains = 16")
  wrong <- precise
  wrong$response$calibration$coverage <- 0.8
  expect_identical(chain_fault(wrong), "coverage")
  wrong <- precise
  wrong$chains$log_likelihood[1:50] <- wrong$chains$log_likelihood[1:50] - 24000
  wrong$chains$diagnostics <- diagnose_chains(wrong, 1L)
  expect_identical(chain_fault(wrong), "scales")
  precise$method$error <- 0.1
  expect_identical(chain_fault(precise), "predictions")
})

test_that("the descent does not see the withheld rows, and the later moves do", {
  rows <- sine_data(many_rows)
  fit_to <- function(rows) {
    quick_fit(y ~ x, rows, hidden = c(6, 4), family = "gaussian", standardize = FALSE, method = method_mcmc(1, 30, 30))
  }
  withheld <- withheld_rows(fit_to(rows))
  expect_identical(sum(withheld), 200L)
  rows$y <- rows$y + 10 * withheld
  fit <- fit_to(rows)
  descended <- plain_link(fit$network, cbind(rows$x), fit$chains$states[[1]]$descended_weights)
  expect_lt(abs(mean(descended - sin(2 * rows$x))), 0.2)
  expect_gt(mean(fitted(fit) - sin(2 * rows$x)), 0.3)
  expect_identical(chain_fault(fit), "coverage")
})

test_that("values that stand out get indicators, which follow their variable, and smooth curves get none", {
  local_seed(1)
  rows <- data.frame(step = sample(60, 6000, TRUE), age = sample(18:80, 6000, TRUE))
  rows$y <- sin(rows$step / 10) + exp(-rows$age / 10 + 2) + 2 * (rows$step == 31) + rnorm(6000, sd = 0.5)
  rows$step[1:100] <- NA
  fit <- quick_fit(y ~ step + age, rows, hidden = NULL, family = "gaussian", method = method_mcmc(1, 30, 30))
  expect_setequal(fit$design$columns, c("step", "age", "is.na(step)", "step == 31"))
  means <- predict(fit, data.frame(step = c(30, 31, 31.5, NA), age = 40))
  expect_equal(unname(means[2] - means[c(1, 3)]), c(1.9, 2.05), tolerance = 0.15)
  expect_identical(relevance(fit)$term, c("step", "age"))
  expect_identical(summary(fit)$effects$term, c("step", "age"))
  shares <- contributions(fit, data.frame(step = 31, age = 40))
  expect_equal(sum(shares$estimate) + attr(shares, "baseline"), unname(means[2]), tolerance = 0.05)
  expect_length(quick_fit(y ~ step + age, rows, hidden = c(4, 3), method = method_mcmc(1, 1, 1))$design$columns, 3)
})
