skip_if_not_installed("rstantools")
data <- mixed_data()

test_that("bayes_R2() sets the means' variance beside the model's own, as Gelman and others define it", {
  by_definition <- function(means, variances) {
    explained <- apply(means, 1, var)
    explained / (explained + rowMeans(variances + 0 * means))
  }
  draws <- function(fit, name) c(as.array(fit)[, , name])
  fit <- quick_fit(number ~ x + (1 | site), data, family = "gaussian")
  expect_equal(rstantools::bayes_R2(fit), by_definition(rstantools::posterior_epred(fit), draws(fit, "sigma")^2))
  fit <- quick_fit(yes ~ x + kind, data, method = "laplace")
  p <- rstantools::posterior_epred(fit)
  expect_equal(rstantools::bayes_R2(fit), by_definition(p, p * (1 - p)))
  fit <- quick_fit(count ~ x + offset(log(exposure)), data, family = "negative_binomial")
  mu <- rstantools::posterior_epred(fit)
  expect_equal(rstantools::bayes_R2(fit), by_definition(mu, mu + mu^2 / draws(fit, "theta")))
  fit <- quick_fit(cbind(wins, 6 - wins) ~ x, data, family = "binomial")
  p <- rstantools::posterior_epred(fit)
  expect_equal(rstantools::bayes_R2(fit), by_definition(6 * p, 6 * p * (1 - p)))

  fit <- quick_fit(cbind(number, other) ~ x, data, weights = copies)
  means <- rstantools::posterior_epred(fit)[, rep(seq_len(nrow(data)), data$copies), "other"]
  expect_equal(rstantools::bayes_R2(fit)[, "other"], by_definition(means, draws(fit, "sigma[other]")^2))
  r_squared <- function(family) {
    median(rstantools::bayes_R2(quick_fit(number ~ x + kind, data, family = family, method = method_mcmc(4, 200, 100))))
  }
  expect_lt(abs(r_squared("flexible") - r_squared("gaussian")), 0.06)
})

test_that("with missing values, R-squared is that of the averaged predictions", {
  local_seed(1)
  rows <- data.frame(x = rnorm(400))
  rows$y <- rows$x + rnorm(400, sd = 0.1)
  rows$x[1:300] <- NA
  fit <- quick_fit(y ~ x, rows, hidden = 0, na.action = na.pass)
  noise <- mean(apply(simulate(fit, 1000), 1, var))
  expect_equal(median(rstantools::bayes_R2(fit)), var(fitted(fit)) / (var(fitted(fit)) + noise), tolerance = 0.1)
})

test_that("loo_R2() agrees with exact leave-one-out regression", {
  skip_if_not_installed("loo")
  local_seed(1)
  formula <- number ~ x + z + kind + site
  exact <- 1 - var(rstandard(lm(formula, data), type = "predictive")) / var(data$number)
  fit <- quick_fit(formula, data, hidden = 0, prior = prior_isotropic(0.01), method = method_mcmc(2, 100, 1000))
  # Old versions of loo warn from a Pareto k of 0.5.
  draws <- suppressWarnings(rstantools::loo_R2(fit))
  # It is far nearer to that than to the training rows' own.
  expect_lt(abs(median(draws) - exact), (summary(lm(formula, data))$r.squared - exact) / 3)
  data$steep <- data$number + data$x
  both <- suppressWarnings(rstantools::loo_R2(quick_fit(cbind(steep, exposure) ~ x, data, weights = copies)))
  expect_gt(median(both[, "steep"]), median(both[, "exposure"]) + 0.3)
})

test_that("R-squared is refused where it has no meaning", {
  expect_error(rstantools::bayes_R2(quick_fit(grade ~ x, data, family = "ordinal")), "classes lack")
  expect_error(rstantools::bayes_R2(quick_fit(number ~ x, data, method = "map")), "MAP")
  skip_if_not_installed("survival")
  expect_error(rstantools::bayes_R2(quick_fit(survival::Surv(amount, event) ~ x, data)), "censored rows lack")
})

test_that("predictive_interval() is rstantools' own, given many replicates", {
  local_seed(1)
  fit <- quick_fit(number ~ x, data)
  replicates <- t(as.matrix(simulate(fit, 20000, newdata = data[1:3, ])))
  expect_equal(
    rstantools::predictive_interval(fit, 0.8, data[1:3, ]), rstantools::predictive_interval(replicates, 0.8),
    tolerance = 0.03
  )
  trials <- quick_fit(cbind(wins, 6 - wins) ~ x:z + kind + site, data, family = "binomial", hidden = 0)
  bounds <- rstantools::predictive_interval(trials)
  expect_true(all(bounds %in% 0:6))
  # The ends are simulated, from 80 draws. Against the exact quantiles, the wrong level or trials are out by over 0.5.
  chances <- rstantools::posterior_epred(trials)
  below <- sapply(0:6, function(count) colMeans(pbinom(count, 6, chances)))
  expect_lt(mean(abs(bounds - cbind(rowSums(below < 0.05), rowSums(below < 0.95)))), 0.3)
  expect_error(rstantools::predictive_interval(quick_fit(yes ~ x, data)), "no interval")
  expect_identical(dim(rstantools::predictive_interval(trials, newdata = data[0, ])), c(0L, 2L))
  expect_error(rstantools::predictive_interval(fit, 90), "prob")
})
