# R's own generics on a fit, beside lm() and glm().

data <- transform(sine_data(), g = factor(c("a", "b")), w = rep(1:4, 20), base = 1:80 / 80)
data$x[3] <- NA

test_that("model.frame() and model.matrix() give the training rows, whatever the workspace holds", {
  formula <- log(y + 3) ~ poly(z, 2) + x * g + offset(base)
  peer <- lm(formula, data, weights = w, offset = 2 * base, subset = z > -1)
  fit <- quick_fit(formula, data, weights = w, offset = 2 * base, subset = z > -1, na.action = na.omit)
  data <- x <- NULL
  expected <- model.frame(peer)
  expect_equal(model.frame(fit)[names(expected)], expected, ignore_attr = TRUE)
  expect_identical(row.names(model.frame(fit)), row.names(expected))
  expect_equal(model.matrix(fit), model.matrix(peer), ignore_attr = "contrasts")
  expect_identical(attr(terms(fit), "factors"), attr(terms(peer), "factors"))
  expect_error(model.matrix(fit, data = cars), "training rows")
})

test_that("weights() and family() are glm()'s", {
  fit <- quick_fit(y > 0 ~ x, data, weights = w, na.action = na.exclude)
  peer <- glm(y > 0 ~ x, binomial, data, weights = w, na.action = na.exclude)
  expect_equal(weights(fit), weights(peer))
  expect_identical(family(fit)[c("family", "link")], family(peer)[c("family", "link")])
  expect_equal(family(fit)$linkinv(1), plogis(1))
  expect_same_fit(quick_fit(y > 0 ~ x, data, weights = w, family = family(fit), na.action = na.omit), fit)
})

test_that("update() changes x or y of an x/y fit", {
  x <- data["z"]
  fit <- bayesmlp(x, data$y, hidden = 0, method = "laplace", seed = shifted(1))
  expect_same_fit(update(fit, y = data$base), bayesmlp(x, data$base, hidden = 0, method = "laplace", seed = shifted(1)))
  expect_identical(update(fit, x = data["base"])$design$columns, "base")
})

test_that("confint() comes from the posterior where the weights are identified", {
  complete <- sine_data()
  exact <- linear_posterior(complete$x, complete$y, 1, 0.7)
  deviations <- sqrt(diag(exact$covariance))
  for (method in list("laplace", method_mcmc(draws = 1000))) {
    fit <- quick_fit(
      y ~ x, complete, hidden = 0, prior = prior_isotropic(1), family = family_gaussian(0.7), standardize = FALSE,
      method = method
    )
    expect_lt(max(abs((confint(fit, level = 0.8) - exact$mean) / deviations - rep(qnorm(c(0.1, 0.9)), each = 2))), 0.15)
  }
  expect_identical(confint(fit, "x"), confint(fit)[2, , drop = FALSE])
  expect_error(confint(quick_fit(y ~ x, complete)), "relevance")
})

test_that("augment() pads under na.exclude, and keeps row names", {
  rows <- augment(quick_fit(y ~ x, data, na.action = na.exclude), data)
  expect_identical(which(is.na(rows$.fitted)), 3L)
  expect_equal(rows$z, data$z)
  expect_identical(augment(quick_fit(mpg ~ wt, mtcars))$.rownames, row.names(mtcars))
  expect_identical(augment(quick_fit(y ~ x, data, na.action = na.omit))$.rownames, as.character(c(1:2, 4:80)))
  expect_false(".rownames" %in% names(augment(quick_fit(y ~ z, data))))
})

test_that("a user's own na.action also sees rows that have no missing values", {
  data <- within(sine_data(), x[3] <- Inf)
  finite <- function(frame) frame[is.finite(frame$x), ]
  expect_same_fit(quick_fit(y ~ x, data, na.action = finite), quick_fit(y ~ x, data[-3, ]))
})
