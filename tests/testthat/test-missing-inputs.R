# y = 2 a + b + noise, where a and b have a correlation of 0.6.
incomplete_data <- function(rows = 400, share = 0.25, seed = 1) {
  local_seed(seed)
  data <- data.frame(b = stats::rnorm(rows), idle = stats::rnorm(rows))
  data$a <- 0.6 * data$b + 0.8 * stats::rnorm(rows)
  data$y <- 2 * data$a + data$b + stats::rnorm(rows, 0, 0.5)
  data$a[stats::runif(rows) < share] <- NA
  data
}

missing_fit <- function(...) {
  quick_fit(..., na.action = na.pass, verbose = FALSE) # nolint: object_usage_linter.
}

predictive_sd <- function(fit, newdata) {
  bounds <- predict(fit, newdata, interval = "prediction", level = 0.6827)
  unname(bounds[, "upr"] - bounds[, "lwr"]) / 2
}

test_that("EM finds the normal that a plain version finds", {
  local_seed(1)
  x <- t(matrix(rnorm(240), 60) %*% chol(0.5 + diag(0.5, 4)))
  # Each row keeps one of its values.
  x[runif(240) < 0.25 & (row(x) - col(x)) %% 4 != 0] <- NA
  weights <- rep(1:2, 30)
  center <- numeric(4)
  covariance <- diag(4)
  for (iteration in 1:200) {
    sums <- diag(4, 4)
    filled <- x
    for (i in which(colSums(is.na(x)) > 0)) {
      gap <- is.na(x[, i])
      slopes <- covariance[gap, !gap, drop = FALSE] %*% solve(covariance[!gap, !gap])
      filled[gap, i] <- center[gap] + slopes %*% (x[!gap, i] - center[!gap])
      sums[gap, gap] <- sums[gap, gap] + weights[i] * (covariance[gap, gap] - slopes %*% covariance[!gap, gap])
    }
    center <- c(filled %*% weights) / 90
    covariance <- (sums + (filled - center) %*% (weights * t(filled - center))) / 94
  }
  found <- core_input_normal(x, as.numeric(weights))
  # The search stops about 0.0005 short. Leaving out the missing values would be out by 0.03.
  expect_lt(max(abs(found$center - center)), 0.004)
  expect_equal(solve(found$precision), covariance, tolerance = 0.005)
  expect_identical(found$values[!is.na(x)], x[!is.na(x)])
})

test_that("an imputation is the regression's value plus a near donor's residual, in random designs", {
  local_seed(1)
  for (case in 1:10) {
    inputs <- sample(2:9, 1)
    precision <- crossprod(matrix(rnorm(inputs^2), inputs)) + diag(inputs)
    values <- matrix(rnorm(inputs * 20), inputs)
    center <- rnorm(inputs)
    model <- list(
      center = center, precision = precision, values = values, lacks = 0 * values,
      pulls = precision %*% (values - center), weights = rep(1, 20)
    )
    gap <- seq_len(inputs) %in% sample(inputs, sample(inputs - 1, 1))
    row <- replace(rnorm(inputs), gap, NA)
    donors <- order(colSums((values - row)^2, na.rm = TRUE))[c(1, 3, 20)]
    slopes <- solve(precision)[gap, !gap, drop = FALSE] %*% solve(solve(precision)[!gap, !gap])
    expected <- values[gap, donors, drop = FALSE] + slopes %*% (row[!gap] - values[!gap, donors, drop = FALSE])
    expect_equal(core_imputations(model, cbind(row), rep(list(rbind(c(0.5, 2.5, 19.5))), 9), 3L, 0, 1L), expected)
    over_all <- rowMeans(values[gap, , drop = FALSE] + slopes %*% (row[!gap] - values[!gap, , drop = FALSE]))
    strata <- rep(list(matrix(1:20 - 0.5, 5)), 9)
    expect_equal(rowMeans(core_imputations(model, cbind(row), strata, 4L, 0, 1L)), over_all)
  }
})

test_that("a linear model's predictions with missing values match the closed form", {
  new <- data.frame(a = c(1, NA, 1, NA), b = c(1, 1, NA, NA), idle = 0)
  for (method in some_of(names(quick_methods), 3, 1)) {
    # A draw has one imputation, so it takes many to average over them.
    settings <- if (method == "mcmc") method_mcmc(chains = 2) else method
    fit <- missing_fit(y ~ a + b + idle, incomplete_data(2000), hidden = 0, method = settings)
    expect_identical(nobs(fit), 2000L)
    # `b` had no missing values in training.
    # Errors of estimation and imputation go with each row's own SD. Filling in the means would be 0.7 of it off.
    sds <- sqrt(0.25 + c(0, 2.56, 0.64, 7.4))
    expect_lt(max(abs(predict(fit, new) - c(3, 2.2, 2.6, 0)) / sds), 0.25)
    if (method == "map") next
    found <- sqrt(predict(fit, new, se.fit = TRUE)$se.fit^2 + sigma(fit)^2)
    expect_lt(max(abs(log(found / sds))), 0.3)
    expect_equal(sigma(fit), sigma(lm(y ~ a + b, incomplete_data(2000))), tolerance = 0.06)
  }
})

test_that("a curved relation between predictors is used", {
  local_seed(1)
  data <- data.frame(b = runif(500, -2, 2))
  data$a <- data$b^2 + rnorm(500, 0, 0.1)
  data$y <- data$a + rnorm(500, 0, 0.1)
  fit <- missing_fit(y ~ a + b, data, hidden = 0)
  new <- data.frame(a = NA, b = c(-1.5, 0, 1.5))
  expect_lt(max(abs(predict(fit, new) - new$b^2)), 0.2)
})

test_that("a row that has little to match donors by takes them all, in any order of the terms", {
  local_seed(2)
  data <- data.frame(x = rnorm(600), z = runif(600, 1, 5), f = sample(letters[1:3], 600, TRUE), w = rnorm(600))
  data$copy <- data$x^2 + rnorm(600, 0, 0.05)
  data$y <- with(data, 2 * x + z + 2 * (f == "b") + rnorm(600, 0, 0.3))
  new <- data.frame(x = NA, z = NA, copy = NA, f = c("a", "a", "a", NA), w = c(-1, 0, 1, NA))
  for (formula in some_of(c(y ~ x * f + z, y ~ z + x * f, y ~ x + I(x^2) + z + f, y ~ x + copy + z + f + w), 2)) {
    fit <- missing_fit(formula, data, hidden = 0, method = "laplace")
    expect_lt(max(abs(predict(fit, new) - c(3, 3, 3, 3.67))), 2.33 / 3)
    # From 61 imputations, an SD is good to 9%. A few near donors would give half of it or less.
    expect_lt(max(abs(log(predict(fit, new, se.fit = TRUE)$se.fit / c(2.31, 2.31, 2.31, 2.49)))), 0.4)
  }
})

test_that("an interaction's imputations are the products of its variables'", {
  local_seed(1)
  data <- data.frame(x = rnorm(400), z = rnorm(400), f = sample(letters[1:3], 400, TRUE), long = exp(3 * rnorm(400)))
  data$y <- 2 * data$x * data$z + rnorm(400, 0, 0.2)
  data[sample(400, 80), c("z", "long")] <- NA
  data$f[sample(400, 40)] <- NA
  fit <- missing_fit(y ~ x * z, data, hidden = 0, method = method_mcmc(chains = 2))
  # At zero the missing value does not matter, and elsewhere it does in proportion.
  sds <- predict(fit, data.frame(x = c(0, -2), z = NA), se.fit = TRUE)$se.fit
  expect_lt(sds[1], 0.1)
  expect_lt(abs(log(sds[2] / 4)), 0.4)

  fit <- missing_fit(y ~ f * z * long + x:z, data)
  x <- input_variants(fit, fit$rows, 1L)$at(5)
  for (j in seq_len(ncol(x))) x[, j] <- unstandardise(x[, j], lapply(fit$scaling$x, `[`, j))
  expect_equal(x[, "fc:z:long"], x[, "fc"] * x[, "z"] * x[, "long"])
  expect_equal(x[, "fb:long"], x[, "fb"] * x[, "long"])
  expect_false(anyNA(x))
})

test_that("being missing can predict the response, by every method", {
  data <- incomplete_data()
  data$y <- data$y + 5 * is.na(data$a)
  data$ticked <- ifelse(data$idle > 0, "yes", NA)
  data$y <- data$y + 4 * is.na(data$ticked)
  new <- data.frame(a = c(0, NA, 0), b = 0, ticked = c("yes", "yes", NA))
  for (method in names(quick_methods)) {
    fit <- missing_fit(y ~ a + b + ticked, data, method = method)
    # At one row a network is unsure, so each effect is an average over the rows' `b`.
    b <- qnorm(ppoints(50))
    means <- mapply(new$a, new$ticked, FUN = function(a, ticked) {
      mean(predict(fit, data.frame(a = a + 0.6 * b, b, ticked)))
    })
    expect_lt(max(abs(means - c(0, 5, 4))), 1)
    expect_setequal(relevance(fit)$term, c("a", "b", "ticked"))
  }
})

test_that("columns of every class, and terms made from them, may have missing values", {
  local_seed(1)
  size <- 120
  data <- data.frame(
    x = runif(size, 1, 3), f = sample(c("u", "v", "w"), size, TRUE), l = runif(size) > 0.5,
    day = as.Date("2020-01-01") + sample(300, size), o = ordered(sample(3, size, TRUE))
  )
  data$m <- matrix(rnorm(2 * size), size, dimnames = list(NULL, c("p", "q")))
  data$y <- data$x + (data$f == "u") + data$m[, 1] + rnorm(size, 0, 0.3)
  for (name in c("x", "f", "l", "day", "o")) data[[name]][c(1, sample(size, 12))] <- NA
  data$m[c(1, size + 1, sample(2 * size, 20))] <- NA
  formulas <- c(y ~ ., y ~ poly(x, 2) + f * m, y ~ splines::ns(day, 3) + log(x):l + scale(m) + factor(o) + is.na(f))
  for (k in seq_along(formulas)) {
    for (method in some_of(names(quick_methods), 3, k)) {
      fit <- missing_fit(formulas[[k]], data, method = method)
      all <- predict(fit, data)
      expect_true(all(is.finite(c(all, log_predictive(fit, data)))))
      expect_equal(all, fitted(fit))
      expect_equal(predict(fit, data[1, ]), all[1])
      expect_equal(predict(fit, data[size:1, ]), rev(all))
    }
  }
  expect_true(all(is.finite(predict(missing_fit(data$m, data$y), data$m))))
  expect_true(all(is.finite(predict(missing_fit(y ~ ., data, screen = 2), data))))
})

test_that("every family takes missing values, and every view and summary takes the fit", {
  data <- incomplete_data(150)
  responses <- list(
    student = data$y, heteroscedastic = data$y, flexible = exp(data$y / 2), binomial = data$y > 0,
    multilabel = cbind(u = data$y > 0, v = data$y > 1), ordinal = cut(data$y, 3), categorical = cut(data$y, 3),
    poisson = round(exp(data$y / 3)), negative_binomial = round(exp(data$y / 3)), gamma = exp(data$y / 3),
    zero_inflated = round(exp(data$y / 3)), tweedie = pmax(data$y, 0)
  )
  for (family in some_of(names(responses), 2)) {
    data$response <- responses[[family]]
    for (method in methods_for(family, 1)) {
      fit <- missing_fit(response ~ a + b, data, family = family, method = method)
      expect_true(all(is.finite(suppressWarnings(c(predict(fit, data[1:20, ]), log_predictive(fit, data[1:20, ]))))))
    }
  }
  for (method in names(quick_methods)) {
    for (formula in some_of(c(y ~ a, y > 0 ~ a + b), 2, nchar(method))) {
      fit <- missing_fit(formula, data, method = method)
      for (type in c("fit", "effects", "relevance", if (method != "map") "calibration", "network")) {
        expect_no_warning(ggplot2::ggplot_build(plot(fit, type)))
      }
    }
    expect_false(anyNA(c(augment(fit)$.fitted, unlist(simulate(fit, 2)), predict(fit, type = "hidden"), logLik(fit))))
    expect_output(print(summary(fit)), "Missing: +[0-9]+ rows kept that lack a \\(")
    changed <- suppressWarnings({
      if (method == "mcmc") continue_sampling(fit, 20) else prune_weights(retrain(fit, add = data[1:10, ], drop = 1), 1)
    })
    expect_gt(cor(predict(changed, data), predict(fit, data)), 0.95)
  }
})

test_that("a draw's log-likelihood averages over the imputations", {
  data <- incomplete_data(600)
  fit <- missing_fit(y ~ a + b, data, hidden = 0)
  gap <- is.na(data$a)
  scores <- colMeans(log_lik.bayesmlp(fit))
  expect_equal(mean(scores[gap]), mean(dnorm(data$y, 2.2 * data$b, sqrt(2.81), log = TRUE)[gap]), tolerance = 0.05)
  expect_equal(mean(fit$chains$log_likelihood), -600 * (log(2 * pi * sigma(fit)^2) + 1) / 2, tolerance = 0.02)
})

test_that("rows that are alike have missing values of their own", {
  fit <- missing_fit(y ~ a + b, incomplete_data(), hidden = 0)
  simulated <- simulate(fit, 40, seed = shifted(1), newdata = data.frame(a = NA, b = rep(0, 200)))
  # If they shared one, a simulation's rows would differ by the noise alone, which is a third of the whole.
  expect_equal(mean(vapply(simulated, sd, 1)), sd(unlist(simulated)), tolerance = 0.05)
  expect_gt(sd(unlist(simulated)), 1.5 * sigma(fit))

  data <- incomplete_data(100)
  weighted <- missing_fit(y ~ a + b, data, hidden = 0, weights = rep(3, 100))
  expect_identical(nrow(core_problem(weighted)$x), 100L + 2L * sum(is.na(data$a)))
  expect_equal(sigma(weighted), sigma(missing_fit(y ~ a + b, data[rep(1:100, 3), ], hidden = 0)), tolerance = 0.05)
})

test_that("a variable gets no effect from the missing values that it helps to guess", {
  data <- incomplete_data(600, 0.4)
  data$y <- data$y - data$b
  fit <- missing_fit(y ~ a + b, data, hidden = 0)
  expect_lt(diff(range(plot(fit, "effects", terms = "b")$data$estimate)), 0.8)
  expect_lt(relevance(fit)$estimate[2], 0.08)
  expect_error(get_predict.bayesmlp(fit, data), "cannot take rows with missing")
  expect_identical(nrow(get_predict.bayesmlp(fit)), sum(!is.na(data$a)))
})

test_that("held-out rows teach a fold nothing about the missing values", {
  data <- incomplete_data(90)
  folds <- rep(1:3, 30)
  by_hand <- function(score, ...) {
    fits <- lapply(1:3, function(k) missing_fit(y ~ a + b, data[folds != k, ], hidden = 0, ...))
    unsplit(Map(score, fits, split(data, folds)), folds)
  }
  fit <- missing_fit(y ~ a + b, data, hidden = 0, method = method_map(decay = c(0.1, 0.01), folds = folds))
  errors <- by_hand(function(fit, rows) predict(fit, rows) - rows$y, method = method_map(decay = 0.01))
  expect_equal(fit$cv$loss[2], mean(errors^2), tolerance = 1e-4)
  skip_if_not_installed("loo")
  for (method in some_of(c("mcmc", "laplace"), 2)) {
    scores <- suppressWarnings(loo::kfold(missing_fit(y ~ a + b, data, hidden = 0, method = method), folds = folds))
    expect_equal(unname(scores$pointwise[, 1]), unname(by_hand(log_predictive, method = method)))
  }
})

test_that("the user is told of lost rows and of empty columns", {
  data <- incomplete_data(100)
  data$y[1:2] <- NA
  data$b[3] <- NA
  lost <- sprintf(
    "%d of the 100 rows.*`a` \\(%d\\).*`y` \\(2\\).*na.pass", sum(!complete.cases(data)), sum(is.na(data$a))
  )
  expect_message(fit <- quick_fit(y ~ ., data, hidden = 0, na.action = na.omit), lost)
  expect_identical(unname(is.na(predict(fit, data))), !complete.cases(data[1:3]))
  expect_message(quick_fit(a ~ y + b, data, hidden = 0, na.action = na.pass), "values in `a` \\([0-9]+\\)[.]$")
  expect_no_message(quick_fit(y ~ b, data, hidden = 0))
  expect_no_message(fit <- quick_fit(y ~ ., data, hidden = 0, na.action = "na.pass"))
  expect_identical(c(fit$na.action), c(`1` = 1L, `2` = 2L))
  expect_identical(
    nobs(missing_fit(y ~ idle, data, hidden = 0, offset = b, weights = replace(rep(1, 100), 9, NA))), 96L
  )

  data$rare <- replace(data$idle, -(11:15), NA)
  expect_message(quick_fit(y ~ rare + b, data, hidden = 0, na.action = na.pass), "`rare` is missing in 94%")
  for (none in list(NA, NA_real_, NA_character_)) {
    data$none <- none
    expect_message(fit <- quick_fit(y ~ none + b, data, hidden = 0, na.action = na.pass), "`none`.*in every row")
    expect_equal(predict(fit, data.frame(b = 1, none = 7)), predict(fit, data.frame(b = 1, none = NA)))
  }
  data$none <- NA_real_
  expect_identical(missing_fit(y ~ splines::ns(none, 3) + b, data)$design$columns, c("b", "is.na(b)"))
})

test_that("a design of over a thousand columns is completed from the columns that correlate", {
  local_seed(1)
  x <- matrix(rnorm(80 * 1100), 80)
  x[, 900] <- x[, 3] + rnorm(80, sd = 0.1)
  new <- x[1:20, ]
  new[, 3] <- NA
  fit <- missing_fit(x, x[, 3], hidden = 0, method = method_map(1, starts = 1))
  at_mean <- replace(new, is.na(new), mean(x[, 3]))
  errors <- function(rows) sd(predict(fit, rows) - predict(fit)[1:20])
  expect_lt(errors(new), errors(at_mean) / 2)
  completed <- expected_inputs(fit, read_rows(fit, new), 1L)
  expect_gt(cor(completed[, 3], x[1:20, 3]), 0.7)
  x[1:5, 7] <- NA
  expect_true(all(is.finite(predict(missing_fit(x, x[, 3], hidden = 0, method = method_map(1, starts = 1)), new))))
})

test_that("complete data give the same fit under na.pass, and learn of missing values only when they must", {
  data <- incomplete_data(100, 0)
  fit <- missing_fit(y ~ a + b, data)
  expect_same_fit(fit, quick_fit(y ~ a + b, data))
  expect_identical(fit$imputer, list())
  new <- data.frame(a = NA, b = c(-1, 1))
  expect_identical(predict(fit, new), predict(with_imputer(fit, 1L), new))
})

test_that("a factor of many levels is completed by its levels, and tells of the other inputs", {
  local_seed(1)
  data <- data.frame(f = factor(sample(100, 800, TRUE)))
  effects <- rnorm(100)
  data$u <- rnorm(100)[data$f]
  data$y <- effects[data$f] + data$u + rnorm(800, sd = 0.2)
  holed <- transform(data, u = replace(u, 1:80, NA), f = replace(f, 81:100, NA))
  fit <- missing_fit(y ~ u + f, holed, hidden = 0)
  expect_lt(sd(predict(fit)[1:80] - data$y[1:80]), 0.25)
  # The draws meet 61 of the levels, whose SD is that of all to a tenth. An average level would have none.
  expect_equal(sd(predict(fit, data.frame(u = 0, f = NA), summary = FALSE)), sd(effects[data$f]), tolerance = 0.4)
  x <- design_matrix(fit$design, fit$rows$frame, fit$scaling$x)[81, , drop = FALSE]
  found <- input_imputations(fit, slice_rows(fit$rows, 81), x, 1L)
  indicators <- found$values * 0.5 + fit$scaling$x$center[found$cells[, 2]]
  expect_equal(indicators, round(indicators))
  expect_lte(max(colSums(round(indicators))), 1)

  # The core looks the drawn levels up, and R multiplies out their columns.
  fit <- missing_fit(y ~ f + u, holed, hidden = 16)
  last <- vapply(1:2, function(chain) {
    log_likelihood(fit, 40 * chain, filled_rows(fit, fit$rows, fit$chains$states[[chain]]$imputations))
  }, 1)
  expect_equal(fit$chains$log_likelihood[c(40, 80)], last, tolerance = 1e-6)
})
