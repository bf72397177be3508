rows <- transform(mixed_data(150), flag = z > 0.5, sex = 1 + (x > 0), doses = rep(c(1, 2, 4), 50))

# The slow way: two predictions of every row.
plain_effect <- function(fit, name, from, to, data = rows, compare = `-`, ...) {
  mean_at <- function(value) {
    rowMeans(suppressWarnings(predict(fit, replace(data, name, list(value)), summary = FALSE, ...)))
  }
  quantile(compare(mean_at(to), mean_at(from)), c(0.5, 0.025, 0.975), names = FALSE)
}

plain_slope <- function(fit, name, data = rows, ...) {
  ends <- quantile(data[[name]], c(0.1, 0.9), names = FALSE)
  plain_effect(fit, name, ends[1], ends[2], data, ...) / diff(ends)
}

figures_of <- function(effects, term, row = 1) {
  unlist(effects[effects$term == term, c("estimate", "lower", "upper")][row, ], use.names = FALSE)
}

test_that("effects and ratios are those of predictions, through terms, offsets and groups", {
  fit <- quick_fit(
    count ~ poly(x, 2) + kind * z + flag + sex + factor(doses) + offset(log(exposure)) + (1 | site), rows,
    family = "poisson"
  )
  effects <- summary(fit)$effects
  expect_setequal(paste(effects$term, effects$contrast), c(
    "x slope", "kind b - a", "kind c - a", "z slope", "flag TRUE - FALSE", "sex 2 - 1", "doses 2 - 1", "doses 4 - 1"
  ))
  for (name in c("x", "z")) expect_equal(figures_of(effects, name), plain_slope(fit, name))
  expect_equal(unlist(effects[1, c("from", "to")]), quantile(rows$x, c(0.1, 0.9)), ignore_attr = TRUE)
  expect_equal(figures_of(effects, "kind", 2), plain_effect(fit, "kind", "a", "c"))
  expect_equal(figures_of(effects, "flag"), plain_effect(fit, "flag", FALSE, TRUE))
  expect_equal(figures_of(effects, "sex"), plain_effect(fit, "sex", 1, 2))
  expect_equal(figures_of(effects, "doses", 2), plain_effect(fit, "doses", 1, 4))

  ratios <- summary(fit, comparison = "ratio")$effects
  expect_equal(figures_of(ratios, "x"), plain_effect(fit, "x", effects$from[1], effects$to[1], compare = `/`))
  expect_identical(ratios$contrast[ratios$term == "kind"], c("b vs a", "c vs a"))
  tidied <- tidy(fit, comparison = "ratio")
  expect_equal(tidied[c("term", "estimate", "conf.low")], ratios[c("term", "estimate", "lower")], ignore_attr = TRUE)
  expect_warning(
    undefined <- summary(quick_fit(number ~ x, rows), comparison = "ratio"), class = "bayesmlp_undefined_ratio"
  )
  expect_true(is.na(undefined$effects$estimate))
})

test_that("the plot draws the averages that the table compares", {
  fit <- quick_fit(yes ~ sex + z + (z | site), rows)
  points <- plot(fit, "effects", terms = "sex")$data
  expected <- rowMeans(predict(fit, transform(rows, sex = 2), summary = FALSE, re.form = ~ (1 | site)))
  expect_equal(unlist(points[2, c("estimate", "lower", "upper")]), quantile(expected, c(0.5, 0.025, 0.975)),
               ignore_attr = TRUE)
})

test_that("they agree with marginaleffects, for every kind of mean", {
  skip_without_marginaleffects()
  for (response in c("amount", "yes", "grade")) {
    for (method in some_of(c("mcmc", "laplace"), 2, nchar(response))) {
      fit <- quick_fit(reformulate(c("x", "kind", "sex"), response), rows, hidden = 3, method = method)
      effects <- summary(fit)$effects
      variables <- list(x = c(effects$from[1], effects$to[1]), kind = "reference", sex = c(1, 2))
      peer <- as.data.frame(suppressWarnings(marginaleffects::avg_comparisons(fit, variables = variables)))
      key <- function(table, output) paste(table$term, ifelse(table$term == "kind", table$contrast, ""), output)
      peer <- peer[match(key(effects, effects$output), key(peer, peer$group)), c("estimate", "conf.low", "conf.high")]
      distances <- ifelse(effects$contrast == "slope", effects$to - effects$from, 1)
      expect_equal(effects[c("estimate", "lower", "upper")] * distances, peer, ignore_attr = TRUE)
    }
  }
})

test_that("a survival fit compares restricted means within the follow-up, or probabilities of surviving", {
  skip_if_not_installed("survival")
  for (method in some_of(c("mcmc", "laplace"), 2)) {
    fit <- quick_fit(survival::Surv(amount, event) ~ x + flag + gappy + (1 | site), rows, method = method)
    result <- summary(fit)
    expect_identical(result$horizon, max(rows$amount[rows$event]))
    expect_output(print(result), paste0("mean of amount restricted to a horizon\\sof\\s", signif(result$horizon, 4)))
    complete <- quick_fit(survival::Surv(amount, event) ~ x + flag, rows, method = method)
    expected <- plain_effect(complete, "flag", FALSE, TRUE, type = "restricted_mean", times = result$horizon)
    expect_equal(figures_of(summary(complete)$effects, "flag"), expected)
    effects <- summary(complete, times = c(0.5, 2))$effects
    expect_identical(effects$time, c(0.5, 2, 0.5, 2))
    expect_equal(figures_of(effects, "x", 2), plain_slope(complete, "x", type = "survival", times = 2))
  }
  expect_warning(tidy(complete, times = 1e4), class = "bayesmlp_extrapolation")
  expect_error(summary(quick_fit(number ~ x, rows), times = 1), "censored")
})

test_that("a restricted mean is the area under the survival curve, for rounded times too", {
  skip_if_not_installed("survival")
  for (time in list(rows$amount, ceiling(2 * rows$amount))) {
    fit <- quick_fit(survival::Surv(time, event) ~ x, cbind(rows, time))
    curves <- predict_far(fit, rows[1:5, ], type = "survival", times = (1:1000 - 0.5) / 250)
    areas <- cbind(0, rowSums(curves[, 1:375]), rowSums(curves)) / 250
    expect_equal(predict_far(fit, rows[1:5, ], "restricted_mean", times = c(0, 1.5, 4)), areas, tolerance = 0.005,
                 ignore_attr = TRUE)
  }
  expect_error(predict(quick_fit(number ~ x, rows, hidden = 0), type = "restricted_mean", times = 1), "flexible")
})

test_that("jumps are shared over the distance, and rows of no weight play no part", {
  exact <- function(formula, data, ...) {
    summary(quick_fit(formula, data, hidden = 0, method = method_map(0), ...))$effects
  }
  jump <- coef(lm(number ~ I(x > 0), rows))[[2]]
  distance <- diff(quantile(rows$x, c(0.1, 0.9), names = FALSE))
  for (term in c("ifelse(x > 0, 1, 0)", "I(x > 0)", "cut(x, c(-9, 0, 9))")) {
    effects <- exact(reformulate(term, "number"), rows)
    expect_equal(effects$estimate * (effects$to - effects$from), jump, tolerance = 1e-4)
    expect_equal(effects$to - effects$from, distance, tolerance = 0.1)
  }
  padded <- rbind(transform(rows, w = copies), transform(rows[1:40, ], x = x + 50, site = "0", w = 0))
  weighted <- exact(number ~ poly(x, 2, raw = TRUE) + site, padded, weights = w)
  copied <- exact(number ~ poly(x, 2, raw = TRUE) + site, rows[rep(1:150, rows$copies), ])
  expect_equal(weighted[1:5], copied[1:5], tolerance = 1e-3)
  rare <- exact(number ~ spike, transform(rows, spike = c(1, 2, 5, numeric(147))))
  expect_identical(c(rare$from, rare$to), c(0, 5))
})

test_that("a sample of many rows gives the average over them all, with their weights", {
  many <- transform(sine_data(3000), w = 1 + 2 * (z > 0))
  many$y <- with(many, y + x * z)
  local_binding("effect_evaluations", 1e4)
  local_binding("large_sample", 400)
  error_of <- function(formula, ...) {
    fit <- quick_fit(formula, many, weights = w, family = "gaussian", ...)
    max(abs(figures_of(summary(fit)$effects, "x") - plain_slope(fit, "x", many[rep(1:3000, many$w), ])))
  }
  # The weights move the slope by 0.4, a sample of 100 rows by about 0.1, and one of 400 by about 0.05.
  expect_lt(error_of(y ~ x * z, hidden = 0), 0.005)
  # A network's short chains may not have settled, and their spread would then depend on the rows in the sample.
  expect_lt(error_of(y ~ x + z, method = "laplace"), 0.005)
})

test_that("an imputation does not pass for an effect, and slopes by group are those of a typical group", {
  twins <- transform(rows, echo = x + z / 10, y = 3 * x + number / 20)
  twins$x[1:75] <- NA
  fit <- quick_fit(y ~ x + echo, twins, hidden = 0)
  # A row that is given its x loses its flag under both values alike.
  expect_equal(summary(fit)$effects$estimate, apply(coefficient_draws(fit)[2:3, ], 1, median), ignore_attr = TRUE)

  fit <- quick_fit(number ~ x + (x | site), rows, family = "gaussian")
  expect_equal(figures_of(summary(fit)$effects, "x"), plain_slope(fit, "x", re.form = NA))
})

test_that("variables with no average effect keep their row, and the summary opens with what matters", {
  rows$both <- cbind(rows$x, rows$z)
  rows$day <- as.Date("2020-01-01") + seq_len(150)
  fit <- quick_fit(number ~ both + day + site, rows)
  effects <- summary(fit)$effects
  expect_identical(effects$contrast[1:3], c("none", "slope", "B - A"))
  expect_identical(is.na(effects$estimate), effects$contrast == "none")
  shown <- paste(capture.output(summary(fit)), collapse = "\n")
  expect_match(shown, "Rows:.*Convergence:.*Average effects, with 95% intervals.*day +slope.*mean of number.*Noise")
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
