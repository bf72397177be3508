rows <- transform(mixed_data(150), flag = z > 0.5, dummy = as.numeric(x > 0), doses = rep(c(1, 2, 4), 50))

# The slow way: two predictions of every row.
plain_effect <- function(fit, name, from, to, data = rows, ...) {
  mean_at <- function(values) {
    rowMeans(suppressWarnings(predict(fit, replace(data, name, list(values)), summary = FALSE, ...)))
  }
  quantile(mean_at(to) - mean_at(from), c(0.5, 0.025, 0.975), names = FALSE)
}

figures_of <- function(effects, term, row = 1) {
  unlist(effects[effects$term == term, c("estimate", "lower", "upper")][row, ], use.names = FALSE)
}

test_that("effects are those of predictions, through terms, offsets and groups", {
  fit <- quick_fit(
    count ~ poly(x, 2) + kind * z + flag + factor(doses) + offset(log(exposure)) + (1 | site), rows, family = "poisson"
  )
  effects <- summary(fit)$effects
  expect_setequal(paste(effects$term, effects$contrast), c(
    "x slope", "kind b - a", "kind c - a", "z slope", "flag TRUE - FALSE", "doses 2 - 1", "doses 4 - 1"
  ))
  for (name in c("x", "z")) {
    slope <- plain_effect(fit, name, rows[[name]], rows[[name]] + 1e-6) / 1e-6
    expect_equal(figures_of(effects, name), slope, tolerance = 1e-3)
  }
  expect_equal(figures_of(effects, "kind", 2), plain_effect(fit, "kind", "a", "c"))
  expect_equal(figures_of(effects, "flag"), plain_effect(fit, "flag", FALSE, TRUE))
  expect_equal(figures_of(effects, "doses", 2), plain_effect(fit, "doses", 1, 4))
})

test_that("they agree with marginaleffects, for every kind of mean", {
  skip_without_marginaleffects()
  for (response in c("amount", "yes", "grade")) {
    for (method in some_of(c("mcmc", "laplace"), 2, nchar(response))) {
      fit <- quick_fit(reformulate(c("x", "kind", "dummy"), response), rows, hidden = 3, method = method)
      peer <- suppressWarnings(marginaleffects::avg_slopes(fit))
      effects <- summary(fit)$effects
      key <- paste(effects$term, sub("slope", "dY/dX", effects$contrast), effects$output)
      peer <- as.data.frame(peer)[match(key, paste(peer$term, peer$contrast, peer$group)), ]
      gaps <- effects[c("estimate", "lower", "upper")] - peer[c("estimate", "conf.low", "conf.high")]
      expect_lt(max(abs(gaps) / (peer$conf.high - peer$conf.low)), if (method == "mcmc") 0.01 else 0.1)
    }
  }
})

test_that("a sample of many rows gives the average over them all, with their weights", {
  many <- transform(sine_data(3000), w = 1 + (x > 0.5))
  fit <- quick_fit(y ~ x, many, weights = w, family = "gaussian")
  copied <- many[rep(1:3000, many$w), ]
  exact <- plain_effect(fit, "x", copied$x, copied$x + 1e-6, copied) / 1e-6
  unweighted <- plain_effect(fit, "x", many$x, many$x + 1e-6, many) / 1e-6
  # The sample's error in the estimate is about a fortieth of what the weights change, and more in the interval's ends.
  errors <- abs(figures_of(summary(fit)$effects, "x") - exact) / abs(unweighted[1] - exact[1])
  expect_lt(errors[1], 0.2)
  expect_lt(max(errors), 0.5)
})

test_that("an imputation does not pass for an effect, and slopes by group are those of a typical group", {
  twins <- transform(rows, echo = x + z / 10, y = 3 * x + number / 20)
  twins$x[1:75] <- NA
  fit <- quick_fit(y ~ x + echo, twins, hidden = 0)
  expect_equal(summary(fit)$effects$estimate, apply(coefficient_draws(fit)[2:3, ], 1, median), ignore_attr = TRUE)

  fit <- quick_fit(number ~ x + (x | site), rows, family = "gaussian")
  typical <- plain_effect(fit, "x", rows$x, rows$x + 1e-6, re.form = NA) / 1e-6
  expect_equal(figures_of(summary(fit)$effects, "x"), typical, tolerance = 1e-3)
})

test_that("variables with no average effect keep their row, and the summary opens with what matters", {
  rows$both <- cbind(rows$x, rows$z)
  rows$day <- as.Date("2020-01-01") + seq_len(150)
  fit <- quick_fit(number ~ both + cut(exposure, c(0, 2, 4)) + day + site, rows)
  effects <- summary(fit)$effects
  expect_identical(effects$contrast[1:4], c("none", "none", "slope", "B - A"))
  expect_identical(is.na(effects$estimate), effects$contrast == "none")
  shown <- paste(capture.output(summary(fit)), collapse = "\n")
  expect_match(shown, "Rows:.*Convergence:.*Average effects, with 95% intervals.*day +slope.*Noise")
  expect_no_match(shown, "Prior scales|Mixing")
  expect_output(print(summary(fit, details = TRUE)), "Prior scales.*Mixing")
  expect_null(summary(quick_fit(number ~ 1, rows, hidden = NULL))$effects)
})

test_that("of very many terms, those that matter keep their rows", {
  x <- with_seed(1, matrix(rnorm(200 * 130), 200))
  result <- summary(quick_fit(x, 3 * x[, 125] + sine_data(200, 2)$z, hidden = 0))
  expect_identical(nrow(result$effects), 100L)
  expect_equal(result$effects$estimate[result$effects$term == "x125"], 3, tolerance = 0.1)
  expect_output(print(result), "x125.*30 terms with smaller weights")
})
