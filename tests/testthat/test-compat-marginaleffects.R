skip_without_marginaleffects()
data <- sine_data()

test_that("marginaleffects gives posterior intervals", {
  fit <- quick_fit(y ~ x + z, data)
  result <- marginaleffects::predictions(fit, newdata = data[1:3, ])
  expect_equal(result$conf.low, unname(predict(fit, data[1:3, ], interval = "confidence")[, "lwr"]))
  linear <- quick_fit(y ~ x + z, data, hidden = 0)
  slopes <- marginaleffects::avg_slopes(linear)
  expected <- quantile(linear$parameters[2, ] * sd(data$y) / sd(data$x), c(0.025, 0.975), names = FALSE)
  expect_equal(c(slopes$conf.low[1], slopes$conf.high[1]), expected, tolerance = 1e-6)
  flowers <- marginaleffects::avg_slopes(quick_fit(Species ~ Petal.Width, iris, method = "laplace"))
  expect_identical(as.character(flowers$group), levels(iris$Species))
  expect_gt(flowers$conf.low[3], 0)
})

test_that("responses, offsets and weights made from other variables give glm()'s slopes", {
  local_seed(1)
  rows <- data.frame(x = runif(400, -1, 1), n = 20, time = runif(400, 1, 5), w = rep(c(1, 5), 200))
  rows <- transform(rows, k = rbinom(400, n, plogis(x - 2)), y = exp(x + rnorm(400)), count = rpois(400, time * exp(x)))
  models <- alist(
    f(cbind(k, n - k) ~ x, family = binomial, data = rows), f(log(y) ~ x, family = gaussian, data = rows),
    f(I(k == 1) ~ x, family = binomial, data = rows), f(count ~ x, family = poisson, data = rows, offset = log(time)),
    f(count ~ x, family = poisson, data = rows, weights = w)
  )
  for (model in models) {
    peer <- eval(replace(model, 1, list(quote(glm))))
    fit <- eval(as.call(c(quote(quick_fit), as.list(model[-1]), hidden = 0, method = "laplace")))
    named <- setdiff(all.vars(model), c("rows", "binomial", "gaussian", "poisson"))
    expect_equal(insight::get_data(fit)[named], rows[named])
    slope <- function(model) marginaleffects::avg_slopes(model, variables = "x", wts = "w" %in% named)
    expected <- slope(peer)
    expect_lt(abs(slope(fit)$estimate - expected$estimate) / expected$std.error, 0.4)
  }
})

test_that("hypotheses() uses the posterior where the weights are identified, and is otherwise an error", {
  linear <- quick_fit(y ~ x, data, hidden = 0)
  result <- marginaleffects::hypotheses(linear)
  expect_equal(as.vector(result$estimate), unname(coef(linear)))
  expect_equal(as.vector(result$std.error), unname(sqrt(diag(vcov(linear)))), tolerance = 1e-4)
  expect_error(marginaleffects::hypotheses(quick_fit(y ~ x, data)), "differ from draw to draw")
})

test_that("it warns of a vcov that is not used, and of an average that ignores the fit's weights", {
  data$w <- 1 + 4 * (data$x > 0)
  for (fit in list(quick_fit(y ~ x, data, weights = w), quick_fit(y ~ x, data, weights = survey_weights(w)))) {
    expect_warning(marginaleffects::avg_predictions(fit), "wts", class = "bayesmlp_unweighted_average")
    expect_warning(marginaleffects::avg_slopes(fit), class = "bayesmlp_unweighted_average")
    weighted <- expect_no_warning(marginaleffects::avg_predictions(fit, wts = "w"))
    expect_equal(weighted$estimate, median(predict(fit, summary = FALSE) %*% prop.table(data$w)))
    expect_no_warning(marginaleffects::predictions(fit))
  }
  fit <- quick_fit(y ~ x, data, hidden = 0)
  expect_warning(marginaleffects::avg_slopes(fit, vcov = "HC3"), "`vcov` is not used")
  expect_warning(marginaleffects::predictions(fit, vcov = diag(2)), "`vcov` is not used")
  expect_no_warning(marginaleffects::avg_slopes(fit))
})
