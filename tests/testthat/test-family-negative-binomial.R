skip_if_not_installed("MASS")

counts <- function(rows, theta = 2, seed = 1, shape = function(x) 0.6 * x) {
  local_seed(seed)
  data <- data.frame(x = runif(rows, -2, 2), z = rnorm(rows), exposure = runif(rows, 1, 5))
  mean <- data$exposure * exp(0.5 + shape(data$x) - 0.3 * data$z)
  data$y <- if (is.finite(theta)) rnbinom(rows, theta, mu = mean) else rpois(rows, mean)
  data
}
formula <- y ~ x + z + offset(log(exposure))
fit_counts <- function(...) quick_fit(..., family = "negative_binomial")

test_that("without a hidden layer, every method agrees with glm.nb()", {
  data <- counts(2000)
  peer <- MASS::glm.nb(formula, data)
  expected <- predict(peer, data[1:20, ], type = "response", se.fit = TRUE)
  for (method in list(method_mcmc(2, 50, 300), "laplace", method_map(1e-6))) {
    fit <- fit_counts(formula, data, hidden = 0, method = method)
    expect_lt(max(abs(predict(fit, data[1:20, ]) - expected$fit) / expected$se.fit), 0.3)
    expect_lt(abs(summary(fit)$noise["theta", "estimate"] - peer$theta) / peer$SE.theta, 0.3)
    if (!has_uncertainty(fit)) next
    expect_equal(predict(fit, data[1:20, ], se.fit = TRUE)$se.fit / expected$se.fit, expected$fit^0, tolerance = 0.1)
    if (fit$method$name == "mcmc") expect_equal(sd(as.array(fit)[, , "theta"]) / peer$SE.theta, 1, tolerance = 0.15)
  }
  expect_equal(c(logLik(fit)), c(logLik(peer)), tolerance = 1e-6)
  expect_equal(attr(logLik(fit), "df"), 4)
  expect_equal(fit$starts$energy[1], -c(logLik(fit)) / 2000 + 1e-6 * sum(fit$parameters^2))
})

test_that("densities, intervals and simulations are those of the draws' negative binomials", {
  data <- counts(100)
  fit <- fit_counts(formula, data)
  means <- predict(fit, data[1, ], summary = FALSE)
  theta <- c(as.array(fit)[, , "theta"])
  expect_equal(log_predictive(fit, data[1, ])[[1]], log(mean(dnbinom(data$y[1], theta, mu = means))))
  below <- vapply(0:500, function(count) mean(pnbinom(count, theta, mu = means)), 1)
  bounds <- predict(fit, data[1, ], interval = "prediction", level = 0.8)
  expect_equal(unname(bounds[1, -1]), c(sum(below < 0.1), sum(below < 0.9)))
  simulated <- unlist(simulate(fit, 4000, seed = shifted(1), newdata = data[1, ]))
  # By the Dvoretzky-Kiefer-Wolfowitz inequality, this fails under once in 10,000 times.
  expect_lt(max(abs(ecdf(simulated)(0:500) - below)), sqrt(log(2e4) / 8000))
})

test_that("the core's log-likelihood holds from tiny to huge counts and shapes", {
  for (theta in c(0.02, 3, 400, 1e7)) {
    data <- counts(60, theta, shape = function(x) 5 * x)
    fit <- suppressWarnings(
      fit_counts(formula, data, hidden = 0, method = method_mcmc(1, 30, 5)), classes = "bayesmlp_stray_response"
    )
    expect_equal(fit$chains$log_likelihood, vapply(1:5, function(draw) c(logLik(fit, which = draw)), 1))
  }
})

test_that("theta can be fixed, and each output has its own", {
  data <- transform(counts(400, 0.7), tight = counts(400, 20)$y)
  both <- fit_counts(cbind(y, tight) ~ x + z + offset(log(exposure)), data, method = "laplace")
  theta <- summary(both)$noise[c("theta[y]", "theta[tight]"), "estimate"]
  expect_lt(max(abs(log(theta / c(0.7, 20)))), 0.5)
  for (method in names(quick_methods)) {
    fixed <- quick_fit(formula, data, family = family_negative_binomial(5), method = method)
    expect_equal(summary(fixed)$noise["theta", "estimate"], 5)
    expect_equal(as_network(fixed)$theta, 5)
  }
  expect_error(family_negative_binomial(0), "theta.*positive")
  expect_error(fit_counts(z ~ x, data), "whole counts")
})

test_that("weights count as repeated rows", {
  data <- transform(counts(60, shape = function(x) 2 * x), times = rep(1:3, 20))
  # The core sums small counts and large ones in different ways.
  data$y[2:3] <- data$y[2:3] + 65
  data$x[2:3] <- 2
  weighted <- fit_counts(formula, data, weights = times, hidden = 0, method = "laplace")
  repeated <- fit_counts(formula, data[rep(1:60, data$times), ], hidden = 0, method = "laplace")
  expect_equal(summary(weighted)$noise, summary(repeated)$noise, tolerance = 1e-5)
  expect_equal(evidence(weighted), evidence(repeated), tolerance = 1e-6)
})

test_that("little is lost on counts that are Poisson", {
  train <- counts(300, Inf, shape = sin)
  test <- counts(2000, Inf, seed = 2, shape = sin)
  losses <- sapply(names(quick_methods), function(method) {
    score <- function(family) mean(log_predictive(quick_fit(formula, train, family = family, method = method), test))
    score("poisson") - score("negative_binomial")
  })
  # One of MAP's searches may end at a worse minimum, which costs up to 0.05. A size that stayed at 1 would cost 0.3.
  expect_lt(median(losses), 0.02)
  expect_lt(max(losses), 0.1)
})

test_that("on the quine data, intervals cover and the log score matches glm.nb()'s", {
  skip_if_not(slow_tests(), "a slow test")
  folds <- with_seed(1, sample(rep_len(1:5, nrow(MASS::quine))))
  scores <- do.call(rbind, lapply(1:5, function(fold) {
    train <- MASS::quine[folds != fold, ]
    test <- MASS::quine[folds == fold, ]
    fit <- bayesmlp(Days ~ ., train, family = "negative_binomial", seed = shifted(fold))
    peer <- MASS::glm.nb(Days ~ ., train)
    bounds <- predict(fit, test, interval = "prediction", level = 0.9)
    cbind(
      covered = test$Days >= bounds[, "lwr"] & test$Days <= bounds[, "upr"],
      gain = log_predictive(fit, test) - dnbinom(test$Days, peer$theta, mu = exp(predict(peer, test)), log = TRUE)
    )
  }))
  expect_gte(mean(scores[, "covered"]), 0.85)
  expect_lte(mean(scores[, "covered"]), 0.96)
  expect_gt(mean(scores[, "gain"]), -0.03)
})
