data <- sine_data()
fit <- quick_fit(y ~ x + z, data, family = "gaussian")
draws <- predict(fit, data[1:6, ], summary = FALSE)
noise <- c(fit$family_parameters^-0.5) * sd(data$y)

test_that("means, standard errors and confidence intervals summarise the draws", {
  expect_identical(dim(draws), c(80L, 6L))
  result <- predict(fit, data[1:6, ], interval = "confidence", level = 0.8, se.fit = TRUE)
  expect_equal(result$fit[, "fit"], colMeans(draws))
  expect_equal(unname(result$fit[, -1]), unname(t(apply(draws, 2, quantile, c(0.1, 0.9)))))
  expect_equal(result$se.fit, apply(draws, 2, sd) * sqrt(79 / 80))
  expect_equal(result$residual.scale, mean(noise))
})

test_that("prediction intervals and densities are those of the mixture over draws", {
  bounds <- predict(fit, data[1:6, ], interval = "prediction", level = 0.9)
  expect_identical(colnames(bounds), c("fit", "lwr", "upr"))
  for (i in 1:6) {
    expect_equal(mean(pnorm(bounds[i, "lwr"], draws[, i], noise)), 0.05)
    expect_equal(mean(pnorm(bounds[i, "upr"], draws[, i], noise)), 0.95)
    expect_equal(log_predictive(fit, data[i, ])[[1]], log(mean(dnorm(data$y[i], draws[, i], noise))))
  }
})

test_that("blocks do not change the result", {
  many <- data[rep(1:6, 5000), ]
  expect_equal(unname(predict(fit, many)), unname(rep(colMeans(draws), 5000)))
})

test_that("hidden values are those of one network", {
  w <- coef(fit, which = 3)
  expected <- tanh(cbind(1, scale(data[c("x", "z")])) %*% matrix(w[1:15], 3))
  expect_equal(predict(fit, type = "hidden", which = 3), expected, ignore_attr = TRUE)
})

test_that("several outputs come back with their names", {
  fit <- quick_fit(cbind(y, big = 1000 * z) ~ x, data)
  expect_identical(colnames(predict(fit)), c("y", "big"))
  bounds <- predict(fit, data[1, ], interval = "prediction")
  expect_identical(dimnames(bounds), list("1", c("fit", "lwr", "upr"), c("y", "big")))
  draws <- predict(fit, data[1, ], summary = FALSE)
  expect_identical(dim(draws), c(80L, 1L, 2L))
  noise <- fit$family_parameters^-0.5 * c(sd(data$y), sd(1000 * data$z))
  expect_equal(mean(pnorm(bounds[1, "upr", "big"], draws[, 1, 2], noise[2, ])), 0.975)
  joint <- dnorm(data$y[1], draws[, 1, 1], noise[1, ]) *
    dnorm(1000 * data$z[1], draws[, 1, 2], noise[2, ])
  expect_equal(log_predictive(fit, data[1, ])[[1]], log(mean(joint)))
  expect_equal(residuals(fit) + fitted(fit), cbind(data$y, 1000 * data$z), ignore_attr = TRUE)
})

test_that("classes have probabilities, labels and densities that agree", {
  fit <- quick_fit(Species ~ ., iris)
  p <- predict(fit)
  expect_identical(colnames(p), levels(iris$Species))
  expect_equal(unname(rowSums(p)), rep(1, 150))
  expect_gt(mean(predict(fit, type = "class") == iris$Species), 0.95)
  expect_equal(unname(log_predictive(fit)), log(p[cbind(1:150, iris$Species)]))
  expect_identical(dim(predict(fit, iris[1:2, ], interval = "confidence")), c(2L, 3L, 3L))
  expect_error(predict(fit, interval = "prediction"), "confidence")
})

test_that("counts of successes agree with glm()", {
  formula <- cbind(ncases, ncontrols) ~ as.integer(agegp)
  fit <- quick_fit(formula, esoph, family = binomial, hidden = 0, method = method_mcmc(2, 60, 500))
  peer <- glm(formula, binomial, esoph)
  expect_equal(predict(fit), fitted(peer), tolerance = 0.03)
  # A draw's deviance is above the least by a chi-squared with two degrees of freedom.
  expect_true(findInterval(2 * (logLik(peer) - logLik(fit)), qchisq(c(0, 1 - 1e-5), 2)) == 1)
  expect_equal(rowSums(simulate(fit, seed = shifted(1))$sim_1), esoph$ncases + esoph$ncontrols)
})

test_that("multilabel outputs are separate sigmoids", {
  fit <- quick_fit(cbind(right = x > 0, up = z > 0) ~ x + z, data, family = "multilabel")
  labels <- predict(fit, type = "class")
  expect_gt(mean((labels$right == 1) == (data$x > 0) & (labels$up == 1) == (data$z > 0)), 0.95)
  expect_equal(
    predict(fit, summary = FALSE), plogis(predict(fit, type = "link", summary = FALSE))
  )
  expect_identical(colnames(simulate(fit, seed = shifted(1))$sim_1), c("right", "up"))
})

test_that("simulations follow the predictive distribution and respect the seed", {
  local_seed(1)
  before <- .Random.seed
  simulated <- simulate(fit, 4000, seed = shifted(2), newdata = data[1:6, ])
  expect_identical(.Random.seed, before)
  expect_identical(simulated, simulate(fit, 4000, seed = shifted(2), newdata = data[1:6, ]))
  bounds <- predict(fit, data[1:6, ], interval = "prediction", level = 0.8)
  expect_equal(mean(simulated > bounds[, "lwr"] & simulated < bounds[, "upr"]), 0.8, tolerance = 0.02)

  classes <- quick_fit(Species ~ Sepal.Width, iris)
  labels <- unlist(simulate(classes, 4000, seed = shifted(1), newdata = iris[1, ]))
  expect_lt(max(abs(table(labels) / 4000 - c(predict(classes, iris[1, ])))), 0.03)
})

test_that("requests that make no sense are refused", {
  expect_error(predict(fit, type = "class"), "no classes")
  expect_error(predict(fit, summary = FALSE, interval = "confidence"), "draws")
  expect_error(predict(fit, level = 95), "`level`")
  expect_error(predict(fit, which = 2), "hidden")
  expect_error(coef(fit, which = 81), "80 networks")
})

test_that("an error for unseen levels names every row and variable that has one", {
  data <- data.frame(a = rep(c("p", "q"), 10), b = rep(c("r", "s"), each = 10), y = sin(1:20))
  fit <- quick_fit(y ~ a + b, data, hidden = 0)
  message <- tryCatch(
    predict(fit, data.frame(a = c("{new}", "p", "p"), b = c("r", "r", "other"))), error = conditionMessage
  )
  expect_match(gsub("\\s+", " ", message), "\\{new\\}.*Rows 1 and 3 have such levels, in `a` and `b`")
})

test_that("a Laplace mean is the same with and without its interval", {
  for (family in c("gaussian", "student")) {
    fit <- quick_fit(y ~ x, sine_data(), family = family, method = "laplace")
    expect_equal(predict(fit), predict(fit, interval = "confidence")[, "fit"])
  }
})

test_that("ndraws summarises that many evenly spaced draws", {
  data <- transform(sine_data(), site = gl(8, 10))
  fit <- quick_fit(y ~ x + (1 | site), data, family = "gaussian")
  draws <- predict(fit, summary = FALSE)[thinned_draws(fit, 10), ]
  expect_identical(predict(fit, summary = FALSE, ndraws = 10), draws)
  bounds <- predict(fit, interval = "confidence", level = 0.5, ndraws = 10)
  expect_equal(unname(bounds), unname(cbind(colMeans(draws), t(apply(draws, 2, quantile, c(0.25, 0.75))))))
  upper <- predict(fit, interval = "prediction", ndraws = 10)[1, "upr"]
  expect_equal(mean(pnorm(upper, draws[, 1], c(as.array(fit)[, , "sigma"])[thinned_draws(fit, 10)])), 0.975)
  expect_error(predict(fit, type = "quantile", ndraws = 10), "takes no")
  expect_error(predict(quick_fit(y ~ x, data, method = "laplace"), ndraws = 10), "ndraws")
})

test_that("a family's own means are used whatever its link is", {
  rows <- mixed_data()
  for (family in c("poisson", "gaussian")) {
    fits <- lapply(c("mcmc", "laplace"), function(method) quick_fit(count ~ x, rows, family = family, method = method))
    values <- function(fit) predict(fit, rows[1:5, ], interval = "confidence", se.fit = TRUE)[1:2]
    plain <- lapply(fits, values)
    definitions <- family_definitions()
    own <- family_definition(new_family(family))
    # Means far above the training counts would be capped where they are unsure.
    own$component_means <- function(mixture) own$inverse_link(mixture$mean) / 50
    local({
      local_binding("family_definitions", function() replace(definitions, family, list(function() own)))
      for (k in 1:2) {
        expect_equal(50 * unlist(values(fits[[k]])), unlist(plain[[k]]), tolerance = 0.02)
        expect_equal(50 * predict(fits[[k]], rows[1:5, ]), plain[[k]]$fit[, "fit"], tolerance = 0.02)
      }
    })
  }
})
