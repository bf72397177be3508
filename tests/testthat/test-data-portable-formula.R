# A saved fit holds the values that its terms need and the rows that it was fitted to, and nothing else.

secret <- paste0("hunter", "2")
data <- transform(sine_data(), g = sprintf("site%d", 1:8))

holds <- function(fit, text = secret) {
  length(grepRaw(text, serialize(fit, NULL), fixed = TRUE)) > 0
}

# The fit is that of a `plain` formula, and predicts with nothing but itself.
expect_sealed <- function(fit, plain, rows = data) {
  testthat::expect_false(holds(fit))
  expected <- predict(quick_fit(plain, rows, method = "map"), rows) # nolint: object_usage_linter.
  testthat::expect_equal(predict(unserialize(serialize(fit, NULL)), rows), expected)
}

predict <- predict_far
fit_map <- function(...) quick_fit(..., method = "map")

test_that("a value that a term takes from a larger object is kept without it", {
  cfg <- list(k = 2, password = secret, inner = list(key = secret, k = 2))
  settings <- list2env(cfg)
  named <- c(k = "2", password = secret)
  others <- data.frame(age = 1:3, name = secret)
  field <- "k"
  k <- secret
  formulas <- c(
    y ~ poly(x, cfg$k), y ~ poly(x, cfg[["k"]]), y ~ poly(x, cfg[[1]]), y ~ poly(x, cfg$inner$k),
    y ~ poly(x, cfg[[field]]), y ~ poly(x, settings$k), y ~ poly(x, with(cfg, k)), y ~ poly(x, mean(others$age)),
    y ~ poly(x, as.numeric(named["k"])), y ~ poly(x, ncol(others)), y ~ poly(x, others[2, "age"])
  )
  for (formula in formulas) {
    fit <- fit_map(formula, data)
    expect_sealed(fit, y ~ poly(x, 2))
    expect_identical(formula(fit)[[3]], formula[[3]])
    expect_identical(fit$design$columns, names(coef(lm(formula, data)))[-1])
  }
  expect_sealed(fit_map(y ~ with(cfg, x^k), data), y ~ I(x^2))
  expect_sealed(fit_map(y ~ sapply(x, function(k) k^cfg$k), data), y ~ I(x^2))
})

test_that("a user's function keeps what it reads, and no object that only shares a local's name", {
  token <- value <- i <- secret
  cfg <- list(k = 2, password = secret)
  power <- 1
  functions <- list(
    function(v) {
      token <- v^2
      token
    },
    function(v) vapply(v, function(value) value^2, 1),
    function(v) {
      for (i in 2) v <- v^i
      v
    },
    function(v) v^cfg$k, function(v) v^cfg[[1]], function(v, options = cfg) v^options$k,
    function(v) with(list(token = 2), v^token),
    function(v) {
      power <- power + 1
      v^power
    },
    (function(options, unused) function(v) v^options$k)(cfg, secret)
  )
  for (f in functions) expect_sealed(fit_map(y ~ f(x), data), y ~ I(x^2))
  g <- function(v, options) v^options$k
  expect_sealed(fit_map(y ~ g(x, cfg), data), y ~ I(x^2))
  tools <- list(square = function(v) v^cfg$k, password = secret)
  expect_sealed(fit_map(y ~ tools$square(x), data), y ~ I(x^2))
})

test_that("what only new rows will need is kept", {
  cap <- 10
  rates <- list(a = 1, b = 2, c = 7)
  capped <- function(v) if (any(v > 5)) pmin(v, cap) else v
  rate <- function(labels) unlist(rates[labels])
  fit <- fit_map(y ~ capped(x) + rate(h), transform(data, h = c("a", "b")), hidden = 0)
  rm(cap, rates)
  plain <- fit_map(y ~ x + h, transform(data, h = 1:2), hidden = 0)
  expect_equal(predict(fit, data.frame(x = 50, h = "c")), predict(plain, data.frame(x = 10, h = 7)))
})

test_that("columns that are taken from a table are kept without it", {
  people <- cbind(data, name = secret)
  listed <- as.list(people)
  expected <- unname(predict(fit_map(y ~ x, data)))
  for (formula in c(people$y ~ people$x, people[["y"]] ~ people[, 1], listed$y ~ listed$x, people$y ~ with(people,
    x))) {
    fit <- fit_map(formula)
    expect_false(holds(fit))
    expect_equal(unname(predict(fit)), expected)
    # lm() would give the training rows' predictions.
    expect_error(predict(fit, data), "lacks the column")
  }
  expect_identical(fit_map(data$y ~ ., data[1:3])$design$columns, c("x", "z"))
  packed <- data["y"]
  packed$people <- people
  fit <- fit_map(y ~ people$x, packed)
  expect_false(holds(fit))
  expect_equal(unname(predict(fit, packed)), expected)
})

test_that("the labels of rows that were left out are gone", {
  rows <- transform(data, g = factor(replace(g, 1:3, secret)), f = factor(replace(rep(c("a", "b"), 40), 1:3, secret)))
  row.names(rows)[1] <- secret
  holed <- transform(rows, y = replace(y, 1:3, NA))
  for (formula in c(y ~ x + (1 | g), y ~ x + (1 | factor(g)), y ~ x + relevel(f, "b") + (1 | g:f), y ~ x * f)) {
    expect_false(holds(quick_fit(formula, rows, subset = -(1:3))))
    expect_false(holds(quick_fit(formula, holed)))
  }
  # A term that uses the levels' codes needs them all.
  rows$grade <- factor(rep(c("a", "b"), 40), c("a", "b", "c", "d"))
  by_code <- fit_map(y ~ as.integer(grade), rows, hidden = 0)
  plain <- fit_map(y ~ code, transform(rows, code = as.integer(grade)), hidden = 0)
  expect_equal(predict(by_code, data.frame(grade = "d")), predict(plain, data.frame(code = 4)))
})

test_that("a call that was given values keeps only the fitted rows, and can still be updated", {
  people <- cbind(data, name = secret, w = 1:2)
  people$g[1] <- secret
  keep <- function(frame) stats::na.omit(frame)
  fit <- do.call(bayesmlp, list(
    y ~ . - name - w, people, hidden = 0, method = "laplace", seed = shifted(1), weights = people$w, subset = -1,
    na.action = keep, family = gaussian()
  ))
  expect_false(holds(fit))
  expect_equal(predict(update(fit)), predict(fit))
  xy <- do.call(bayesmlp, list(
    people[c("x", "g")], people$y, hidden = 0, method = "laplace", seed = shifted(1), subset = -1
  ))
  expect_false(holds(xy))
  expect_equal(predict(update(xy)), predict(xy))
  skip_if_not_installed("parsnip")
  model <- parsnip::set_engine(parsnip::mlp("regression", hidden_units = 2), "bayesmlp", method = "map")
  expect_false(holds(suppressWarnings(parsnip::fit(model, y ~ x, people))$fit))
})

test_that("the script that a formula came from is not kept", {
  script <- c(
    paste0("# ", secret), "square <- function(v, by = function(u) { u }) { by(v)^2 }",
    "quick_fit(y ~ square(x) + sapply(z, function(v) { v }), data, hidden = 0, method = 'laplace',",
    "  na.action = function(f) f)"
  )
  expect_false(holds(eval(parse(text = script, keep.source = TRUE))))
})

test_that("update() finds a part that only the fit still has", {
  fit <- (function(cfg, rows = data) {
    bayesmlp(y ~ poly(x, cfg$k), data, 0, method = "laplace", seed = shifted(1))
  })(list(k = 2))
  expect_same_fit(update(fit, . ~ . + z), bayesmlp(y ~ poly(x, 2) + z, data, 0, method = "laplace", seed = shifted(1)))
})
