skip_if_not_installed("survival")

fit_flexible <- function(...) quick_fit(..., family = "flexible")

test_that("the grid is found in any unit, and only where there is one", {
  local_seed(1)
  for (case in 1:200) {
    step <- sample(c(1, 5, 0.5, 0.01, 1 / 12, 30.4375, 1e-9, exp(rnorm(1))), 1)
    origin <- step * sample(c(0, 0.5), 1)
    counts <- c(0, 1, sample(sample(c(5, 50, 2000), 1), sample(c(3, 30, 300), 1), TRUE)) + sample(-20:100, 1)
    # As a file holds them.
    grid <- find_grid(signif(origin + step * counts, 15))
    expect_equal(c(grid$step / step, abs(grid$origin) / step), c(1, origin / step))
  }
  expect_identical(grid_point(c(0.31, 0.68), find_grid(c(0.1 + 0.2, 0.3, 0.7, 1.2))), c(0.3, 0.7))
  expect_identical(find_grid(c(15, 40, 1e11))$step, 5)
  for (size in c(20, 2000)) expect_identical(find_grid(rnorm(size))$step, 0)
})

test_that("ties that chance explains get no cells, and nor do copies of rows", {
  local_seed(1)
  cells <- function(y, ...) {
    fit_flexible(y ~ x, data.frame(x = seq_along(y), y), ..., method = method_mcmc(1, 1,
      1))$response$scale$rounding$cells
  }
  # Chance is allowed to close a gap in one sample of 20. Closing every gap would give cells to all of them.
  has_cells <- function(y) {
    grid <- find_grid(y)
    !is.null(find_cells(stats::setNames(tally(y, 1 + 0 * y), c("values", "counts")), grid, c(-Inf, Inf)))
  }
  expect_lt(sum(replicate(100, has_cells(c(rpois(300, 4), 30)))), 15)
  expect_lt(sum(replicate(100, has_cells(round(rnorm(300), 2)))), 15)
  expect_null(cells(c(rep(0:5, 20), 30)))
  expect_null(cells(rnorm(50), weights = rep(20, 50)))
  expect_equal(cells(rep(c(1, 3, 6, 12), 30))[, "value"], c(1, 3, 6, 12))
})

test_that("survival at the recorded times follows Kaplan-Meier, however they were rounded", {
  visits <- c(30, 91, 183, 365, 730, 1100)
  roundings <- list(
    function(days) ceiling(days / 365.25), function(days) ceiling(days / 182.625) / 2,
    function(days) round(ceiling(days / 91.3125) / 12 * 3.1, 3),
    function(days) visits[findInterval(days, visits) + 1] / pi,
    function(days) replace(ceiling(days / 182.625) / 2, c(3, 50, 100), c(0.77, 1.31, 2.2))
  )
  for (i in some_of(seq_along(roundings), 2)) {
    lung <- transform(survival::lung, time = roundings[[i]](time))
    peer <- survival::survfit(survival::Surv(time, status) ~ 1, lung)
    fit <- quick_fit(survival::Surv(time, status) ~ age + sex, lung, method = c("mcmc", "laplace")[i %% 2 + 1])
    expect_lt(max(abs(colMeans(predict(fit, type = "survival", times = peer$time)) - peer$surv)), 0.05)
    expect_identical(unname(predict(fit, lung[1, ], type = "survival", times = 0)[1]), 1)
    # No model of a handful of values can do much better than their own shares.
    expect_lt(mean(log_predictive(fit)), 0.5)
  }
})

test_that("a rounded response gives one fit in any unit, with values on its own grid", {
  data <- transform(flexible_data("plain"), y = round(2 * y) + 8)
  linear <- function(unit) fit_flexible(y ~ x, transform(data, y = unit * y), hidden = 0, method = "laplace")
  whole <- linear(1)
  for (unit in some_of(c(0.5, 5, 0.1, 1 / 12, 1e-7), 5)) {
    fit <- linear(unit)
    expect_equal(core_problem(fit)[c("targets", "constants")], core_problem(whole)[c("targets", "constants")])
    # The search for a mode stops within its own tolerance, so the rest is compared at one mode.
    fit <- new_fit(fit, result_of(whole), fit$time)
    expect_equal(log_predictive(fit) + log(unit), log_predictive(whole))
    expect_equal(predict(fit, interval = "prediction") / unit, predict(whole, interval = "prediction"))
    expect_equal(simulate(fit, 5, seed = shifted(1)) / unit, simulate(whole, 5, seed = shifted(1)), ignore_attr = TRUE)
  }
})

test_that("a few uneven values get their own shares, and their mean", {
  local_seed(1)
  values <- c(0.5, 1.7, pi, 10)
  # Enough rows for the prior on the bends to fade.
  data <- data.frame(x = runif(1600))
  data$y <- values[1 + rbinom(1600, 3, 0.2 + 0.5 * data$x)]
  row <- data.frame(x = 0.6)
  for (method in some_of(c("mcmc", "laplace"), 2)) {
    fit <- fit_flexible(y ~ x, data, method = method)
    shares <- -diff(c(1, predict(fit, row, type = "survival", times = values)))
    overall <- -diff(c(1, colMeans(predict(fit, type = "survival", times = values))))
    expect_lt(max(abs(overall - table(data$y) / 1600)), 0.02)
    simulated <- unlist(simulate(fit, 200, shifted(1), row[rep(1, 100), , drop = FALSE]))
    expect_lt(max(abs(table(factor(simulated, values)) / 20000 - shares)), 5 * 0.5 / sqrt(20000))
    # Unless the data show that 10 is a bound, a little lies beyond it.
    beyond <- 1 - sum(shares)
    expect_lt(beyond, 0.01)
    expect_lt(abs(predict(fit, row)[[1]] - sum(shares * values)), 0.003 + 30 * beyond)
  }
})

test_that("a common value within continuous ones does not draw the rest to it", {
  data <- transform(flexible_data("plain", 300), y = replace(y, seq(1, 300, by = 3), 0))
  fit <- fit_flexible(y ~ x, data)
  expect_lt(max(log_predictive(fit)), 10)
  expect_gt(cor(predict(fit), sin(2 * data$x)), 0.85)
})

test_that("an end is a bound only if the model would have passed it", {
  local_seed(1)
  x <- runif(300, 0, 10)
  upper <- function(x, y) fit_flexible(y ~ x, data.frame(x, y), method = method_mcmc(1, 5, 5))$response$scale$upper
  # Each of these stops well within its last interval. One that all but fills it may or may not go on.
  expect_identical(c(upper(x, round(x)), upper(round(x), round(x)), upper(x, round(1.85 * sqrt(x)) / 4)), rep(Inf, 3))
  # These go far past it. Otherwise, in one sample of 100, a wider last interval explains the heap as well as a bound.
  capped <- function(sd, cap) pmin(round(x + rnorm(300, sd = sd)), cap)
  expect_identical(c(upper(x, capped(0.5, 5)), upper(x, pmin(x, 7)), upper(x, capped(1, 6) / 2)), c(5, 7, 3))
  fit <- fit_flexible(y ~ x, data.frame(x, y = -round(x) - 3), hidden = 0)
  expect_lt(max(abs(predict(fit, data.frame(x = c(-2, 12))) - c(-1, -15))), 1)
})

test_that("loo compares fits free of units, or warns that it cannot", {
  skip_if_not_installed("loo")
  compare <- function(y) {
    data <- replace(flexible_data("plain"), "y", list(y))
    scores <- lapply(c("flexible", "gaussian"), function(family) {
      suppressWarnings(loo::loo(quick_fit(y ~ x, data, family = family, hidden = 0, method = "laplace")))
    })
    min(loo::loo_compare(scores)[, "elpd_diff"])
  }
  y <- pmax(0, flexible_data("plain")$y)
  expect_warning(compare(y), "y variable")
  expect_equal(compare(round(y, 1)), compare(1000 * round(y, 1)), tolerance = 1e-3)
})

test_that("ties are counted beside a matrix of inputs or two groupings", {
  rows <- transform(sine_data(), y = round(y, 1), g = gl(8, 10), h = gl(5, 1, 80))
  for (formula in list(y ~ poly(x, 2), y ~ x + (1 | g) + (1 | h))) {
    expect_equal(quick_fit(formula, rows)$response$scale$rounding$step, 0.1, tolerance = 1e-14)
  }
})
