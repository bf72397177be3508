skip_if_not_installed("survival")

fit_flexible <- function(...) quick_fit(..., family = "flexible")
# Censored fits are asked for their far tails here.
predict <- predict_far
fits <- lapply(rlang::set_names(names(flexible_responses)), function(kind) fit_flexible(y ~ ., flexible_data(kind)))

test_that("the likelihood and its derivatives are right for every kind of row, at random networks", {
  for (seed in seq_along(flexible_responses)) {
    local_seed(seed)
    fit <- fit_flexible(
      y ~ ., flexible_data(names(flexible_responses)[seed], 90, seed), hidden = sample(4, sample(2, 1)),
      skip = seed %% 2 == 0, weights = runif(90, 0.5, 1.5), method = method_mcmc(1, 1, 1)
    )
    w <- rnorm(nrow(fit$parameters), sd = 0.7)
    own <- exp(rnorm(nrow(fit$family_parameters), sd = 0.5) / replace(rep(1, nrow(fit$family_parameters)), 6, 8))
    fit$parameters[] <- w
    fit$family_parameters[] <- own
    scale <- fit$response$scale
    link <- plain_link(fit$network, core_problem(fit)$x, w)
    expected <- plain_flexible_likelihood(link, latent_bounds(fit$rows$observed$bounds, scale), scale, own) /
      if (names(flexible_responses)[seed] == "halves") 0.5 else 1
    expect_equal(unname(log_predictive(fit)), log(expected), tolerance = 1e-6)
    expect_core_derivatives(fit, own, w)
  }
})

test_that("the transformation makes no spike at the least of a few rows, even if that row is repeated", {
  for (copies in c(2, 6)) {
    data <- with_seed(copies, data.frame(x = runif(12), noise = rnorm(12, sd = 0.3)))
    data$y <- 2 * data$x + data$noise - 1
    data$w <- ifelse(data$y == min(data$y), copies, 1)
    fit <- fit_flexible(y ~ x, data, weights = w, method = method_mcmc(8, 100, 50))
    # A spike took these logarithms beyond 10, and the means to hundreds of standard deviations.
    expect_lt(max(abs(log(fit$family_parameters[-(1:5), ]))), 2)
    expect_lt(abs(weighted.mean(fitted(fit) - data$y, data$w)), 3 * sd(data$y))
  }
})

test_that("intervals keep their probability far out in the tails, and when narrow", {
  scale <- list(knots = 0:1, constants = c(0.5, 0.5, 0.5, 0.5, 1, 0), approaches_lower = FALSE)
  ends <- expand.grid(from = c(-80, -37, -9, -1, 0, 0.4, 3, 35, 200), width = c(1e-7, 1e-3, 0.02, 0.05, 1, 50, Inf))
  latent <- cbind(ends$from, ends$from + ends$width)
  mixture <- list(
    mean = array(0, c(nrow(ends), 2, 1)), response = list(scale = scale), cores = 1,
    parameters = list(
      precision = 1, tail_odds = 1, tail_log_width = 0, tail_side = 1, tail_steadiness = 1, bend = cbind(c(1, 1))
    )
  )
  left <- t(apply(latent, 1, function(end) if (sum(end) > 0) -rev(end) else end))
  logs <- pnorm(left, log.p = TRUE)
  expected <- logs[, 2] + log(-expm1(logs[, 1] - logs[, 2]))
  for_each_instruction_set(function() expect_lt(max(abs(flexible_log_probability(mixture, latent) - expected)), 1e-5))
})

test_that("the chain's log-likelihood is the rows' own", {
  for (fit in fits) {
    expect_equal(fit$chains$log_likelihood[c(3, 50)], c(logLik(fit, 3), logLik(fit, 50)), tolerance = 1e-6)
  }
})

test_that("the response's range is read from the data", {
  expect_identical(unname(vapply(fits, function(fit) describe_scale(fit$response$scale), "")), c(
    "numbers", "numbers above 0", "numbers from -0.5 up to 0.8", "whole numbers from 0", "whole numbers from 1 up to 5",
    "whole numbers from 0", "numbers above 0", "numbers", "numbers", "numbers in steps of 0.5"
  ))
  far <- data.frame(x = c(-50, 0, 50), z = c(30, 0, -30))
  for (fit in fits) {
    scale <- fit$response$scale
    quantiles <- predict(fit, far, type = "quantile", probs = c(1e-6, 0.5, 1 - 1e-6))
    values <- c(quantiles, unlist(simulate(fit, 200, shifted(1), far)))
    expect_false(any(is_impossible(cbind(values, values), scale)))
    means <- predict(fit, far, interval = "confidence")
    expect_true(all(means >= scale$lower & means <= scale$upper))
  }
})

test_that("means, quantiles, survival and simulations describe one distribution", {
  row <- data.frame(x = 0.5, z = 0)
  laplace <- fit_flexible(y ~ ., flexible_data("positive"), method = "laplace")
  for (fit in c(fits, list(laplace))) {
    # Each simulation has one draw, so many are needed to meet them all evenly.
    simulated <- unlist(simulate(fit, 4000, shifted(1), row[rep(1, 20), ]))
    expect_lt(abs(predict(fit, row) - mean(simulated)), 0.03 * sd(simulated))
    probs <- c(0.02, 0.3, 0.6, 0.97)
    quantiles <- c(predict(fit, row, type = "quantile", probs = probs))
    above <- function(times) unname(c(predict(fit, row, type = "survival", times = times)))
    expect_lt(max(abs(above(quantiles) - (1 - ecdf(simulated)(quantiles)))), 0.015)
    expect_lt(max(probs - (1 - above(quantiles))), 1e-6)
    expect_lt(max(1 - above(quantiles - 1e-9 * abs(quantiles) - 1e-9) - probs), 1e-6)
  }
})

test_that("probabilities and densities add up to one, and give the mean", {
  at <- function(fit, y) exp(log_predictive(fit, data.frame(x = 0.5, z = 0, y = y)))
  mean_of <- function(fit) predict(fit, data.frame(x = 0.5, z = 0))[[1]]
  expect_equal(sum(at(fits$ratings, 1:5)), 1)
  expect_equal(sum(at(fits$ratings, 1:5) * 1:5), mean_of(fits$ratings))
  expect_equal(sum(at(fits$counts, 0:3000)), 1, tolerance = 1e-6)
  expect_equal(sum(at(fits$counts, 0:3000) * 0:3000), mean_of(fits$counts), tolerance = 1e-3)
  y <- c(-0.5, seq(-0.4995, 0.7995, by = 0.001), 0.8)
  masses <- at(fits$clipped, y) * ifelse(y %in% c(-0.5, 0.8), 1, 0.001)
  expect_equal(c(sum(masses), sum(masses * y)), c(1, mean_of(fits$clipped)), tolerance = 1e-4)
  y <- exp(seq(-12, 7, by = 0.005))
  masses <- at(fits$positive, y) * y * 0.005
  expect_equal(sum(masses), 1, tolerance = 1e-3)
  # The mean's own rule has few nodes. Its error must be under half of the Monte Carlo error that a plain call leaves.
  mean <- predict(fits$positive, data.frame(x = 0.5, z = 0), se.fit = TRUE)
  expect_lt(abs(sum(masses * y) - mean$fit) / mean$se.fit, usual_error() / 2)
})

test_that("it learns a skewed response nearly as well as the truth, and loses little on a normal one", {
  for (method in c("mcmc", "laplace")) {
    score <- function(kind, family, seed = 1) {
      fit <- quick_fit(y ~ x, flexible_data(kind, 400, seed), family = family, method = method, hidden = 10)
      mean(log_predictive(fit, flexible_data(kind, 2000, 2)))
    }
    test <- flexible_data("positive", 2000, 2)
    # One sample may happen to lack a tail, which the family then learns.
    skewed <- mean(vapply(c(1, 3, 4), score, 1, kind = "positive", family = "flexible"))
    expect_gt(skewed, mean(dlnorm(test$y, sin(2 * test$x), 0.5, log = TRUE)) - 0.04)
    expect_gt(score("plain", "flexible"), score("plain", "gaussian") - 0.03)
  }
})

test_that("units do not matter, and weights count as repeated rows", {
  data <- transform(flexible_data("clipped"), times = rep(1:3, 40))
  linear <- function(...) fit_flexible(..., hidden = 0, method = "laplace")
  repeated <- linear(y ~ x, data[rep(1:120, data$times), ])
  weighted <- linear(y ~ x, data, weights = times)
  expect_equal(log_predictive(weighted, data), log_predictive(repeated, data), tolerance = 1e-3)
  rescaled <- linear(I(1e-9 * y) ~ x, data, weights = times)
  bounds <- function(fit) predict(fit, data, interval = "prediction")
  expect_equal(1e9 * bounds(rescaled), bounds(weighted), tolerance = 1e-3)
})

test_that("a range can be given, and new values outside it are named", {
  data <- transform(flexible_data("plain"), y = plogis(y))
  bounded <- quick_fit(y ~ x, data, family = family_flexible(c(0, 1)))
  expect_lte(max(predict(bounded, type = "quantile", probs = 0.99999)), 1)
  expect_identical(as_family(family(bounded)), bounded$family)
  expect_error(quick_fit(I(2 * y) ~ x, data, family = family_flexible(c(0, 1))), "must lie in the `range`")
  expect_error(family_flexible(c(1, 0)), "lower and an upper")
  unrounded <- unlist(simulate(quick_fit(y ~ x, flexible_data("counts"), family = family_flexible(whole = FALSE))))
  expect_true(all(unrounded == 0 | unrounded != round(unrounded)))
  rows <- data.frame(x = 0, z = 0, y = c(-1, 0, 1))
  expect_warning(
    scores <- log_predictive(fits$positive, rows), "above 0, but 2 rows", class = "bayesmlp_outside_range"
  )
  below_all <- 1 - predict(fits$positive, rows, type = "survival", times = min(flexible_data("positive")$y))
  expect_equal(scores[1:2], log(below_all[1:2, ]))
  expect_warning(scores <- log_predictive(fits$ratings, transform(rows, y = 4:6)), "1 row")
  expect_equal(scores[[3]], scores[[2]])
})

test_that("two values, a lone other value and tiny samples all give a distribution", {
  for (y in list(rep(0:1, 10), c(rep(0, 19), 3.5), c(2.5, 7.1, 3.3), rep(c(-0.5, 0.5), 10), 1e15 + 1:20 * 8)) {
    fit <- fit_flexible(y ~ x, data.frame(x = seq_along(y), y = y))
    expect_true(all(is.finite(c(predict(fit, interval = "prediction"), log_predictive(fit), sigma(fit)))))
  }
})

test_that("what it cannot do is refused, with the reason", {
  data <- flexible_data("plain")
  expect_error(fit_flexible(y ~ x, data, method = "map"), "cannot be fitted by MAP")
  expect_error(fit_flexible(y ~ x + offset(z), data), "takes no offset")
  expect_error(fit_flexible(cbind(y, z) ~ x, data), "one column")
  expect_error(fit_flexible(y ~ x, transform(data, y = 2)), "only one value")
  expect_error(fit_flexible(letters[1 + (y > 0)] ~ x, data), "numeric response")
  expect_error(as_network(fits$plain), "no network by itself")
  expect_error(mlp_network(2, 3, family = "flexible"), "no network by itself")
})

test_that("survival curves are the average of the draws' own, at any time and on any cores", {
  rows <- data.frame(x = seq(-2, 2, length.out = 11), z = 0)
  for (fit in fits) {
    times <- c(-Inf, -50, 0, unname(quantile(fit$rows$observed$targets, 0:6 / 6, type = 1)), 1e4, Inf)
    curves <- predict_far(fit, rows, type = "survival", times = times, cores = 1)
    each <- colMeans(predict_far(fit, rows, type = "survival", times = times, summary = FALSE))
    # On the log scale, so that the far tail counts.
    expect_equal(log(curves + 1e-200), log(each + 1e-200), tolerance = 1e-7)
    expect_identical(predict_far(fit, rows, type = "survival", times = times, cores = 2), curves)
  }
})
