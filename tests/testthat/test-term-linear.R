trial <- with_seed(1, {
  data <- data.frame(dose = rnorm(200, 50, 10), arm = gl(3, 1, 200, c("a", "b", "c")), z = runif(200, -2, 2))
  data$eta <- (data$dose - 50) / 20 + 0.7 * (data$arm == "c")
  data$y <- 100 * (data$eta + rnorm(200))
  data
})

# In the reference's standard errors, the estimates and the intervals' widths must agree `within` so much.
expect_coefficients <- function(fit, estimates, errors, within = 0.15) {
  table <- fixef(fit, level = 0.6827)
  testthat::expect_lt(max(abs(table$estimate - estimates) / errors), within)
  if (has_uncertainty(fit)) testthat::expect_lt(max(abs((table$upper - table$lower) / 2 / errors - 1)), within)
}

# Those of a binomial or Poisson glm()'s coefficients, which skew can put 0.2 errors from the mode. They are found by
# importance sampling from its normal approximation, widened.
flat_posterior_means <- function(peer, count = 10000) {
  normals <- matrix(stats::rnorm(count * length(coef(peer))), ncol = count)
  draws <- coef(peer) + 1.2 * crossprod(chol(vcov(peer)), normals)
  means <- peer$family$linkinv(model.matrix(peer) %*% draws + peer$offset)
  deviances <- colSums(matrix(peer$family$dev.resids(rep(peer$y, count), c(means), 1), ncol = count))
  weights <- exp((colSums(normals^2) + deviance(peer) - deviances) / 2)
  c(draws %*% weights) / sum(weights)
}

for (method in c("mcmc", "laplace", "map")) {
  linear_fit <- function(..., using = method) bayesmlp(..., method = using, seed = shifted(1), verbose = FALSE)

  test_that(paste("with everything linear, it agrees with lm() and glm():", method), {
    local_seed(2)
    # These terms are so collinear that the default run's Monte Carlo error would hide a fault.
    precise <- if (method == "mcmc") method_mcmc(chains = 4, draws = 1500) else method
    responses <- list(
      gaussian = trial$y, binomial = runif(200) < plogis(trial$eta), poisson = rpois(200, exp(trial$eta))
    )
    for (family in names(responses)) {
      data <- replace(trial, "y", responses[family])
      fit <- linear_fit(y ~ linear(dose * arm + poly(z, 2)) + offset(z / 4), data, family = family, using = precise)
      peer <- glm(y ~ dose * arm + poly(z, 2) + offset(z / 4), family, data)
      reference <- coef(summary(peer))[-1, ]
      expect_identical(fixef(fit)$term, rownames(reference))
      if (method == "mcmc" && family != "gaussian") reference[, 1] <- flat_posterior_means(peer)[-1]
      expect_coefficients(fit, reference[, 1], reference[, 2], c(mcmc = 0.15, laplace = 0.3, map = 0.1)[[method]])
      expect_equal(predict(fit, data[3, ]), predict(fit)[3])
    }
  })

  test_that(paste("classes agree with multinom() and polr():", method), {
    data <- transform(trial, grade = cut(y, c(-Inf, -40, 70, Inf), c("low", "mid", "high"), ordered_result = TRUE))
    fit <- linear_fit(grade ~ linear(dose), data, family = "categorical")
    reference <- summary(nnet::multinom(grade ~ dose, data, trace = FALSE))
    expect_identical(fixef(fit)$output, c("mid", "high"))
    expect_coefficients(fit, reference$coefficients[, 2], reference$standard.errors[, 2], 0.3)
    reference <- coef(summary(MASS::polr(grade ~ dose + arm, data, Hess = TRUE)))[1:3, ]
    fit <- linear_fit(grade ~ linear(dose + arm), data, family = "ordinal")
    expect_coefficients(fit, reference[, 1], reference[, 2], 0.3)
  })

  test_that(paste("a trend carries on beyond the data:", method), {
    air <- data.frame(y = log(c(AirPassengers)), time = c(time(AirPassengers)), month = factor(cycle(AirPassengers)))
    error <- function(fit) sqrt(mean((predict(fit, air[121:144, ]) - air$y[121:144])^2))
    fit <- suppressWarnings(linear_fit(y ~ month + linear(time), air[1:120, ]), classes = "bayesmlp_warning")
    expect_lt(error(fit), 1.1 * error(lm(y ~ month + time, air[1:120, ])))
  })
}

test_that("the gradient and the Hessian match numerical derivatives, in random networks", {
  local_seed(1)
  for (case in 1:8) {
    rows <- sample(c(5, 70, 700), 1)
    outputs <- sample(3, 1)
    network <- network_shape(2, sample(0:3, 1), outputs, "gaussian", "tanh", case %% 2 == 0)
    problem <- list(network = network, x = matrix(rnorm(4 * rows), rows), targets = matrix(rnorm(rows * outputs), rows))
    problem <- with_terms(problem, list(core_term("linear", 3:4, outputs, 2 * outputs)))
    own <- seq_len(parameter_count(network))
    weights <- rnorm(length(own) + 2 * outputs)
    error <- function(w) {
      sum((plain_link(network, problem$x[, 1:2], w[own]) + problem$x[, 3:4] %*% matrix(w[-own], 2) - problem$targets)^2)
    }
    gradient <- function(w) core_gradient(problem, w, FALSE)$gradient
    expect_equal(gradient(weights), c(numerical_derivative(error, weights)) / 2, tolerance = 1e-6)
    expect_equal(core_gradient(problem, weights, TRUE)$gradient, gradient(weights), tolerance = 1e-4)
    expect_equal(
      c(core_hessian(problem, weights, "exact")), c(numerical_derivative(gradient, weights)), tolerance = 1e-6
    )
  }
})

test_that("every family finds the slope beside a curve", {
  local_seed(3)
  data <- data.frame(x = rnorm(400), z = runif(400, -2, 2))
  eta <- data$x + cos(2 * data$z)
  noisy <- eta + rnorm(400, sd = 0.3)
  latent <- eta + rlogis(400)
  responses <- list(
    gaussian = noisy, student = noisy, heteroscedastic = noisy, flexible = noisy, binomial = latent > 0,
    multilabel = cbind(a = latent > 0, b = latent > 1), categorical = factor(latent > 0),
    ordinal = cut(latent, c(-99, -1, 0, 1, 99)), poisson = rpois(400, exp(eta)),
    negative_binomial = rnbinom(400, 5, mu = exp(eta)), gamma = exp(noisy), tweedie = draw_tweedie(exp(eta))
  )
  # Its two outputs have a test of their own.
  expect_setequal(c(names(responses), "zero_inflated"), names(family_definitions()))
  for (family in some_of(names(responses), 2)) {
    data$y <- responses[[family]]
    methods <- list(method_mcmc(2, 80, 100, 30), "laplace")
    fits <- lapply(methods, function(method) quick_fit(y ~ linear(x) + z, data, family = family, method = method))
    for (fit in fits) {
      # The truth is within five posterior SDs, and zero is not within three.
      slope <- fixef(fit, level = 0.9)
      sds <- (slope$upper - slope$lower) / 2 / qnorm(0.95)
      expect_lt(max(abs(slope$estimate - 1) / sds), 5, label = family)
      expect_gt(min(slope$estimate / sds), 3, label = family)
    }
    expect_equal(fits[[1]]$chains$log_likelihood[7], c(logLik(fits[[1]], 7)), tolerance = 1e-6)
  }
})

test_that("with groups it agrees with lme4, for slopes within and between them", {
  skip_if_not_installed("lme4")
  sleep <- transform(lme4::sleepstudy, odd = as.integer(Subject) %% 2)
  reference <- coef(summary(lme4::lmer(Reaction ~ Days + odd + (1 | Subject), sleep)))[-1, ]
  fit <- without_misfit(bayesmlp(Reaction ~ linear(Days + odd) + (1 | Subject), sleep, seed = shifted(1)))
  expect_coefficients(fit, reference[, 1], reference[, 2])
  expect_output(print(summary(fit, details = TRUE)), "Linear coefficients.*Days.*sd\\[Subject\\].*b\\[odd\\]")
})

test_that("it works with missing values, explanations, pruning, retraining, screening and longer runs", {
  data <- transform(trial, dose = replace(dose, 1:30, NA), site = gl(10, 20))
  for (method in some_of(names(quick_methods), 3)) {
    formula <- if (method == "mcmc") y ~ linear(dose + arm) + z + (1 | site) else y ~ linear(dose + arm) + z
    fit <- quick_fit(formula, data, family = "gaussian", method = method)
    expect_identical(fixef(fit)$term, c("dose", "armb", "armc", "is.na(dose)"))
    # The slope is about 5. The rows that lm() drops move it with a standard deviation of 0.2, and a long tail.
    expect_lt(abs(fixef(fit)$estimate[1] - coef(lm(y ~ dose + arm, data))[["dose"]]), 1.25)
    shares <- contributions(fit, data[28:33, ])
    expect_equal(c(rowsum(shares$estimate, shares$row)) + attr(shares, "baseline"), unname(predict(fit, data[28:33, ])))
    own <- shares$estimate[shares$term == "linear(dose)"][5:6]
    expect_equal(diff(own), diff(data$dose[32:33]) * fixef(fit)$estimate[1])
    # In some samples the arm explains more than the dose.
    expect_identical(setdiff(relevance(fit)$term, "linear(arm)")[1], "linear(dose)")
    expect_lt(max(interactions(fit)$estimate), 1e-10)
    expect_length(coef(as_network(fit)), parameter_count(fit$network))
    for (type in c("fit", "effects", "network")) expect_s3_class(ggplot2::ggplot_build(plot(fit, type))$plot, "ggplot")
    changed <- suppressWarnings(classes = "bayesmlp_warning", {
      if (method == "mcmc") continue_sampling(fit, 5) else retrain(prune_weights(fit, 3), drop = 40)
    })
    expect_equal(fixef(changed)$estimate[1], fixef(fit)$estimate[1], tolerance = 0.05)
  }
  screened <- quick_fit(y ~ linear(z) + half + dose, transform(trial, half = gl(2, 100)), screen = 1)
  expect_identical(screened$design$columns, c("dose", "linear(z)"))
})

test_that("formulas are read as a statistician would", {
  data <- trial[c("y", "dose", "arm", "z")]
  columns <- function(formula) quick_fit(formula, data, method = method_map(1, starts = 1))$design$columns
  expect_identical(columns(y ~ linear(dose) + .), c("armb", "armc", "z", "linear(dose)"))
  expect_identical(columns(y ~ . - dose + bayesmlp::linear(dose)), c("armb", "armc", "z", "linear(dose)"))
  expect_identical(columns(y ~ z + linear(.)), c("z", "linear(dose)", "linear(armb)", "linear(armc)"))
  expect_identical(expect_silent(columns(y ~ z + linear(z))), c("z", "linear(z)"))
  expect_error(columns(y ~ linear(dose):z), "whole interaction")
  expect_error(columns(y ~ log(linear(dose))), "around the whole term")
  expect_error(columns(y ~ linear(dose, z)), "one argument")
  expect_error(columns(y ~ linear(y)), "response")
  expect_error(columns(y ~ linear(dose + I(2 * dose))), "cannot be told apart")
  expect_error(fixef(quick_fit(y ~ z, data)), "no linear term")
  linear <- function(x) 2 * x
  expect_identical(quick_fit(y ~ linear(z), data)$network$inputs, 1L)
})

test_that("the prior stays weak for columns that nearly coincide", {
  years <- data.frame(year = 1961:2020, y = (1:60 - 30)^2 / 100 + with_seed(1, rnorm(60)))
  reference <- coef(summary(lm(y ~ year + I(year^2), years)))[-1, ]
  for (method in c("laplace", "map")) {
    fit <- bayesmlp(y ~ linear(year + I(year^2)), years, method = method, seed = shifted(1))
    expect_coefficients(fit, reference[, 1], reference[, 2])
  }
})

test_that("with a curved confounder, 90% intervals are those of least squares that knows the curve", {
  skip_if_not(slow_tests(), "a slow test")
  gaps <- vapply(1:100, function(seed) {
    local_seed(seed)
    z <- runif(200, -2, 2)
    x <- sin(2 * z) + rnorm(200, sd = 0.7)
    data <- data.frame(x, z, y = x / 2 + 2 * sin(2 * z) + z^2 / 2 + rnorm(200))
    table <- fixef(suppressWarnings(bayesmlp(y ~ linear(x) + z, data, seed = shifted(seed))), 0.9)
    known <- lm(y ~ x + sin(2 * z) + I(z^2), data)
    peer <- summary(known)$coefficients["x", ]
    c((table$estimate - peer[[1]]) / peer[[2]], (table$upper - table$lower) / diff(c(confint(known, "x", 0.9))))
  }, numeric(2))
  # The prior shrinks the curve, which leaves a bias of about 0.4 standard errors. At 0.5, 86% of intervals would cover.
  expect_lt(sqrt(mean(gaps[1, ]^2)), 0.5)
  expect_equal(mean(gaps[2, ]), 1, tolerance = 0.1)
})
