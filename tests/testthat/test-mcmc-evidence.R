sampled <- function(...) suppressWarnings(bayesmlp(..., seed = shifted(1)), classes = "bayesmlp_misfit")

log_normal_density <- function(y, covariance) {
  -c(determinant(2 * pi * covariance)$modulus + y %*% solve(covariance, y)) / 2
}

expect_evidence <- function(estimate, exact, most_error = 0.1) {
  testthat::expect_lt(abs(estimate - exact), min(4 * attr(estimate, "se"), most_error))
}

local_seed(1)
x <- matrix(rnorm(90), 30)
y <- x[, 1] + rnorm(30, sd = 0.7)

test_that("it is the closed form of a linear model, on any number of cores", {
  fit <- sampled(x, y, hidden = 0, family = family_gaussian(0.7), prior = prior_isotropic(2), standardize = FALSE)
  expect_evidence(evidence(fit), log_normal_density(y, tcrossprod(cbind(1, x)) / 2 + diag(0.49, 30)))
  expect_identical(evidence(fit, effort = 0.2, cores = 1), evidence(fit, TRUE, effort = 0.2, cores = 2))
})

test_that("it averages over a learned scale and noise, in the data's units", {
  fit <- sampled(x, 10 * y, hidden = 0, prior = prior_isotropic())
  kernel <- tcrossprod(cbind(1, scale(x)))
  grid <- expand.grid(weights = seq(-5, 6, by = 0.25), noise = seq(-2, 4, by = 0.15))
  logs <- mapply(grid$weights, grid$noise, FUN = function(weights, noise) {
    log_normal_density(c(scale(y)), kernel / exp(weights) + diag(exp(-noise), 30)) + weights + noise +
      dgamma(exp(weights), 0.5, 0.5 / 4, log = TRUE) + dgamma(exp(noise), 30 / 100, noise_rate, log = TRUE)
  })
  expect_evidence(evidence(fit), log(sum(exp(logs)) * 0.25 * 0.15) - 30 * log(sd(10 * y)))
})

test_that("it is the quadrature of a network of one unit, with both of its modes", {
  curved <- tanh(2 * x[, 1]) + rnorm(30, sd = 0.3)
  fit <- sampled(
    x[, 1, drop = FALSE], curved, hidden = 1, family = family_gaussian(0.3), prior = prior_isotropic(1),
    standardize = FALSE
  )
  # Given the unit's own two weights, the model is linear.
  grid <- expand.grid(bias = seq(-4, 4, by = 0.1), weight = seq(-6, 6, by = 0.1))
  logs <- mapply(grid$bias, grid$weight, FUN = function(bias, weight) {
    log_normal_density(curved, 1 + tcrossprod(tanh(bias + weight * x[, 1])) + diag(0.09, 30)) +
      sum(dnorm(c(bias, weight), log = TRUE))
  })
  expect_evidence(evidence(fit, effort = 30), log(sum(exp(logs)) * 0.01), 0.2)
})

test_that("on a few rows it is the likelihood's mean over the prior, for every family and kind of term", {
  few <- mixed_data(8)
  few$site <- c("a", "b")
  # So few rows could all be of one class.
  few$yes[1:2] <- c(TRUE, FALSE)
  few$grade[1:3] <- levels(few$grade)
  # Replicates rule out a mode with almost no noise, which draws from the prior would miss.
  few$x[5:8] <- few$x[1:4]
  cases <- list(
    list(number ~ x + (x | site), "gaussian"), list(number ~ increasing(x), "student"), list(yes ~ x + z, "binomial"),
    list(amount ~ x, "flexible"), list(number ~ x, "heteroscedastic"), list(grade ~ x, "ordinal"),
    list(count ~ x + offset(log(exposure)), "negative_binomial")
  )
  for (case in some_of(cases, 7, 3)) {
    fit <- suppressWarnings(sampled(case[[1]], few, family = case[[2]], hidden = 2))
    # The family's own priors stand as the references, so nothing here comes from the chains.
    settings <- c(fit_parameter_table(fit)[c("shape", "rate")], seed = shifted(1L), draws = 300000L)
    prior <- core_tasks("prior", core_problem(fit), settings, numbered_tasks(1), 1L, identity)[[1]]
    logs <- rbind(replace(rowSums(prior), is.na(rowSums(prior)), -Inf), prior[, 2])
    exact <- -diff(log_mean_exp(logs)) + fit$chains$log_likelihood_constant
    expect_lt(abs(evidence(fit, effort = 5) - exact), 0.5, label = case[[2]])
  }
})

test_that("it gives no number that it cannot stand behind", {
  data <- sine_data(200)
  expect_error(evidence(quick_fit(y ~ x, data, method = method_mcmc(2, 5, 10, 2))), "have not converged")
  data$y <- sin(4 * data$x) + rnorm(200, sd = 0.05)
  wide <- sampled(y ~ x, data, hidden = 20, family = "gaussian")
  expect_error(evidence(wide, effort = 0.1), "standard error would be")
  expect_error(evidence(quick_fit(number ~ gappy, mixed_data())), "complete predictors")
  expect_error(evidence(quick_fit(y ~ x, data, method = "map")), "mcmc.*laplace")
  expect_error(evidence(sampled(x, y, hidden = 0), effort = 0), "effort")
})

test_that("a probability is not compared with a density in silence", {
  data <- transform(sine_data(), y = pmax(y, 0))
  of <- function(formula, family, rows = data) {
    fit <- suppressWarnings(quick_fit(formula, rows, hidden = 0, family = family, method = "laplace"))
    evidence(fit)
  }
  flexible <- of(y ~ x, "flexible")
  gaussian <- of(y ~ x, "gaussian")
  expect_warning(difference <- flexible - gaussian, "cannot be\\scompared", class = "bayesmlp_mixed_scores")
  expect_identical(difference, as.numeric(flexible) - gaussian)
  expect_warning(gaussian > flexible, class = "bayesmlp_mixed_scores")
  expect_output(print(flexible), paste(sum(data$y == 0), "rows at a point mass"))
  expect_silent(flexible - of(y ~ z, "flexible"))
  expect_silent(of(y ~ x, "flexible", sine_data()) - of(y ~ x, "gaussian", sine_data()))
  slipped <- transform(sine_data(), y = replace(y, 1, 999))
  expect_warning(of(y ~ x, "flexible", slipped) - of(y ~ x, "gaussian", slipped), class = "bayesmlp_mixed_scores")

  few <- data.frame(x = 1:8, y = sqrt(c(0, 0.2, 0, 1.3, 0.9, 0, 5, 3)))
  sampled <- evidence(quick_fit(y ~ x, few, family = "flexible", hidden = 0, method = method_mcmc()), effort = 0.5)
  expect_warning(sampled - gaussian, class = "bayesmlp_mixed_scores")
})

test_that("one layer on many rows has the evidence that the Laplace method finds for one unit", {
  local_seed(1)
  rows <- data.frame(x = runif(many_rows, -2, 2))
  rows$y <- tanh(2 * rows$x) + rnorm(many_rows)
  fit_by <- function(method) {
    prior <- prior_normal(fixed = TRUE)
    bayesmlp(y ~ x, rows, hidden = 1, family = family_gaussian(1), prior = prior, method = method, seed = shifted(1))
  }
  sampled <- evidence(fit_by("mcmc"))
  expect_lt(abs(sampled - evidence(fit_by("laplace"), symmetry = TRUE)), 0.3 + 4 * attr(sampled, "se"))
})
