# Data as people bring it, for every method.

data <- sine_data()

for (method in names(quick_methods)) {
  fit_to <- function(...) quick_fit(..., method = method)
  label <- function(what) paste0(method, ": ", what)

  test_that(label("units do not matter"), {
    fit <- fit_to(y ~ x + z, data, family = "gaussian")
    # Powers of two lose no digit, so even a chain takes the same path.
    other <- fit_to(y ~ x + z, transform(data, x = 2^30 * x, y = 2^13 * y), family = "gaussian")
    expect_equal(predict(other) / 2^13, predict(fit))
  })

  test_that(label("each kind of two-class response gives the same fit and its own labels"), {
    high <- data$y > 0
    responses <- list(high, high + 0, factor(high, labels = c("b", "a")), ifelse(high, "s\u00ed", "no"))
    expected <- fit_to(data["x"], high)
    for (y in responses) {
      fit <- fit_to(data["x"], y)
      expect_output(print(fit), "binomial")
      expect_same_fit(fit, expected)
      expect_gt(mean(as.character(predict(fit, type = "class")) == as.character(y)), 0.8)
    }
  })

  test_that(label("a class with no rows gets no column, and one class is an error"), {
    flowers <- transform(iris, Species = factor(Species, c("none", rev(levels(Species)))))
    fit <- fit_to(Species ~ ., flowers)
    expect_identical(colnames(predict(fit)), c("virginica", "versicolor", "setosa"))
    expect_gt(mean(predict(fit, type = "class") == flowers$Species), 0.9)
    expect_error(fit_to(Species ~ ., iris[1:50, ]), "only one class")
  })

  test_that(label("predictors of every class and name are fitted"), {
    mixed <- data.frame(
      y = data$y, "caf\u00e9 size" = data$x, text = rep_len(c("a", "b", "c"), 80), flag = data$z > 0,
      grade = ordered(rep_len(1:4, 80)), day = as.Date("2020-01-01") + 1:80,
      time = as.POSIXct("2020-01-01", tz = "UTC") + 3600 * data$z,
      wait = as.difftime(1:80 %% 7, units = "hours"), check.names = FALSE
    )
    fit <- fit_to(y ~ ., mixed)
    expect_length(unique(fit$design$column_terms), 7)
    retyped <- mixed[5:1, rev(names(mixed))]
    retyped$text <- factor(retyped$text, c("z", "c", "b", "a"))
    retyped$grade <- as.character(retyped$grade)
    retyped$time <- as.POSIXlt(retyped$time)
    units(retyped$wait) <- "mins"
    expect_equal(predict(fit, retyped), predict(fit)[5:1])
    expect_error(predict(fit, replace(mixed, "day", mixed["time"])), "`day`.*Date")
  })

  test_that(label("formulas work as in lm()"), {
    degree <- 2
    formulas <- c(
      y ~ poly(x, degree) + scale(z), y ~ splines::ns(x, 3) * z, exp(y) ~ poly(x, z, degree = 2), y ~ 1
    )
    for (formula in formulas) {
      fit <- fit_to(formula, data, hidden = 0)
      expect_identical(fit$design$columns, names(coef(lm(formula, data)))[-1])
      expect_equal(predict(fit, data[3, ]), predict(fit)[3])
      expect_length(predict(fit, data[0, ]), 0)
    }
    unused <- fit_to(y ~ . - note, cbind(data, note = NA))
    expect_identical(nobs(unused), 80L)
    expect_equal(predict(unused, data), predict(unused))
  })

  test_that(label("columns with no information are named"), {
    padded <- cbind(data, same = 3, only = "a")
    expect_message(fit <- fit_to(y ~ ., padded), "`same` and `only` are constant")
    expect_same_fit(fit, fit_to(y ~ ., data))
    expect_message(fit_to(y ~ ., cbind(data, copy = data$x)), "`copy` duplicates")
    expect_silent(fit_to(y ~ ., padded, verbose = FALSE))
  })

  test_that(label("na.action is honoured"), {
    holed <- data
    holed$x[2] <- holed$y[5] <- NA
    fit <- fit_to(y ~ x, holed, na.action = na.exclude)
    expect_same_fit(fit, fit_to(y ~ x, data[-c(2, 5), ]))
    expect_identical(which(is.na(fitted(fit))), c("2" = 2L, "5" = 5L))
    expect_equal(residuals(fit), holed$y - fitted(fit))
    expect_output(print(fit), "2 observations deleted")
    expect_error(fit_to(y ~ x, holed, na.action = na.fail), "missing")
    expect_identical(nobs(fit_to(y ~ x, holed, na.action = na.pass)), sum(!is.na(holed$y)))
  })

  test_that(label("newdata gives a row for each row"), {
    fit <- fit_to(y ~ x + z, data, na.action = na.omit)
    rows <- data.frame(extra = "a", z = c(data$z[1], NA, data$z[3]), x = data$x[1:3])
    expect_equal(predict(fit, rows), replace(predict(fit)[1:3], 2, NA))
    expect_identical(predict(fit, data.frame(x = NA, z = 0)), c("1" = NA_real_))
    x <- as.matrix(data[c("x", "z")])
    expect_equal(predict(fit_to(x, data$y), x[, 2:1]), predict(fit))
    packed <- fit_to(y ~ m, data.frame(y = data$y, m = I(x)))
    expect_equal(core_problem(packed)$x, core_problem(fit)$x, ignore_attr = TRUE)
    expect_equal(predict(packed, data.frame(m = I(x[, 2:1]))), predict(packed))
  })

  test_that(label("weights, offsets and subsets take effect"), {
    counted <- cbind(data, times = rep(c(0, 1, 3, 1), 20), base = 50 * data$z)
    repeated <- counted[rep(1:80, counted$times), ]
    weighted <- fit_to(y ~ x, counted, weights = times, hidden = 0)
    plain <- fit_to(y ~ x, repeated, hidden = 0)
    expect_equal(weighted$scaling, plain$scaling)
    slopes <- function(fit) core_gradient(core_problem(fit), c(0.3, -1), FALSE)
    expect_equal(slopes(weighted), slopes(plain))
    expect_same_fit(fit_to(y ~ x, data, subset = z > 0), fit_to(y ~ x, data[data$z > 0, ]))

    shifted <- transform(counted, y = y + base)
    in_formula <- fit_to(y ~ x + offset(base), shifted)
    expect_lt(sd(residuals(in_formula)), 0.3)
    expect_equal(predict(in_formula, transform(shifted, base = base + 7)), predict(in_formula) + 7)
    expect_equal(predict(fit_to(y ~ x, shifted, offset = base), shifted), predict(in_formula))
    xy <- fit_to(shifted["x"], shifted$y, offset = shifted$base)
    expect_equal(predict(xy, shifted, offset = shifted$base), predict(in_formula))
    expect_error(predict(xy, shifted), "`offset`")
    expect_error(predict(in_formula, shifted, offset = shifted$base), "without the `offset`")
  })

  test_that(label("degenerate data give finite results"), {
    local_seed(1)
    cases <- list(
      list(data["x"], rnorm(80)), list(data["x"], 2 * data$x), list(data["x"], data$x > 0),
      list(matrix(rnorm(600), 15), rnorm(15)), list(data[1:5, 1:2], data$y[1:5]),
      list(data["x"], rep(2, 80))
    )
    for (case in cases) {
      fit <- suppressWarnings(fit_to(case[[1]], case[[2]]), classes = "bayesmlp_warning")
      mean <- predict(fit)
      expect_true(all(is.finite(c(mean, log_predictive(fit)))))
      if (is.logical(case[[2]])) expect_true(all(mean > 0 & mean < 1))
    }
  })

  test_that(label("a seed gives one fit on any cores, and predict() leaves the stream alone"), {
    local_seed(1)
    before <- .Random.seed
    fit <- fit_to(y ~ x, data, cores = 1)
    expect_identical(fit_to(y ~ x, data, cores = 2)$parameters, fit$parameters)
    expect_identical(predict(fit, cores = 1), predict(fit, cores = 2))
    expect_identical(.Random.seed, before)
    expect_false(identical(fit_to(y ~ x, data, seed = 2)$parameters, fit$parameters))
    from_stream <- function() with_seed(3, fit_to(y ~ x, data, seed = NULL))$parameters
    expect_identical(from_stream(), from_stream())
    skip_on_os("windows")
    forked <- parallel::mclapply(1:2, function(i) fit_to(y ~ x, data)$parameters, mc.cores = 2)
    expect_identical(forked[[2]], fit$parameters)
  })

  test_that(label("a saved fit holds nothing else, and predicts the same in a new process"), {
    skip_if_not_installed("callr")
    make <- function() {
      ballast <- stats::runif(1e6)
      degree <- 2
      power <- 3
      bend <- function(value) value^power
      ns <- splines::ns
      fit_to(y ~ poly(z, degree) + bend(x) + ns(x, 2), data, subset = ballast[1:80] >= 0)
    }
    fit <- make()
    file <- withr::local_tempfile()
    saveRDS(fit, file)
    expect_lt(file.size(file), 2e5)
    elsewhere <- callr::r(function(file, data) {
      loadNamespace("bayesmlp")
      stats::predict(readRDS(file), data)
    }, list(file, data))
    expect_identical(elsewhere, predict(fit, data))
  })
}

test_that("bad values are reported with their column and row", {
  with_value <- function(column, value) {
    data[[column]][7] <- value
    data
  }
  expect_error(bayesmlp(y ~ x, with_value("x", Inf)), "`x`.*row 7")
  expect_error(bayesmlp(y ~ x, with_value("y", -Inf)), "`y`.*row 7")
  expect_error(bayesmlp(y ~ x, data, weights = replace(rep(1, 80), 7, -1)), "`weights`.*row 7")
  counts <- data.frame(x = 1:3, yes = c(1, 2.5, 3), no = 2)
  expect_error(bayesmlp(cbind(yes, no) ~ x, counts, family = "binomial"), "counts.*row 2")
  expect_error(bayesmlp(y ~ x + offset(log(abs(z))), with_value("z", 0)), "exposure of zero.*row 7")
  expect_error(bayesmlp(y ~ x, data[0, ]), "no rows")
  expect_error(bayesmlp(y ~ x, transform(data, x = NA), na.action = na.omit), "`x` is missing in every row")
  expect_error(bayesmlp(y ~ x, with_value("x", "n/a")), "`x` has 80 different labels")
  expect_error(bayesmlp(y ~ x, with_value("y", "1,5")), "`y` has 80 different labels")
  expect_error(bayesmlp(y ~ dose, data), "`dose`")
})

test_that("newdata that does not match is refused, whatever the workspace holds", {
  fit <- quick_fit(y ~ x + group, cbind(data, group = c("a", "b")))
  x <- 1
  expect_error(predict(fit, data.frame(group = "a")), "lacks the column `x`")
  expect_error(predict(fit, data.frame(x = "1", group = "a")), "`x` was numeric")
  expect_error(predict(fit, data.frame(x = x, group = "c")), "`group` is \"c\"")
  expect_error(predict(fit, data.frame(x = Inf, group = "a")), "`x`.*row 1")
  expect_error(log_predictive(fit, data.frame(x = 1, group = "a")), "response `y`")
})

test_that("misspelt and ambiguous arguments are errors", {
  expect_error(bayesmlp(y ~ x, data, size = 3), "size")
  expect_error(predict(quick_fit(y ~ x, data), new_data = data), "new_data")
  expect_error(bayesmlp(cbind(x > 0, z > 0) ~ y, data), "`family`")
  expect_error(bayesmlp(y > 0 ~ x, data, family = binomial("probit")), "logit")
  expect_error(bayesmlp(y ~ x, data, family = quasipoisson), "more than Poisson's")
})

test_that("a model past the memory limit is refused", {
  withr::local_options(bayesmlp.memory_limit = 1e6)
  expect_error(bayesmlp(y ~ x, data, hidden = 200), "draws.*memory limit")
  # The matrix itself is a sixth of the limit.
  expect_error(bayesmlp(matrix(0, 2000, 10), numeric(2000)), "working copies")
})
