# Stray values and long tails, which could own a column's mean and standard deviation.

data <- sine_data(200)
test <- sine_data(1000, seed = 2)
error_of <- function(fit, rows = test) sqrt(mean((predict(fit, rows) - test$y)^2))
# The share of a clean fit's gain over the mean that is lost. All of it is, if a column is squeezed to a point.
loss <- function(error, clean) (error^2 - clean^2) / (var(test$y) - clean^2)

for (method in some_of(names(quick_methods), 3)) {
  # A chain with a shorter warm-up may not have found the curve yet.
  settings <- if (method == "mcmc") method_mcmc(2, 120, 40, 30) else method
  fit_to <- function(...) quick_fit(..., method = settings, hidden = 10)

  test_that(paste0(method, ": an input with stray values or a long tail is not lost"), {
    clean <- error_of(fit_to(y ~ x + z, data))
    for (stray in list(-999, rep(-999, 10), c(1e12, -1e9), 9999 + 1:5)) {
      spoilt <- data
      spoilt$x[seq_along(stray)] <- stray
      expect_lt(loss(error_of(fit_to(y ~ x + z, spoilt)), clean), 0.1)
    }
    for (bend in c(function(x) exp(3 * x), function(x) 100 - exp(3 * x), function(x) sinh(4 * x))) {
      bent <- fit_to(y ~ x + z, transform(data, x = bend(x)))
      expect_lt(loss(error_of(bent, transform(test, x = bend(x))), clean), 0.1)
    }
    expect_output(print(bent), "Compressed: +x")
  })

  test_that(paste0(method, ": a stray response leaves Student noise as it was"), {
    clean <- fit_to(y ~ x, data, family = "student")
    spoilt <- fit_to(y ~ x, transform(data, y = replace(y, 1, 999999)), family = "student")
    expect_lt(loss(error_of(spoilt), error_of(clean)), 0.1)
    if (method == "map") return()
    width <- function(fit) mean(predict(fit, test, interval = "prediction", level = 0.9) %*% c(0, -1, 1))
    # Such a value is evidence of heavy tails, so the width is that of a t fitted to the true noise.
    noise <- replace(data$y - sin(2 * data$x), 1, 999999)
    t <- exp(optim(c(0, 1), function(p) 200 * p[1] - sum(dt(noise / exp(p[1]), exp(p[2]), log = TRUE)))$par)
    expect_equal(width(spoilt), 2 * t[1] * qt(0.95, t[2]), tolerance = 0.1)
    # The quick chains' own error in a width is nearly 2%.
    longer <- if (method == "mcmc") method_mcmc(2, 100, 200) else method
    fixed <- function(rows) quick_fit(y ~ x, rows, family = family_student(4), hidden = 10, method = longer)
    expect_equal(width(fixed(transform(data, y = replace(y, 1, 999999)))), width(fixed(data)), tolerance = 0.05)
  })
}

test_that("ordinary columns, linear models and unstandardised data are not compressed", {
  local_seed(1)
  ordinary <- cbind(rnorm(500), runif(500), rexp(500), rpois(500, 3), rbinom(500, 1, 0.02), c(-5, -2.4, -2.3, -2.2, 0))
  expect_equal(standardise(ordinary, input_scaling(ordinary, rep(1, 500))), scale(ordinary), ignore_attr = TRUE)
  spoilt <- transform(data, x = replace(x, 1, -999))
  linear <- quick_fit(y ~ x, spoilt, hidden = 0, method = method_map(0))
  expect_equal(linear$scaling$x, list(center = mean(spoilt$x), scale = sd(spoilt$x)))
  expect_equal(predict(linear), fitted(lm(y ~ x, spoilt)), tolerance = 1e-4)
  raw <- suppressWarnings(quick_fit(y ~ x, spoilt, standardize = FALSE), classes = "bayesmlp_units")
  expect_equal(raw$scaling$x, list(center = 0, scale = 1))
})

test_that("a fold's columns are compressed by its own rows", {
  bent <- transform(data[1:60, ], x = exp(6 * x))
  fit_to <- function(rows) quick_fit(y ~ x, rows, hidden = 1, method = method_map(0.02, starts = 1))
  held_out <- rep(0:1, 30)
  part <- fit_to(bent[held_out == 0, ])
  expect_gt(part$scaling$x$width, 0)
  expect_equal(fold_model(held_out, specification(fit_to(bent)), 1L)$scaling, part$scaling)
})

test_that("a column that varies only by rounding is constant", {
  expect_message(fit <- quick_fit(y ~ x + k, cbind(data, k = c(0.3, 0.1 + 0.2))), "`k` is constant")
  expect_same_fit(fit, quick_fit(y ~ x, data))
  expect_identical(quick_fit(y ~ k, cbind(data, k = 1e9 + data$x / 1000))$design$columns, "k")
})

test_that("data far from unit scale warn if they are not standardised", {
  for (method in names(quick_methods)) {
    expect_warning(
      quick_fit(y ~ x, transform(data, y = y + 1e6), family = "gaussian", standardize = FALSE, method = method),
      "`y` is far from the scale", class = "bayesmlp_units"
    )
  }
  expect_warning(quick_fit(y ~ x, transform(data, x = x + 2000), standardize = FALSE), "`x` is far")
  expect_silent(quick_fit(y ~ x, data, standardize = FALSE))
})

test_that("plots leave room for the bulk of a compressed input", {
  spoilt <- transform(data, x = replace(x, 1, -999))
  curve <- plot(quick_fit(y ~ x, spoilt, method = "laplace"))$data
  expect_gt(diff(range(curve$fit)), 1.8)
  effects <- plot(quick_fit(y ~ x + z, spoilt, method = "laplace"), type = "effects")$data
  expect_gte(sum(abs(as.numeric(effects$value[effects$variable == "x (compressed scale)"])) < 2), 3)
  expect_silent(ggplot2::ggplot_build(plot(quick_fit(y > 0 ~ x + z, spoilt))))
})

test_that("codes do not hide a column of few values, however many they are", {
  local_seed(1)
  columns <- list(
    c(rep(997:999, 4), rbinom(188, 1, 0.5)), c(rep(-999:-997, 2), rbinom(194, 1, 0.1)),
    c(980:999, sample(0:3, 180, TRUE)), c(rep(-999, 120), sample(0:3, 80, TRUE)), c(rep(-99, 60), rep(0:1, 70))
  )
  for (x in columns) {
    rows <- data.frame(x = x, y = ifelse(abs(x) > 9, 0, x) + rnorm(200, 0, 0.2))
    # A chain with a shorter warm-up may not have found the effect yet.
    for (method in replace(quick_methods, "mcmc", list(method_mcmc(2, 150, 40, 30)))) {
      effect <- diff(predict(quick_fit(y ~ x, rows, method = method), data.frame(x = 0:1)))
      # A hidden column would have no effect. With 20 rows at a value, the effect's standard error is about 0.06.
      expect_equal(effect[[1]], mean(rows$y[x == 1]) - mean(rows$y[x == 0]), tolerance = 0.25)
    }
  }
})

test_that("a stray response is named, unless the model is robust or the tail is merely long", {
  spoilt <- transform(data, y = replace(y, 7, 999), count = replace(round(exp(1 + y)), 7, 9999))
  for (family in c("gaussian", "heteroscedastic")) {
    expect_warning(quick_fit(y ~ x, spoilt, family = family), "1 row \\(7\\)", class = "bayesmlp_stray_response")
  }
  expect_warning(quick_fit(count ~ x, spoilt, family = "poisson"), "1 row \\(7\\)")
  expect_silent(quick_fit(y ~ x, spoilt, method = method_map(0.01, loss = "huber")))
  expect_silent(quick_fit(y ~ x, spoilt, weights = as.numeric(1:200 != 7)))
  expect_silent(quick_fit(count ~ x + offset(8 * (count > 999)), spoilt, family = "poisson"))
  expect_silent(quick_fit(exp(3 * x) ~ z, data))
})

test_that("one stray row does not choose the decay", {
  fit_to <- function(rows, ...) quick_fit(y ~ x + z, rows, ..., hidden = 10, method = method_map(folds = 4, starts = 2))
  expect_lt(loss(error_of(fit_to(transform(data, x = replace(x, 1, -999)))), error_of(fit_to(data))), 0.1)
  spoilt <- fit_to(transform(data, y = replace(y, 1, 999999)), family = "student")
  expect_lt(loss(error_of(spoilt), error_of(fit_to(data, family = "student"))), 0.1)
})
