study <- function(rows = 300, seed = 1, selection = 1) {
  local_seed(seed)
  data <- data.frame(a = rnorm(rows), b = rnorm(rows), g = sample(letters[1:10], rows, TRUE), noise = rnorm(rows))
  data$arm <- stats::rbinom(rows, 1, plogis(selection * data$a))
  data$effect <- 1 + data$a / 2
  data$y <- 2 * sin(data$a) + data$b + data$effect * data$arm + data$noise / 3
  data
}
quick_effect <- function(..., method = method_mcmc(2, 80, 60), hidden = 16) {
  suppressWarnings(
    treatment_effect(..., hidden = hidden, method = method, seed = shifted(1)),
    classes = c("bayesmlp_convergence", "bayesmlp_misfit")
  )
}
data <- study()

test_that("each estimand is the mean of its rows' effects, and is near the truth", {
  for (estimand in c(some_of(c("ATE", "ATT"), 2), "ATC")) {
    expect_no_warning(effect <- quick_effect(y ~ a + b, data, "arm", estimand))
    own <- data$arm %in% list(ATE = 0:1, ATT = 1, ATC = 0)[[estimand]]
    row <- tidy(effect)
    expect_equal(row$estimate, mean(predict(effect)[own]))
    expect_lt(abs(row$estimate - mean(data$effect[own])), 4.5 * row$std.error)
    expect_lt(row$conf.high - row$conf.low, 0.35)
  }
  new <- study(100, 2)
  bounds <- suppressWarnings(predict(effect, new[c("a", "b")], interval = "confidence"))
  # The effects' own SD is 0.5. One fit's rows err together, so its intervals are judged by the errors' size.
  expect_lt(median(abs(bounds[, "fit"] - new$effect)), 0.25)
  expect_lt(median(abs(bounds[, "fit"] - new$effect) / (bounds[, "upr"] - bounds[, "lwr"]) * 2 * qnorm(0.975)), 3)
  expect_equal(predict(effect, data), predict(effect))
  expect_output(print(effect), "over the controls .ATC.*causal only if")
})

test_that("a constant effect is not shrunk where selection follows the outcome", {
  errors <- vapply(1:5, function(seed) {
    local_seed(seed)
    x <- matrix(rnorm(200 * 8), 200)
    prognosis <- rowSums(x) / sqrt(8)
    rows <- data.frame(x, arm = rbinom(200, 1, plogis(-2 * prognosis)))
    rows$y <- 2 * prognosis + rows$arm + rnorm(200)
    tidy(suppressWarnings(quick_effect(y ~ ., rows, "arm")))$estimate - coef(lm(y ~ ., rows))[["arm"]]
  }, 1)
  # Against least squares on the same rows, which is unbiased, the plain difference of means is 2.4 too low. With the
  # propensity as an input, the estimate is 0.24 to 0.5 too high. The standard error is about 0.035.
  expect_lt(abs(mean(errors)), 0.15)
})

test_that("the treatment may be in the formula, and of any type", {
  figures <- function(...) tidy(quick_effect(...))[c("estimate", "conf.low", "conf.high")]
  plain <- figures(y ~ a + b, data, "arm")
  expect_equal(figures(y ~ ., data[c("a", "b", "arm", "y")], "arm"), plain, tolerance = 0.1)
  for (values in some_of(list(data$arm == 1, factor(data$arm, labels = c("placebo", "drug")), 3 + 2 * data$arm), 3)) {
    expect_equal(figures(y ~ a + b, replace(data, "arm", list(values)), "arm"), plain)
  }
  odd <- stats::setNames(data[c("a", "b", "arm", "y")], c("propensity", "b", "my arm", "y"))
  expect_equal(figures(y ~ propensity + b, odd, "my arm"), plain)

  named <- transform(data, arm = c("control", "active")[1 + arm])
  expect_error(treatment_effect(y ~ a, named, "arm"), "treated.*active")
  expect_error(treatment_effect(y ~ a, named, "arm", treated = "Active"), "treated.*active")
  three <- rbind(named, transform(named[1:50, ], arm = "other", y = 100))
  effect <- quick_effect(y ~ a + b, three, "arm", treated = "active", subset = arm != "other")
  expect_equal(tidy(effect)[names(plain)], plain)
  expect_identical(tidy(effect)$contrast, "active - control")
})

test_that("weights and terms read the treatment's own labels", {
  named <- transform(data, arm = factor(arm, labels = c("old", "new")), w = 1 + 2 * arm)
  linear <- function(formula, ...) quick_effect(formula, named, "arm", hidden = 0, method = method_map(0), ...)
  # Such weights may take some propensities past 0.95.
  effect <- suppressWarnings(
    linear(y ~ a + b + I(a * (arm == "new")), weights = ifelse(arm == "new", 3, 1)), classes = "bayesmlp_overlap"
  )
  expect_identical(unname(weights(effect$outcome)), named$w)
  peer <- lm(y ~ a * arm + b, named, weights = w)
  effects <- predict(peer, transform(named, arm = "new")) - predict(peer, transform(named, arm = "old"))
  # The propensity shifts all the effects alike.
  expect_equal(diff(predict(effect, named[c("a", "b")])), diff(effects), tolerance = 1e-4)
})

test_that("a missing confounder, randomised clusters and a skewed outcome leave the effect right", {
  local_seed(1)
  rows <- data.frame(x = rnorm(1200), g = gl(24, 50), noise = rnorm(1200))
  rows$z <- rbinom(1200, 1, plogis(1.5 * rows$x))
  gappy <- transform(rows, y = 2 * x + z + noise, x = replace(x, runif(1200) < 0.3, NA))
  # A propensity that imputes x gives 1.5. The standard error is 0.09.
  expect_lt(abs(tidy(suppressWarnings(quick_effect(y ~ x, gappy, "z", hidden = 0)))$estimate - 1), 0.33)

  trial <- transform(rows[1:1200 %% 5 == 0, ], z = as.integer(g) %% 2)
  trial$y <- with(trial, x + z + rnorm(24, sd = 0.5)[g] + noise)
  row <- tidy(expect_no_warning(quick_effect(y ~ x + (1 | g), trial, "z", family = "gaussian")))
  peer <- summary(nlme::lme(y ~ x + z, trial, ~ 1 | g))$tTable["z", ]
  expect_lt(abs(row$estimate - peer[["Value"]]), peer[["Std.Error"]])
  expect_lt(abs(log(row$std.error / peer[["Std.Error"]])), 0.5)

  expect_identical(quick_effect(exp(y) ~ a, data, "arm", hidden = 2)$outcome$family$name, "flexible")
})

test_that("ratios, restricted means and survival probabilities are those of the outcome's summary", {
  skip_if_not_installed("survival")
  rows <- transform(data, time = exp(y / 2), event = b < 1)
  for (settings in some_of(list(list(), list(comparison = "ratio"), list(times = c(1, 2))), 3)) {
    effect <- rlang::inject(quick_effect(survival::Surv(time, event) ~ a, rows, "arm", hidden = 3, !!!settings))
    expected <- subset(rlang::inject(tidy(effect$outcome, !!!settings)), term == "arm")
    shared <- setdiff(intersect(names(expected), names(tidy(effect))), "estimate")
    expect_equal(tidy(effect)[shared], expected[shared], ignore_attr = TRUE)
    expect_identical(dim(predict(effect, rows[1:2, ], "confidence")), c(2:3, if (nrow(expected) > 1) 2L))
    expect_output(print(effect), "restricted to|surviving")
    expect_no_warning(ggplot2::ggplot_build(plot(effect)))
  }
  expect_error(treatment_effect(y ~ a, data, "arm", times = 1), "censored")
})

test_that("an effect that was saved by a released version gives what it gave", {
  for (file in dir(test_path("fixtures", "effects"), full.names = TRUE)) {
    saved <- readRDS(file)
    expect_equal(tidy(saved$effect)[names(saved$table)], saved$table)
    expect_equal(predict(saved$effect, saved$newdata, "confidence"), saved$predictions)
    expect_output(print(saved$effect), if (grepl("format-5", file)) "1 .74 rows. against 0" else "rows. against 0")
    expect_no_warning(ggplot2::ggplot_build(plot(saved$effect)))
  }
})

test_that("it takes binary outcomes, groups, missing covariates, weights and every method", {
  rows <- transform(study(600), b = replace(b, 1:60, NA), w = rep(1:2, 300), y = replace(y, 5, NA))
  rows$ill <- with(rows, noise < a / 2 + arm - 0.5)
  # The true model, on the same rows.
  probit <- glm(ill ~ a + arm, binomial("probit"), rows)
  risks <- sapply(0:1, function(value) mean(predict(probit, transform(rows, arm = value), type = "response")))
  row <- tidy(quick_effect(ill ~ a + b + (1 | g), rows, "arm"))
  expect_lt(abs(row$estimate - diff(risks)), 0.1)
  used <- rows$g != "a" & !is.na(rows$y)
  for (method in some_of(quick_methods, 3)) {
    effect <- quick_effect(
      y ~ a + b, rows, "arm", weights = w, subset = g != "a", method = method, hidden = 5, verbose = FALSE
    )
    expect_equal(tidy(effect)$estimate, weighted.mean(predict(effect), rows$w[used]))
    # Its standard error is about 0.05.
    expect_lt(abs(tidy(effect)$estimate - weighted.mean(rows$effect[used], rows$w[used])), 0.25)
    expect_identical(is.na(tidy(effect)$conf.low), method$name == "map")
    for (view in list(plot(effect), plot(effect, "overlap"), plot(effect, "effects"), plot(effect, by = "b"))) {
      expect_no_warning(ggplot2::ggplot_build(view))
    }
  }
  linear <- suppressWarnings(quick_effect(y ~ a + b, data, "arm", hidden = 0), classes = "bayesmlp_warning")
  expect_equal(sd(predict(linear)), 0)
})

test_that("a lack of overlap is told with its rows, for the estimands that it concerns", {
  rows <- transform(study(400, selection = 0), arm = arm * (a < 0.5))
  warning <- expect_warning(effect <- quick_effect(y ~ a + b, rows, "arm"), class = "bayesmlp_overlap")
  expect_identical(warning$rows, effect$without_overlap)
  expect_true(all(rows$a[warning$rows] > 0.4))
  expect_gt(mean(which(rows$a > 1) %in% warning$rows), 0.9)
  expect_no_warning(quick_effect(y ~ a + b, rows, "arm", "ATT"))
})

test_that("a treatment or an outcome that cannot be used gets an error that says why", {
  refuses <- function(values, cause) {
    expect_error(treatment_effect(y ~ a, replace(data, "arm", list(values)), "arm"), cause)
  }
  refuses(1, "two values, but has 1")
  refuses(rep(1:3, 100), "two values, but has 3")
  refuses(replace(data$arm, 7, NA), "missing in 1 row .7.")
  refuses(replace(letters[1 + data$arm], 7, ""), "missing in 1 row .7.")
  expect_error(treatment_effect(y ~ a, data, "absent"), "name of a column")
  expect_error(treatment_effect(y ~ a, data, "y"), "both the treatment and the outcome")
  expect_error(treatment_effect(g ~ a, data, "arm"), "one number")
  expect_error(treatment_effect(y ~ a, data, "arm", subset = arm == 1), "same value")
  expect_error(treatment_effect(y ~ a, data, "arm", "all"), "estimand")
})

test_that("the result holds nothing of the data or the workspace that the model does not use", {
  secret <- "password"
  effect <- quick_effect(y ~ a, transform(data, name = "confidential"), "arm", subset = nchar(secret) > a, hidden = 2)
  for (text in c("confidential", "password")) expect_length(grepRaw(text, serialize(effect, NULL)), 0)
})
