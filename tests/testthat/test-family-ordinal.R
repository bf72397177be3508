skip_if_not_installed("MASS")

ratings <- function(rows, seed = 1, shape = function(x) 1.5 * x) {
  local_seed(seed)
  data <- data.frame(x = runif(rows, -2, 2), z = rnorm(rows))
  latent <- shape(data$x) + data$z / 2 + rlogis(rows)
  data$y <- cut(latent, c(-Inf, -2, -1.5, 0.5, 3, Inf), c("none", "low", "mid", "high", "top"))
  data
}
fit_ordinal <- function(...) quick_fit(..., family = "ordinal")

test_that("without a hidden layer, every method agrees with polr()", {
  data <- ratings(1500)
  formula <- y ~ x + offset(z / 2)
  peer <- MASS::polr(formula, data, Hess = TRUE)
  rows <- data[1:20, ]
  probabilities <- function(theta) {
    c(t(diff(plogis(outer(c(-Inf, theta[-1], Inf), theta[1] * rows$x + rows$z / 2, "-")))))
  }
  slopes <- numerical_derivative(probabilities, c(coef(peer), peer$zeta))
  errors <- sqrt(rowSums(slopes %*% vcov(peer) * slopes))
  for (method in c(some_of(list(method_mcmc(2, 80, 800), "laplace"), 2, 1), list(method_map(1e-7)))) {
    fit <- fit_ordinal(formula, data, hidden = 0, method = method)
    expect_lt(max(abs(predict(fit, rows) - fitted(peer)[1:20, ]) / errors), 0.4)
    expect_equal(diff(summary(fit)$noise$estimate), unname(diff(peer$zeta)), tolerance = 0.02)
    if (has_uncertainty(fit)) expect_lt(abs(median(log(predict(fit, rows, se.fit = TRUE)$se.fit / errors))), 0.15)
  }
  expect_equal(c(logLik(fit)), c(logLik(peer)), tolerance = 1e-4)
  expect_equal(attr(logLik(fit), "df"), 5)
})

test_that("the likelihood and its derivatives are right, at random networks", {
  for (seed in 1:4) {
    local_seed(seed)
    fit <- fit_ordinal(y ~ ., ratings(70, seed), hidden = sample(4, sample(2, 1)), weights = runif(70, 0.5, 1.5))
    expect_equal(fit$chains$log_likelihood[3], c(logLik(fit, 3)))
    w <- rnorm(nrow(fit$parameters))
    own <- exp(rnorm(3))
    thresholds <- c(-Inf, core_derived("ordinal", fit$response$thresholds, cbind(own)), Inf)
    expect_equal(diff(thresholds[2:5]), own * unname(diff(fit$response$thresholds)))
    link <- plain_link(fit$network, core_problem(fit)$x, w)
    class <- as.integer(ratings(70, seed)$y)
    lower <- thresholds[class] - link
    upper <- thresholds[class + 1] - link
    # From the nearer tail, since a difference of two numbers near 1 loses its digits.
    probabilities <- ifelse(lower > 0, plogis(-lower) - plogis(-upper), plogis(upper) - plogis(lower))
    expected <- -sum(fit$rows$weights * log(probabilities))
    expect_equal(core_gradient(problem_at(fit, own), w, FALSE)$error, expected)
    expect_core_derivatives(fit, own, w)
  }
})

test_that("a class with next to none of the weight keeps thresholds of its own", {
  data <- data.frame(y = ordered(1:3))
  for (light in 1:3) {
    weights <- replace(rep(1e20, 3), light, 1)
    fit <- suppressWarnings(fit_ordinal(y ~ 1, data, hidden = 0, weights = weights, method = method_map(0)))
    expect_true(all(is.finite(log_predictive(fit))))
    expect_equal(c(logLik(fit)), 2e20 * log(0.5), tolerance = 1e-6)
  }
})

test_that("results are shaped as for the categorical family", {
  data <- transform(
    ratings(150, shape = function(x) 3 * sin(2 * x)), y = factor(y, c(levels(y), "unused"), ordered = TRUE)
  )
  for (method in names(quick_methods)) {
    fit <- fit_ordinal(y ~ ., data, method = method)
    peer <- quick_fit(y ~ ., data, method = method)
    interval <- if (method == "map") "none" else "confidence"
    expect_identical(
      attributes(predict(fit, data, interval = interval)), attributes(predict(peer, data, interval = interval))
    )
    expect_identical(attributes(predict(fit, type = "class")), attributes(predict(peer, type = "class")))
    expect_equal(unname(rowSums(predict(fit))), rep(1, 150))
    simulated <- unlist(simulate(fit, 1000, shifted(1), data[rep(1, 10), ]))
    expect_lt(max(abs(prop.table(table(simulated))[1:5] - c(predict(fit, data[1, ])))), 0.025)
  }
})

test_that("two classes are logistic regression, and text has no order", {
  data <- transform(ratings(400), y = factor(as.integer(y) > 3))
  for (method in c("mcmc", "laplace")) {
    fit <- fit_ordinal(y ~ ., data, hidden = 0, method = method)
    expect_equal(predict(fit)[, 2], fitted(glm(y ~ ., binomial, data)), tolerance = 0.03)
    expect_output(print(summary(fit)), "FALSE[|]TRUE")
  }
  expect_error(fit_ordinal(as.character(y) ~ x, data), "no order")
})

test_that("an order that is merely alphabetical is shown in a warning", {
  data <- sine_data()
  fit_to <- function(labels, make = factor) {
    quick_fit(data["x"], make(labels[cut(data$y, 3, labels = FALSE)]), family = "ordinal", method = "laplace")
  }
  expect_warning(fit_to(c("low", "medium", "high")), "high < low < medium", class = "bayesmlp_class_order")
  expect_warning(fit_to(c("2", "5", "10")), "10 < 2 < 5")
  expect_silent(fit_to(c("grade 1", "grade 2", "grade 3")))
  expect_silent(fit_to(c("a", "b", "c"), ordered))
  expect_silent(fit_to(c("low", "medium", "high"), function(y) factor(y, c("low", "medium", "high"))))
})

test_that("a number of many values is sent to the flexible family", {
  data <- sine_data(200)
  for (family in c("ordinal", "categorical")) expect_error(bayesmlp(y ~ x, data, family = family), "flexible")
  expect_error(bayesmlp(y ~ x, data[rep(1:200, 50), ], family = "ordinal"), "up to\\s+100")
})
