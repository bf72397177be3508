# What the default adds to the textbook method: averaging, the scales' uncertainty, groups and wide factors.

one_mode <- method_laplace(modes = 1, textbook = FALSE)

# The mean of f(mean + sd z) over a standard normal z, for each row.
normal_mean <- function(f, mean, sd) {
  z <- seq(-8, 8, by = 0.01)
  c(f(mean + outer(sd, z)) %*% prop.table(dnorm(z)))
}

test_that("the averaged errors are the integrals, and their derivatives are the numerical ones", {
  local_seed(1)
  x <- matrix(rnorm(40), 20)
  classes <- diag(3)[sample(3, 20, TRUE), ]
  counts <- cbind(rpois(20, 2) + 0)
  cases <- list(
    binomial = list(classes[, 1, drop = FALSE], 6, function(link) log1p(exp(link)) - classes[, 1] * link),
    poisson = list(counts, 0.7, function(link) exp(link) - c(counts) * (1 + link - log(pmax(c(counts), 1)))),
    categorical = list(classes, 3)
  )
  for (family in names(cases)) {
    targets <- cases[[family]][[1]]
    sds <- matrix(runif(length(targets), 0, cases[[family]][[2]]), 20)
    network <- list(inputs = 2L, hidden = 2L, outputs = ncol(targets), activation = "tanh", skip = FALSE)
    plain <- list(network = c(network, family = family), x = x, targets = targets)
    averaged <- function(sds) {
      list(network = c(network, family = paste("averaged", family)), x = x, targets = cbind(targets, sds))
    }
    weights <- rnorm(6 + 3 * ncol(targets))
    at <- function(weights) core_gradient(averaged(sds), weights, FALSE)
    expect_equal(core_gradient(averaged(0 * sds), weights, FALSE), core_gradient(plain, weights, FALSE))
    steps <- diag(1e-5, length(weights))
    differences <- function(part) apply(steps, 2, function(h) at(weights + h)[[part]] - at(weights - h)[[part]]) / 2e-5
    expect_equal(at(weights)$gradient, differences("error"), tolerance = 1e-6)
    expect_equal(core_hessian(averaged(sds), weights, "exact"), differences("gradient"), tolerance = 1e-6)
    if (family == "categorical") next
    link <- c(core_values(plain, cbind(weights), 1L, 1L))
    # The logistic's average is a quadrature, which at such wide SDs is itself about 1% off.
    expect_equal(at(weights)$error, sum(normal_mean(cases[[family]][[3]], link, c(sds))), tolerance = 0.02)
  }
})

test_that("on separable classes it is near the exact posterior, where the textbook method is far", {
  x <- cbind(c(-10:-1, 1:10) / 5)
  new <- cbind(c(0.3, 0.6, 1))
  fit_by <- function(method) {
    quick_fit(x, x[, 1] > 0, hidden = 0, prior = prior_isotropic(0.01), standardize = FALSE, method = method)
  }
  grid <- as.matrix(expand.grid(seq(-20, 20, by = 0.2), seq(-2, 60, by = 0.2)))
  logs <- rowSums(plogis(grid %*% t(cbind(1, x) * sign(c(x))), log.p = TRUE)) +
    rowSums(dnorm(grid, sd = 10, log = TRUE))
  exact <- c(prop.table(exp(logs)) %*% plogis(grid %*% t(cbind(1, new))))
  fit <- fit_by(one_mode)
  textbook <- fit_by(method_laplace(modes = 1))
  errors <- vapply(list(fit, textbook), function(fit) max(abs(predict(fit, new) - exact)), 1)
  expect_gt(errors[2], 0.05)
  expect_lt(errors[1], errors[2] / 3)
  # The variational evidence is a lower bound.
  shortfall <- log(sum(exp(logs)) * 0.04) - evidence(fit)
  expect_true(shortfall > 0 && shortfall < 0.3)
  link <- predict(fit, new, type = "link", se.fit = TRUE)
  expect_equal(1 - unname(predict(fit, new)), normal_mean(plogis, -link$fit, link$se.fit), tolerance = 0.02)
})

test_that("several separable classes are as sure as by MCMC", {
  train <- c(TRUE, FALSE)
  score <- function(method) {
    mean(log_predictive(bayesmlp(Species ~ ., iris[train, ], method = method, seed = shifted(1)), iris))
  }
  expect_gt(expect_silent(score("laplace")), score("mcmc") - 0.03)
})

test_that("a network's re-estimation stops before it fits the noise", {
  local_seed(1)
  noisy <- function(rows) {
    x <- matrix(rnorm(8 * rows), rows)
    data.frame(x, y = runif(rows) < plogis(x[, 1] + x[, 2]))
  }
  train <- noisy(300)
  fit <- bayesmlp(y ~ ., train, method = "laplace", seed = shifted(1))
  test <- noisy(3000)
  expect_gt(mean(log_predictive(fit, test)), mean(log_predictive(update(fit, hidden = 0), test)) - 0.02)
})

test_that("integrating over the noise gives a linear model the intervals of lm()", {
  few <- mtcars[1:9, ]
  vague <- prior_normal(scales = c(skip = 100, input = 100, output_bias = 100), fixed = TRUE)
  fit <- bayesmlp(mpg ~ wt + hp, few, hidden = 0, prior = vague, method = "laplace", seed = shifted(1))
  # The noise's prior is worth a fifth of a row, with next to no residual.
  model <- lm(mpg ~ wt + hp, few)
  widening <- sqrt(6 / 6.2) * qt(0.95, 6.2) / qt(0.95, 6)
  width <- function(bounds) unname(bounds[, ncol(bounds)] - bounds[, ncol(bounds) - 1])
  expect_equal(width(confint(fit, level = 0.9)), widening * width(confint(model, level = 0.9)), tolerance = 0.01)
  expect_equal(
    width(predict(fit, mtcars[10:14, ], interval = "prediction", level = 0.9)),
    widening * width(predict(model, mtcars[10:14, ], interval = "prediction", level = 0.9)), tolerance = 0.02
  )
  draws <- predict(fit, few[1, ], summary = FALSE)
  bounds <- predict(fit, few[1, ], interval = "confidence", level = 0.9)
  # Normal draws would put 94% inside, which is four standard errors more.
  expect_lt(abs(mean(draws > bounds[, "lwr"] & draws < bounds[, "upr"]) - 0.9), 3.7 * sqrt(0.09 / 1000))
})

test_that("a scale's uncertainty adds the variance of the mean along it", {
  local_seed(1)
  x <- matrix(rnorm(120), 20)
  y <- c(x %*% rnorm(6, sd = 0.4)) + rnorm(20)
  fit_by <- function(method) {
    quick_fit(
      x, y, hidden = 0, family = family_gaussian(1), prior = prior_isotropic(), standardize = FALSE, method = method
    )
  }
  fit <- fit_by(one_mode)
  alpha <- fit$precisions[1]
  mean_at <- function(log_change) linear_posterior(x, y, alpha * exp(log_change), 1)$mean
  slope <- (mean_at(1e-5) - mean_at(-1e-5)) / 2e-5
  fitted <- cbind(1, x) %*% mean_at(0)
  information <- c(t(fitted) %*% solve(tcrossprod(cbind(1, x)) / alpha + diag(20), fitted)) / 2
  expect_equal(
    unname(vcov(fit) - vcov(fit_by(method_laplace(modes = 1)))), tcrossprod(slope) / (information + 0.5),
    tolerance = 1e-4
  )
})

test_that("90% intervals from 15 rows cover at least 80%", {
  covered <- sapply(1:60, function(seed) {
    local_seed(seed)
    x <- matrix(rnorm(345), 115)
    y <- sin(2 * x[, 1]) + x[, 2] + rnorm(115, sd = 0.5)
    fit <- quick_fit(x[1:15, ], y[1:15], hidden = NULL, method = method_laplace(), seed = seed)
    bounds <- predict_far(fit, x[-(1:15), ], interval = "prediction", level = 0.9)
    mean(y[-(1:15)] > bounds[, "lwr"] & y[-(1:15)] < bounds[, "upr"])
  })
  expect_gt(mean(covered), 0.8)
})

test_that("eliminating a wide factor's levels gives the dense covariance", {
  local_seed(1)
  data <- transform(mixed_data(150), level = factor(sample(20, 150, TRUE)))
  for (case in list(list(number ~ x + level + linear(z), 3), list(grade ~ level + x, c(3, 2)), list(yes ~ level, 0))) {
    family <- if (identical(case[[2]], c(3, 2))) "categorical"
    fit <- quick_fit(case[[1]], data, hidden = case[[2]], family = family, method = method_laplace(modes = 1))
    parts <- fit$covariances[[1]]
    expect_equal(length(parts$levels$indices), 19 * max(case[[2]][1], 1))
    problem <- core_problem(fit)
    problem$family_parameters$start <- fit$family_parameters[, 1]
    curvature <- core_hessian(problem, fit$parameters[, 1], "outer_product")
    precisions <- stored_mode(fit, 1)$weight_precisions
    dense <- solve(curvature + diag(precisions))
    expect_equal(core_covariance_matrix(parts, nrow(dense)), dense)
    penalty <- sum(precisions * fit$parameters^2) + determinant(curvature + diag(precisions))$modulus[1]
    expect_equal(evidence(fit), log_likelihood(fit, 1) - (penalty - sum(log(precisions))) / 2)
    # The second row lies between two levels, as an imputed one may.
    x <- problem$x[1:2, ]
    x[2, ] <- colMeans(problem$x[1:2, ])
    jacobian <- core_jacobian(input_problem(fit)(x), fit$parameters[, 1])[, , 1]
    found <- core_output_covariances(input_problem(fit)(x), fit$parameters, list(parts), 1L)[, 1, 1, 1]
    expect_equal(found, rowSums(jacobian %*% dense * jacobian))
    draws <- core_covariance_draws(parts, nrow(dense), 4000, 1, 1)
    expect_equal(apply(jacobian %*% draws, 1, var), found, tolerance = 0.1)
  }
})

test_that("groups give lme4's effects, intervals and variation", {
  skip_if_not_installed("lme4")
  cases <- list(
    list(Reaction ~ linear(Days) + (Days | Subject), Reaction ~ Days + (Days | Subject), lme4::sleepstudy),
    list(Reaction ~ linear(Days) + (Days || Subject), Reaction ~ Days + (Days || Subject), lme4::sleepstudy),
    list(diameter ~ (1 | plate) + (1 | sample), diameter ~ (1 | plate) + (1 | sample), lme4::Penicillin)
  )
  for (case in cases) {
    fit <- bayesmlp(case[[1]], case[[3]], method = "laplace", seed = shifted(1)) |>
      suppressWarnings(classes = "bayesmlp_misfit")
    model <- lme4::lmer(case[[2]], case[[3]])
    expect_lt(sd(fitted(fit) - fitted(model)), 0.05 * sigma(model))
    expect_equal(sigma(fit), sigma(model), tolerance = 0.02)
    expect_gt(cor(ranef(fit)[[1]]$estimate, unlist(lme4::ranef(model)[[1]])), 0.99)
    ours <- as.data.frame(VarCorr(fit))
    theirs <- as.data.frame(lme4::VarCorr(model))$sdcor
    expect_true(all(head(ours$lower < theirs & theirs < ours$upper, -1)))
    expect_equal(ours$sdcor[is.na(ours$var2)], theirs[is.na(ours$var2)], tolerance = 0.2)
    if (length(lme4::fixef(model)) == 1) next
    wald <- confint(model, "Days", method = "Wald")[1, ]
    expect_equal(unlist(fixef(fit)[3:4]), wald, tolerance = 0.03, ignore_attr = TRUE)
  }
  herds <- lme4::cbpp
  fit <- bayesmlp(cbind(incidence, size - incidence) ~ linear(period) + (1 | herd), herds, family = "binomial",
                  method = "laplace", seed = shifted(1))
  model <- lme4::glmer(cbind(incidence, size - incidence) ~ period + (1 | herd), herds, binomial, nAGQ = 9)
  expect_equal(fixef(fit)$estimate, unname(lme4::fixef(model)[-1]), tolerance = 0.02)
  expect_equal(attr(VarCorr(fit)$herd, "stddev"), attr(lme4::VarCorr(model)$herd, "stddev"), tolerance = 0.12)
})

test_that("with many groups, strongly correlated effects are lme4's, and a new group has their variance", {
  skip_if_not_installed("lme4")
  local_seed(1)
  data <- data.frame(g = rep(1:300, each = 6), x = rnorm(1800), z = rnorm(1800))
  effects <- matrix(rnorm(900), 300) %*% chol(matrix(c(1, 0.7, -0.4, 0.7, 1, 0, -0.4, 0, 1), 3))
  data$y <- rowSums(effects[data$g, ] * cbind(1, data$x, data$z)) + rnorm(1800)
  fit <- bayesmlp(y ~ linear(x) + linear(z) + (x + z | g), data, method = method_laplace(modes = 2), seed = shifted(1))
  model <- lme4::lmer(y ~ x + z + (x + z | g), data)
  expect_equal(c(VarCorr(fit)$g), c(lme4::VarCorr(model)$g), tolerance = 0.06)
  # A mean is that of 1000 draws, so it has a thirtieth of their SD as its own error.
  errors <- predict(fit, se.fit = TRUE)$se.fit / sqrt(1000)
  expect_lt(sd((fitted(fit) - fitted(model)) / errors), 2)
  spread <- predict(fit, data.frame(g = 0, x = 1, z = 0), se.fit = TRUE)$se.fit
  expect_equal(unname(spread^2), sum(lme4::VarCorr(model)$g[1:2, 1:2]), tolerance = 0.12)
})

test_that("groups cross with a network, missing values, every family and what follows a fit", {
  data <- mixed_data()
  data$lacking <- ifelse(data$site == "A", NA, match(data$site, LETTERS))
  for (family in union(some_of(setdiff(names(family_responses), "flexible"), 5), "flexible")) {
    formula <- reformulate(c("gappy", "lacking", "(z | site)"), family_responses[[family]])
    fit <- quick_fit(formula, data, family = family, hidden = 3, method = "laplace")
    reference <- quick_fit(formula, data, family = family, hidden = 3)
    expect_lt(abs(mean(log_predictive(fit) - log_predictive(reference))), 0.15, label = family)
    expect_true(all(summary(fit)$groups$upper > summary(fit)$groups$lower))
    shares <- contributions(fit, data[1:2, ], type = "link")
    totals <- tapply(shares$estimate, shares[intersect(c("row", "output"), names(shares))], sum)
    expect_equal(
      c(totals) + rep(attr(shares, "baseline"), each = 2), c(predict(fit, data[1:2, ], type = "link")),
      ignore_attr = TRUE, tolerance = 0.05
    )
  }
  expect_error(contributions(fit), "cannot share out")
  expect_error(prune_weights(fit, 1), "variation of groups")
  expect_error(retrain(fit, drop = 1), "variation of groups")
  light <- replace(fit, "covariances", list(NULL))
  expect_equal(predict(light, data[1:3, ], summary = FALSE), predict(fit, data[1:3, ], summary = FALSE))
})

test_that("the flexible family learns a logarithm in every mode", {
  local_seed(1)
  priced <- function(rows) {
    x <- matrix(rnorm(3 * rows), rows)
    mean <- 8 + x[, 1] + sin(x[, 2]) / 3
    data.frame(x, y = exp(rnorm(rows, mean, 0.1)), mean)
  }
  fit <- bayesmlp(y ~ . - mean, priced(400), family = "flexible", method = "laplace", seed = shifted(1))
  test <- priced(500)
  scores <- suppressWarnings(log_predictive(fit, test), classes = "bayesmlp_warning")
  # The transformation is straight beyond the training values, so one row out there can decide a plain mean.
  seen <- test$y <= max(fit$rows$observed$targets)
  expect_gt(mean((scores - dlnorm(test$y, test$mean, 0.1, log = TRUE))[seen]), -0.2)
  expect_lt(diff(range(fit$modes$log_evidence)), 50)
  # With so short a reach, its factor of the prior gives the bends nearly all their precision.
  fit$response$bend_reach <- 0.002
  bends <- log(named_parameters(fit, fit$default_network)$bend[, 1])
  energy <- function(shift) ((bends + shift) / c(0.002, rep(0.012, length(bends) - 1)))^4
  curvature <- (energy(1e-4) - 2 * energy(0) + energy(-1e-4)) / 1e-8
  expect_equal(diag(solve(tcrossprod(parameter_errors(fit)$bend))), curvature, tolerance = 0.01)
})
