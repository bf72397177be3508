# The data go against the terms as often as with them, so that only the constraint can make a fit monotone.
wavy <- with_seed(1, {
  data <- data.frame(
    a = rnorm(80), b = exp(3 * rnorm(80)), z = rnorm(80), f = sample(c("p", "q"), 80, TRUE), site = gl(8, 10),
    grade = ordered(sample(c("low", "mid", "high"), 80, TRUE), c("low", "mid", "high"))
  )
  data$z <- data$z / 3 - data$a
  data$link <- with(data, 2 * sin(2 * a) * (f == "p") + 2 * z + cos(log(b)) + (grade == "mid"))
  data
})

monotone_responses <- list(
  gaussian = function(link) cbind(u = link, v = -link) + rnorm(160), student = function(link) link + rt(80, 3),
  heteroscedastic = function(link) link + rnorm(80, sd = exp(wavy$a)),
  flexible = function(link) link + rnorm(80, sd = exp(wavy$a)),
  flexible = function(link) round(exp(link / 2 + rnorm(80))), binomial = function(link) link + rlogis(80) > 0,
  multilabel = function(link) cbind(u = link > 0, v = link < 1), ordinal = function(link) cut(link, c(-99, -1, 1, 99)),
  poisson = function(link) rpois(80, exp(link / 2)),
  negative_binomial = function(link) rnbinom(80, 2, mu = exp(link / 2)),
  gamma = function(link) rgamma(80, 3, exp(-link / 2)), tweedie = function(link) draw_tweedie(exp(link / 2)),
  zero_inflated = function(link) rpois(80, exp(link / 2)) * (wavy$a < rlogis(80))
)

# Everything that the guarantee covers, as rows x quantities.
guaranteed_values <- function(fit, rows) {
  values <- predict(fit, rows, summary = !has_uncertainty(fit))
  if (has_uncertainty(fit)) values <- aperm(values, c(2, 1, 3)[seq_along(dim(values))])
  means <- matrix(values, nrow(rows))
  if (has_support(fit, "ordered")) {
    lowest <- means[, seq_len(draw_count(fit)), drop = FALSE]
    return(cbind(-lowest, means[, 2 * ncol(lowest) + seq_len(ncol(lowest))]))
  }
  cbind(
    means, if (!has_classes(fit)) matrix(predict(fit, rows, type = "quantile", probs = c(0.02, 0.5, 0.98)), nrow(rows))
  )
}

for (seed in seq_len(if (slow_tests()) 110 else 11)) {
  family <- names(monotone_responses)[seed %% 11 + 1]
  test_that(paste("the guarantee holds at any rows, in a random model:", seed, family), {
    local_seed(seed)
    data <- wavy
    data$y <- monotone_responses[[seed %% 11 + 1]](data$link)
    by_mcmc <- family == "flexible" || seed %% 3 > 0
    method <- if (by_mcmc) method_mcmc(2, 10, 5, 20) else method_map(1e-4, starts = 1, anneal = 2)
    missing <- seed %% 2 == 0
    if (missing) data$z[1:8] <- data$a[7:12] <- data$grade[13:15] <- NA
    data$site[if (missing) 13] <- NA
    terms <- c(
      "increasing(a + grade)", "decreasing(b)", "z", "f", if (method$name == "mcmc" && runif(1) < 0.6) "(z | site)"
    )
    fit <- quick_fit(
      reformulate(terms, "y"), data, family = family, method = method, na.action = na.pass, skip = runif(1) < 0.5,
      hidden = sample(list(0, 1, 5, 40, c(6, 4), c(3, 5, 2)), 1)[[1]],
      activation = sample(c("tanh", "logistic", "identity"), 1)
    )
    paths <- list(
      a = sort(c(rnorm(10), -9, 9)), b = sort(exp(3 * rnorm(8)), TRUE) / 20, grade = sort(unique(wavy$grade))
    )
    for (name in names(paths)) {
      for (row in c(sample(16:80, 1), if (missing) c(1, 8, 13))) {
        rows <- data[rep(row, length(paths[[name]])), ]
        rows[[name]] <- paths[[name]]
        values <- suppressWarnings(guaranteed_values(fit, rows), classes = "bayesmlp_warning")
        # Quantiles are found by a search, to about six digits.
        expect_gte(min(diff(values) / (1 + abs(values[-1, ]))), -1e-6)
      }
    }
  })
}

test_that("any weights of the right signs make a monotone network, far outside the data too", {
  local_seed(1)
  for (case in 1:30) {
    network <- network_shape(4, sample(60, sample(3, 1)), 2, "heteroscedastic", "tanh", case %% 2 == 0)
    design <- list(marks = c("", "decreasing", "increasing", ""), term_labels = 1:4, column_terms = 1:4, kept = 1:4)
    signs <- weight_signs(list(network = network, design = design))
    weights <- rnorm(length(signs))
    weights <- ifelse(is.na(signs), weights, signs * abs(weights))
    x <- matrix(rcauchy(800), 200)
    change <- plain_link(network, x + cbind(0, -rexp(200), rexp(200), 0), weights) - plain_link(network, x, weights)
    expect_gte(min(change[, 1]), 0)
    expect_gt(max(change[, 1]), 0)
    expect_identical(max(abs(change[, 2])), 0)
  }
})

test_that("a linear model's mode is the isotonic regression, and its posterior the truncated normal", {
  local_seed(1)
  data <- data.frame(dose = ordered(rep(1:6, each = 10)))
  data$y <- c(0, 2, 1, 1.2, 4, 3)[data$dose] + rnorm(60)
  fit <- quick_fit(y ~ increasing(dose), data, hidden = 0, method = method_map(0, starts = 1))
  expect_equal(unname(predict(fit, data[10 * 1:6, ])), isoreg(tapply(data$y, data$dose, mean))$yf, tolerance = 1e-4)

  data <- data.frame(x = c(scale(rnorm(30))), y = rnorm(30))
  fit <- quick_fit(
    y ~ decreasing(x), data, hidden = 0, family = family_gaussian(1), prior = prior_isotropic(1), standardize = FALSE,
    method = method_mcmc(draws = 6000)
  )
  free <- linear_posterior(data$x, data$y, 1, 1)
  truncated <- function(q) {
    pnorm(q, free$mean[2], sqrt(free$covariance[2, 2])) / pnorm(0, free$mean[2], sqrt(free$covariance[2, 2]))
  }
  expect_lt(max(abs(truncated(quantile(fit$parameters[2, ], 1:9 / 10)) - 1:9 / 10)), 0.03)
})

test_that("it follows a step, a flat stretch and a slope that depends on another input, in silence", {
  local_seed(1)
  data <- data.frame(x = runif(300), z = runif(300))
  truth <- with(data, (x > 0.3) + 4 * pmax(x - 0.6, 0) * z + sin(5 * z))
  data$y <- truth + rnorm(300, sd = 0.2)
  expect_silent(fit <- bayesmlp(y ~ increasing(x) + z, data, seed = shifted(1), verbose = FALSE))
  expect_lt(sqrt(mean((fitted(fit) - truth)^2)), 0.1)
  expect_identical(unique(contributions(fit, data[1, ])$term), c("increasing(x)", "z"))
  expect_gt(interactions(fit)$lower, 0)
  expect_false(any(grepl("absent", row.names(summary(fit)$scales))))
  expect_s3_class(ggplot2::ggplot_build(plot(fit, "effects"))$plot, "ggplot")
})

test_that("the check of fit says when the data go the other way, over all of the range or part", {
  local_seed(1)
  data <- data.frame(x = runif(300), z = rnorm(300))
  responses <- list(rnorm(300, -2 * data$x), rnorm(300, 2 * sin(4 * data$x)), runif(300) < plogis(2 - 4 * data$x))
  for (y in responses) {
    for (method in some_of(c("mcmc", "map"), 2)) {
      expect_match(summary(quick_fit(y ~ increasing(x) + z, data, method = method))$misfit[1], "go against `increasing")
    }
  }
  expect_warning(bayesmlp(mpg ~ increasing(wt), mtcars, hidden = 10, seed = shifted(1)), class = "bayesmlp_misfit")
  y <- rnorm(300)
  expect_null(summary(quick_fit(y ~ increasing(x) + z, data))$misfit)
})

test_that("what cannot honour the term refuses it, and says what can", {
  data <- transform(wavy, y = link, kind = cut(link, 3))
  expect_error(quick_fit(y ~ increasing(a), data, method = "laplace"), "mcmc.*map")
  expect_error(quick_fit(kind ~ increasing(a), data), "ordinal")
  expect_error(quick_fit(y ~ increasing(a), data, activation = "relu"), "tanh")
  expect_error(quick_fit(y ~ increasing(f), data), "have no order")
  others <- c("a", "I(a^2)", "a:z", "linear(a)", "decreasing(a)", "decreasing(exp(a))", "(a | site)", "offset(a)")
  for (other in others) {
    expect_error(
      quick_fit(reformulate(c("increasing(a)", other), "y"), data, family = "gaussian", verbose = FALSE), "elsewhere"
    )
  }
  expect_error(quick_fit(y ~ increasing(a), data, family = "gaussian", offset = -a), "elsewhere")
  expect_error(quick_fit(y ~ increasing(a):z, data), "whole interaction")
  for (term in c("a:z", "poly(a, 2)")) {
    expect_error(quick_fit(reformulate(sprintf("increasing(%s)", term), "y"), data), "no direction")
  }
  for (formula in list(y ~ increasing(-a), y ~ linear(increasing(a)))) expect_error(quick_fit(formula, data), "inside")
  fit <- quick_fit(y ~ increasing(a) + ., data[c("y", "a", "z")], method = "map")
  expect_identical(fit$design$columns, c("increasing(a)", "z"))
  graded <- quick_fit(y ~ increasing(grade), data[data$grade != "high", ])
  for (new_levels in c("error", "average")) {
    expect_error(predict(graded, data.frame(grade = "top"), new_levels = new_levels), "monotone.*low, mid, high")
  }
  expect_identical(quick_fit(y ~ increasing(b) + a + z, data, screen = 1)$design$columns[1], "increasing(b)")
  expect_error(prune_weights(fit, 1), "monotone")
  expect_error(retrain(fit, drop = 1), "monotone")
})

test_that("a level that has no rows lies between its neighbours", {
  local_quick_choice()
  local_seed(1)
  levels <- c("none", "low", "mid", "high", "top")
  data <- data.frame(k = ordered(sample(c("low", "high"), 80, TRUE), levels), z = rnorm(80))
  data$y <- 3 * (data$k == "high") + rnorm(80, sd = 0.3)
  for (method in c("mcmc", "map")) {
    for (hidden in c(0, 5)) {
      fit <- expect_silent(quick_fit(y ~ increasing(k) + z, data, hidden = hidden, method = method))
      for (model in list(fit, slim(fit))) {
        means <- unname(predict(model, data.frame(k = levels, z = 0)))
        expect_false(is.unsorted(means[2:4], strictly = TRUE))
        expect_equal(means[c(1, 5)], means[c(2, 4)])
        expect_equal(means[4] - means[2], 3, tolerance = 0.2)
      }
    }
    expect_output(print(summary(fit)), "high - low")
  }
})
