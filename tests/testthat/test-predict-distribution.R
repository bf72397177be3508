data <- transform(sine_data(100), amount = exp(y), count = floor(exp(y + 1)), other = z + y)
data$claim <- replace(data$amount, c(20, 40), 0)
rows <- transform(data[1:3, ], x = c(0.5, NA, -1))
responses <- c(
  gaussian = "y", student = "y", heteroscedastic = "y", poisson = "count", negative_binomial = "count",
  gamma = "amount", flexible = "amount", zero_inflated = "count", tweedie = "claim"
)

test_that("quantiles, survival probabilities and the CRPS agree, for every numeric family and method", {
  is_numeric <- function(name) !is.null(family_definition(new_family(name))$quantiles)
  expect_setequal(names(responses), Filter(is_numeric, names(family_definitions())))
  # Quantiles from only some of the draws would have a Monte Carlo error of their own.
  local_binding("tweedie_quantile_draws", 1e5)
  for (family in names(responses)) {
    for (method in methods_for(family)) {
      fit <- quick_fit(
        reformulate("x", responses[[family]]), data, family = family, method = method, na.action = na.omit
      )
      probs <- c(0.05, 0.5, 0.95)
      quantiles <- predict(fit, rows, type = "quantile", probs = probs)
      expect_identical(dimnames(quantiles), list(c("1", "2", "3"), c("5%", "50%", "95%")))
      expect_identical(unname(is.na(quantiles[, 1])), c(FALSE, TRUE, FALSE))
      below <- function(times) 1 - unname(predict(fit, rows[1, ], type = "survival", times = times)[1, ])
      counts <- responses[[family]] == "count"
      expect_true(all(below(quantiles[1, ]) > probs - 2e-3 & below(quantiles[1, ] - counts) < probs + 2e-3))
      expect_identical(below(c(-Inf, Inf)), c(0, 1))
      if (method != "map") {
        expect_equal(unname(quantiles[, -2]), unname(predict(fit, rows, interval = "prediction", level = 0.9)[, -1]))
      }
      if (method == "laplace") next
      observed <- rows[[responses[[family]]]][1]
      step <- if (counts) 1 else 0.01
      times <- observed + step * if (counts) -50:100 else (-500:1500 + 0.5)
      crps <- step * sum((below(times) - (observed <= times))^2)
      expect_equal(compare_fits(fit, newdata = rows[1, ])$crps, crps, tolerance = 0.01)
    }
  }
})

test_that("survival probabilities and their intervals are those of the draws", {
  fit <- quick_fit(y ~ x, data, family = "gaussian", na.action = na.omit)
  times <- c(0, 0.9)
  means <- predict(fit, rows[1, ], summary = FALSE)
  draws <- pnorm(outer(c(means), times, "-") / c(as.array(fit)[, , "sigma"]))
  expect_equal(unname(predict(fit, rows, type = "survival", times = times, summary = FALSE)[, 1, ]), draws)
  bounds <- predict(fit, rows, type = "survival", times = times, interval = "confidence", level = 0.8)
  expect_identical(dimnames(bounds)[-1], list(c("fit", "lwr", "upr"), c("0", "0.9")))
  expect_equal(unname(bounds[1, , ]), unname(rbind(colMeans(draws), apply(draws, 2, quantile, c(0.1, 0.9)))))
  expect_identical(dim(predict(fit, rows[0, ], type = "quantile")), c(0L, 5L))
  expect_identical(dim(predict(fit, rows[1, ], type = "survival", times = 1)), c(1L, 1L))
})

test_that("several outputs add a last dimension", {
  fit <- quick_fit(cbind(y, other) ~ x, data, method = "laplace")
  quantiles <- predict(fit, rows, type = "quantile", probs = c(0.025, 0.975))
  expect_equal(unname(quantiles), unname(predict(fit, rows, interval = "prediction")[, -1, ]))
  above <- predict(fit, rows, type = "survival", times = quantiles[3, , "other"], interval = "confidence")
  expect_equal(unname(above[3, "fit", , "other"]), c(0.975, 0.025))
  expect_true(all(above[3, "lwr", , ] <= above[3, "upr", , ]))
  # The CRPS is twice the mean of the quantiles' pinball losses.
  probs <- ppoints(100)
  quantiles <- predict(fit, data[1:20, ], type = "quantile", probs = probs)
  excess <- sweep(quantiles, c(1, 3), as.matrix(data[1:20, c("y", "other")]))
  expect_equal(
    compare_fits(fit, newdata = data[1:20, ])$crps, 2 * mean(excess * sweep(excess > 0, 2, probs)), tolerance = 0.01
  )
})

test_that("ordered classes get the ranked probability score, and other labels none", {
  graded <- transform(data, y = cut(y, 3, ordered_result = TRUE))
  fits <- list(quick_fit(y ~ x, graded, family = "ordinal"), quick_fit(y ~ x, graded))
  expected <- vapply(fits, function(fit) {
    mean(colSums((apply(predict(fit), 1, cumsum) - outer(1:3, as.integer(graded$y), ">="))^2))
  }, 1)
  expect_equal(compare_fits(a = fits[[1]], b = fits[[2]], newdata = graded)$crps, expected)
  expect_identical(compare_fits(quick_fit(y > 0 ~ x, data), newdata = data)$crps, NA_real_)
})

test_that("a point mass's probability is not compared with a density in silence", {
  clipped <- transform(data, y = pmax(y, 0))
  fits <- lapply(c("gaussian", "flexible"), function(family) quick_fit(y ~ x, clipped, family = family))
  expect_warning(compare_fits(a = fits[[1]], b = fits[[2]], newdata = clipped), class = "bayesmlp_mixed_scores")
})

test_that("density and survival plots draw the predictive distribution", {
  for (family in c("gaussian", "poisson", "flexible")) {
    fit <- quick_fit(reformulate("x", responses[[family]]), data, family = family)
    density <- plot(fit, "density", newdata = rows[1, ])
    at <- stats::setNames(data.frame(0.5, density$data$x), c("x", responses[[family]]))
    expect_equal(density$data$estimate, unname(exp(log_predictive(fit, at))), tolerance = 0.005)
    curves <- plot(fit, "survival", newdata = rows[1, ])$data
    last <- !duplicated(curves$x, fromLast = TRUE)
    expect_equal(curves$estimate[last], c(predict(fit, rows[1, ], type = "survival", times = curves$x[last])))
    for (type in c("density", "survival")) expect_gt(nrow(ggplot2::ggplot_build(plot(fit, type))$data[[1]]), 3)
  }
  expect_error(plot(fit, "density", newdata = data), "1 to 12")
})

test_that("the density of a heaped response has an area of one", {
  local_seed(1)
  heaped <- data.frame(x = rnorm(400))
  heaped$y <- rnorm(400, 500 + 30 * heaped$x, 100)
  heaped$y <- ifelse(runif(400) < 0.5 & heaped$y < 500, round(heaped$y), 25 * round(heaped$y / 25))
  fit <- quick_fit(y ~ x, heaped)
  expect_gt(NROW(response_rounding(fit)$cells), 3)
  curve <- subset(plot(fit, "density", newdata = data.frame(x = 0))$data, !point_mass)
  expect_equal(with(curve, sum(diff(x) * (estimate[-1] + head(estimate, -1)) / 2)), 0.988, tolerance = 0.02)
})

test_that("requests that make no sense are refused", {
  fit <- quick_fit(y ~ x, data)
  expect_error(predict(fit, probs = 0.5), "`probs` is for")
  expect_error(predict(fit, type = "quantile", probs = c(0.5, 1)), "between 0 and 1")
  expect_error(predict(fit, type = "quantile", interval = "confidence"), "already include")
  expect_error(predict(fit, type = "survival"), "needs `times`")
  expect_error(predict(fit, type = "survival", times = 1, interval = "prediction"), "confidence")
  expect_error(predict(quick_fit(y > 0 ~ x, data), type = "quantile"), "numeric response")
})

test_that("a result past the size limit is refused before any row is worked out", {
  fit <- quick_fit(y ~ x, sine_data())
  withr::local_options(bayesmlp.memory_limit = 1e4)
  # Evaluating these networks would be an error of another kind.
  fit$parameters[] <- NaN
  expect_error(predict(fit, type = "survival", times = 1:100), "memory limit")
  expect_error(predict(fit, type = "quantile", probs = 1:99 / 100), "memory limit")
  expect_error(predict(fit, summary = FALSE), "memory limit")
  expect_error(log_lik.bayesmlp(fit), "memory limit")
})
