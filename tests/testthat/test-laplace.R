data <- sine_data()

log_normal_density <- function(residuals, covariance) {
  -c(determinant(2 * pi * covariance)$modulus + residuals %*% solve(covariance, residuals)) / 2
}

test_that("with no hidden layer it is the closed form, from either side and with any Hessian", {
  local_seed(1)
  for (shape in list(c(300, 30), c(20, 60))) {
    x <- matrix(rnorm(prod(shape)), shape[1])
    y <- x[, 1] + rnorm(shape[1])
    new <- cbind(1, matrix(rnorm(3 * shape[2]), 3))
    exact <- linear_posterior(x, y, 2, 0.7)
    mean <- c(new %*% exact$mean)
    sd <- sqrt(diag(new %*% exact$covariance %*% t(new)) + 0.7^2)
    for (hessian in hessian_types) {
      fit <- bayesmlp(
        x, y, hidden = 0, family = family_gaussian(0.7), prior = prior_isotropic(2),
        method = method_laplace(hessian, modes = 1), standardize = FALSE
      )
      expect_equal(unname(coef(fit)), exact$mean, tolerance = 1e-6)
      expect_equal(unname(vcov(fit)), exact$covariance, tolerance = 1e-6)
      bounds <- predict_far(fit, new[, -1], interval = "prediction", level = 0.8)
      expect_equal(unname(bounds[, "upr"]), qnorm(0.9, mean, sd), tolerance = 1e-6)
      expect_equal(unname(log_predictive(fit, new[, -1], 1:3)), dnorm(1:3, mean, sd, TRUE), tolerance = 1e-6)
      marginal <- tcrossprod(cbind(1, x)) / 2 + diag(0.7^2, shape[1])
      expect_equal(evidence(fit), log_normal_density(y, marginal))
      # A thousand draws estimate a variance to within 4.5%.
      draws <- predict(fit, x[1:2, ], summary = FALSE)
      expected <- cbind(1, x[1:2, ]) %*% exact$covariance %*% t(cbind(1, x[1:2, ]))
      expect_lt(max(abs(cov(draws) - expected)) / max(expected), 0.2)
    }
  }
})

test_that("re-estimation maximises the evidence times the hyperpriors, in the data's units", {
  fit <- bayesmlp(cbind(mpg, qsec) ~ wt + hp, mtcars, hidden = 0, prior = prior_isotropic(), method = "laplace")
  kernel <- tcrossprod(cbind(1, scale(mtcars[c("wt", "hp")])))
  y <- scale(mtcars[c("mpg", "qsec")])
  log_evidence <- function(log_precisions) {
    variances <- exp(-log_precisions)
    sum(sapply(1:2, function(k) log_normal_density(y[, k], variances[3] * kernel + diag(variances[k], 32))))
  }
  shapes <- c(32 / 100, 32 / 100, 0.5)
  rates <- c(noise_rate, noise_rate, 0.5 / 4)
  best <- optim(
    c(0, 0, 0), function(p) -log_evidence(p) - sum(shapes * p - rates * exp(p)),
    method = "BFGS", control = list(reltol = 1e-14)
  )$par
  expect_equal(c(fit$family_parameters[, 1], fit$precisions[1]), exp(best), tolerance = 1e-4)
  expect_equal(evidence(fit), log_evidence(best) - 32 * log(sd(mtcars$mpg) * sd(mtcars$qsec)), tolerance = 1e-5)
})

test_that("a fit ends at a mode of the reported prior, and predicts through the linearised network", {
  fit <- bayesmlp(y ~ x + z, data, hidden = c(4, 3), method = method_laplace(modes = 1), seed = shifted(1))
  net <- as_network(fit)
  x <- scale(data[1:2])
  y <- c(scale(data$y))
  precisions <- stored_mode(fit, 1)$weight_precisions
  gradient <- mlp_gradient(net, x, y) * fit$family_parameters[1] + precisions * coef(net)
  # The distance from the mode in posterior SDs. It is under 0.005, and leaving the prior out puts it at 0.1 to 1.
  distance <- function(gradient) sqrt(drop(gradient %*% vcov(fit) %*% gradient))
  expect_lt(distance(gradient), 0.02)
  expect_gt(distance(gradient - precisions * coef(net)), 0.02)
  jacobian <- mlp_jacobian(net, x)
  expect_equal(vcov(fit), solve(crossprod(jacobian) * fit$family_parameters[1] + diag(precisions)))
  expected <- sqrt(rowSums(jacobian %*% vcov(fit) * jacobian)) * sd(data$y)
  expect_equal(unname(predict(fit, se.fit = TRUE)$se.fit), expected)
  expect_equal(evidence(fit, symmetry = TRUE) - evidence(fit), log(24 * 16 * 6 * 8))
})

test_that("several outputs have a joint density, and a covariance need not be stored", {
  fit <- quick_fit(cbind(y, w = y + z) ~ x, data, method = method_laplace(modes = 1))
  jacobian <- mlp_jacobian(as_network(fit), scale(data["x"]))[3, , ]
  scales <- diag(fit$scaling$link$scale)
  covariance <- scales %*% t(jacobian) %*% vcov(fit) %*% jacobian %*% scales + diag(sigma(fit)^2)
  expect_equal(log_predictive(fit)[[3]], log_normal_density(residuals(fit)[3, ], covariance))
  light <- fit
  light$covariances <- NULL
  expect_equal(log_predictive(light), log_predictive(fit))
})

test_that("the moderated sigmoid is close to quadrature", {
  fit <- quick_fit(y > 0 ~ x, data[1:30, ], prior = prior_isotropic(0.1), method = method_laplace(modes = 1))
  grid <- data.frame(x = seq(-4, 4, by = 0.5))
  predict <- predict_far
  link <- predict(fit, grid, type = "link", se.fit = TRUE)
  expected <- mapply(function(mean, sd) {
    integrate(function(z) plogis(mean + sd * z) * dnorm(z), -Inf, Inf)$value
  }, link$fit, link$se.fit)
  expect_lt(max(abs(predict(fit, grid) - expected)), 0.02)
  expect_gt(max(abs(plogis(link$fit) - expected)), 0.05)
  expect_equal(
    predict(fit, grid, interval = "confidence")[, "upr"], plogis(link$fit + qnorm(0.975) * link$se.fit)
  )
})

test_that("several classes are integrated over the outputs' full covariance", {
  local_seed(1)
  rows <- seq(1, 150, by = 5)
  fit <- quick_fit(Species ~ ., iris[rows, ], method = method_laplace(modes = 1))
  x <- standardise(as.matrix(iris[71, 1:4]), fit$scaling$x)
  net <- as_network(fit)
  jacobian <- mlp_jacobian(net, x)[1, , ]
  logits <- c(plain_link(net, x)) + t(chol(t(jacobian) %*% vcov(fit) %*% jacobian)) %*% matrix(rnorm(6e5), 3)
  expected <- rowMeans(sweep(exp(logits), 2, colSums(exp(logits)), "/"))
  expect_lt(max(abs(predict(fit, iris[71, ]) - expected)), 0.01)
})

test_that("modes are mixed with equal weights, and joint draws agree across calls", {
  fit <- quick_fit(y ~ x, data, method = method_laplace(modes = 3))
  each <- sapply(1:3, function(m) mlp_forward(as_network(fit, m), scale(data$x)))
  expect_equal(unname(predict(fit)), rowMeans(each) * sd(data$y) + mean(data$y))
  draws <- predict(fit, data[1:4, ], summary = FALSE)
  expect_equal(predict(fit, data[3, ], summary = FALSE)[, 1], draws[, 3])
  expect_equal(apply(draws, 2, sd), predict(fit, data[1:4, ], se.fit = TRUE)$se.fit, tolerance = 0.1)
  simulated <- unlist(simulate(fit, 4000, shifted(1), data[1, ]))
  expect_equal(sd(simulated), sqrt(var(draws[, 1]) + sigma(fit)^2), tolerance = 0.05)
  expect_output(print(summary(fit, details = TRUE)), "Effective number.*Log evidence.*over the modes")
})

test_that("ARD switches off noise inputs", {
  local_seed(1)
  noisy <- cbind(sine_data(200), noise = matrix(rnorm(1600), 200))
  useless <- setdiff(names(noisy), c("x", "y"))
  fits <- lapply(c(ard = TRUE, plain = FALSE), function(ard) {
    without_misfit(bayesmlp(y ~ ., noisy, prior = prior_normal(ard), method = "laplace", seed = shifted(1)))
  })
  shuffled <- noisy
  shuffled[useless] <- noisy[200:1, useless]
  dependence <- sapply(fits, function(fit) sd(predict(fit, shuffled) - fitted(fit)))
  expect_lt(dependence[["ard"]], dependence[["plain"]] * 0.75)

  fresh <- cbind(sine_data(1000, seed = 2), noise = matrix(rnorm(8000), 1000))
  scores <- sapply(fits, function(fit) mean(log_predictive(fit, fresh)))
  without_them <- mean(log_predictive(update(fits$ard, y ~ x, prior = NULL), fresh))
  # It wins back most of what they cost.
  expect_lt(without_them - scores[["ard"]], (without_them - scores[["plain"]]) / 2)
})

test_that("an indefinite exact Hessian is reported and mended", {
  fit <- quick_fit(y ~ x, data, method = method_laplace("exact", modes = 1))
  moved <- list(list(
    weights = fit$parameters[, 1] / 3, family_parameters = fit$family_parameters, status = "converged", iterations = 0L
  ))
  expect_warning(
    saddle <- moved_fit(fit, list(model = specification(fit)), moved, run_options(1, FALSE), proc.time()),
    "not positive definite.*set to zero"
  )
  expect_gt(min(eigen(vcov(saddle))$values), 0)
  expect_output(print(saddle), "not positive")
})

test_that("other methods name the ones that have an evidence or a covariance", {
  expect_error(evidence(quick_fit(y ~ x, data, method = "map")), "laplace")
  expect_error(vcov(quick_fit(y ~ x, data)), "laplace")
  expect_error(bayesmlp(y ~ x, data, hidden = 9000, method = method_laplace("exact")), "memory limit")
})

test_that("classes that a network can separate do not inflate its output weights", {
  local_seed(1)
  overlapping <- function(rows) {
    y <- gl(3, 1, rows)
    data.frame(matrix(rnorm(20 * rows), rows) + 0.8 * outer(as.integer(y), rep_len(1:3, 20), "=="), y)
  }
  train <- overlapping(150)
  test <- overlapping(1000)
  score <- function(fit) mean(log_predictive(fit, test))
  fit <- expect_silent(bayesmlp(y ~ ., train, method = "laplace", seed = shifted(1)))
  # The true boundaries are linear, and a network loses up to a fifth of what the linear model gains over chance.
  # Inflated weights make its probabilities nearly equal, which loses most of it.
  expect_gt((score(fit) + log(3)) / (score(update(fit, hidden = 0)) + log(3)), 0.55)
})

test_that("a family's own parameters allow for the weights that were fitted", {
  local_seed(1)
  x <- matrix(rnorm(60 * 20), 60)
  y <- c(x %*% rep(1, 20)) + rnorm(60)
  # Student noise with so many degrees of freedom is normal, whose rule is checked above.
  noise <- function(family) sigma(bayesmlp(x, y, hidden = 0, family = family, method = "laplace", seed = shifted(1)))
  expect_equal(noise(family_student(1e4)), noise("gaussian"), tolerance = 0.01)
  expect_equal(noise("gaussian"), sigma(lm(y ~ x)), tolerance = 0.03)
})
