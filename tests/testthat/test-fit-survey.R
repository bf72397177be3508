rows <- transform(mixed_data(300), w = exp(number / 2))

test_that("a linear model has the weighted estimates and their HC3 sandwich, whatever the weights' scale", {
  for (family in c("gaussian", "poisson")) {
    formula <- if (family == "gaussian") number ~ x + kind else count ~ x + kind
    peer <- glm(formula, if (family == "gaussian") gaussian else quasipoisson, rows, weights = w)
    scores <- model.matrix(peer) * rows$w * residuals(peer, "response") / (1 - hatvalues(peer))
    bread <- summary(peer)$cov.unscaled
    errors <- sqrt(diag(bread %*% crossprod(scores) %*% bread))
    for (method in list(method_mcmc(), method_laplace(modes = 1), method_map(0, starts = 1))) {
      prior <- if (method$name != "map") prior_normal(scales = c(input = 100, output_bias = 100), fixed = TRUE)
      fit <- quick_fit(
        formula, rows, hidden = 0, family = family, prior = prior, method = method, weights = survey_weights(1000 * w)
      )
      expect_lt(max(abs(coef(fit) - coef(peer)) / errors), 0.15)
      expect_lt(max(abs(log(sqrt(diag(vcov(fit))) / errors))), if (method$name == "mcmc") 0.12 else 0.01)
      if (method$name != "map") {
        link <- predict(fit, data.frame(x = 0, kind = "a"), "link", se.fit = TRUE)
        expect_equal(unname(link$se.fit), sqrt(vcov(fit)[1, 1]), tolerance = 0.01)
      }
    }
  }
})

test_that("a network's likelihood loses the weights that the predictors explain, and is divided by the design effect", {
  local_seed(1)
  data <- transform(sine_data(400), unrelated = sample(c(1, 9), 400, TRUE))
  effective <- function(w) with(quick_fit(y ~ x, cbind(data, w), weights = survey_weights(w))$rows, weights * power)
  expect_equal(effective(exp(data$x)), rep(1, 400), tolerance = 0.1)
  expect_equal(sum(effective(data$unrelated)), sum(data$unrelated)^2 / sum(data$unrelated^2), tolerance = 0.15)
})

test_that("weights that depend on the response undo the sampling, with groups and missing values", {
  local_seed(1)
  population <- transform(sine_data(4000), g = gl(20, 200), y = x + rnorm(4000), z = replace(z, 1:4000 %% 9 == 0, NA))
  population$w <- 1 / (0.03 + 0.2 * (population$y > population$x))
  sampled <- population[runif(4000) < 1 / population$w, ]
  bias <- function(...) mean(fitted(quick_fit(y ~ x + z + (1 | g), sampled, family = "gaussian", ...)) - sampled$x)
  expect_gt(bias(), 0.5)
  # The weighted mean has the same sampling error.
  expect_lt(abs(bias(weights = survey_weights(w)) - weighted.mean(sampled$y - sampled$x, sampled$w)), 0.15)
})

test_that("the mark survives a column and a subset, and what needs a posterior refuses", {
  rows$marked <- survey_weights(rows$w)
  fit <- quick_fit(yes ~ x, rows, hidden = 0, weights = marked, subset = z > 0.2, method = "laplace")
  kept <- rows[rows$z > 0.2, ]
  expect_same_fit(fit, quick_fit(yes ~ x, kept, hidden = 0, weights = survey_weights(w), method = "laplace"))
  expect_output(print(fit), "with sampling weights")
  for (refused in list(evidence, retrain, function(fit) prune_weights(fit, 1), counted_log_lik)) {
    expect_error(refused(fit), "survey_weights")
  }
  expect_error(continue_sampling(quick_fit(yes ~ x, rows, hidden = 0, weights = marked)), "survey_weights")
  expect_error(survey_weights("a"), "numeric")
  expect_error(bayesmlp(yes ~ x, rows, weights = survey_weights(-w)), "negative")
  skip_if_not_installed("loo")
  expect_true(is.finite(kfold.bayesmlp(fit, K = 2)$estimates[1]))
})

test_that("with clusters, a linear model has the jackknife's covariance", {
  fit <- quick_fit(
    number ~ x + kind, rows, hidden = 0, method = method_map(0), weights = survey_weights(w, cluster = site)
  )
  coefficients <- function(kept) coef(lm(number ~ x + kind, rows[kept, ], weights = w))
  shifts <- sapply(unique(rows$site), function(site) coefficients(rows$site != site) - coefficients(TRUE))
  expect_equal(vcov(fit), tcrossprod(shifts) * 7 / 8 * (qt(0.975, 7) / qnorm(0.975))^2, tolerance = 0.01)
})

test_that("with clusters, a network's effects are about as sure as the jackknife of least squares says", {
  local_seed(1)
  id <- rep(1:80, each = 12)
  sampled <- data.frame(id, between = rnorm(80)[id], within = rnorm(960))
  sampled$y <- with(sampled, between + within + rnorm(80)[id] + rnorm(960))
  errors <- function(...) tidy(quick_fit(y ~ between + within, sampled, weights = survey_weights(cluster = id), ...))
  linear <- errors(hidden = 0, method = "map")$std.error[-1]
  # Independent rows would give a ratio of 0.4 for the first. One design effect for both would give 0.7 and 1.9.
  # Monte Carlo error widens the intervals, so the chains are long.
  for (method in some_of(list(method_mcmc(4, 100, 1000), "laplace"), 2)) {
    ratios <- errors(method = method, family = "gaussian")$std.error / linear
    expect_gt(ratios[1], 0.7)
    expect_lt(ratios[2], 1.6)
  }
})

test_that("clusters that cannot be trusted, and survey designs, are refused", {
  expect_error(bayesmlp(yes ~ x, rows, weights = survey_weights(w, cluster = gappy)), "cluster.*missing")
  expect_error(bayesmlp(yes ~ x, rows, weights = survey_weights(w, site), subset = site == "A"), "only one")
  rows$marked <- survey_weights(rows$w, rows$site)
  expect_error(bayesmlp(yes ~ x, rows, weights = marked), "within the call")
  expect_error(bayesmlp(yes ~ x, structure(list(variables = rows), class = "survey.design")), "survey_weights")
})
