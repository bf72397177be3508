data <- mixed_data(120)
new <- mixed_data(300, seed = 2)
longer <- method_mcmc(chains = 2, warmup = 60, draws = 200, steps = 20)

# The mean of r - 1 - log(r), which estimates how far one predictive distribution is from the other.
divergence <- function(fit, full, rows) {
  logs <- log_predictive(fit, rows) - log_predictive(full, rows)
  mean(exp(logs) - 1 - logs)
}

test_that("its networks are some of the fit's draws, and predict as their mixture does", {
  fit <- quick_fit(number ~ x + z + kind, data, family = "gaussian", method = longer)
  small <- slim(fit, 20)
  kept <- match(small$family_parameters, fit$family_parameters)
  draws <- predict(fit, new, summary = FALSE)[kept, ]
  expect_equal(predict(small, new, summary = FALSE), draws)
  expect_equal(predict(small, new), colMeans(draws))
  sigmas <- c(named_parameters(fit, kept)$sigma)
  expect_equal(log_predictive(small, new), log(colMeans(dnorm(t(new$number - t(draws)), sd = sigmas))))
  expect_identical(slim(fit, 20, cores = 2)$parameters, small$parameters)
  expect_identical(slim(small), small)
  expect_error(slim(small, 10), "slim already")
  expect_lt(length(serialize(small, NULL)), length(serialize(fit, NULL)) / 10)
})

test_that("the chosen draws beat evenly spaced ones", {
  fit <- quick_fit(y ~ ., friedman_data(100), hidden = 10, family = "gaussian", method = longer)
  test <- friedman_data(2000, seed = 2)
  small <- slim(fit, 10)
  evenly <- sapply(1:10, function(first) {
    kept <- kept_draws(fit, seq(first, 400, by = 40), 1L)
    divergence(replace(small, names(kept), kept), fit, test)
  })
  expect_lt(divergence(small, fit, test), 0.8 * mean(evenly))
})

test_that("every family and method stays close to the full fit, with all kinds of term and missing values", {
  for (family in names(family_responses)) {
    for (method in setdiff(names(quick_methods), if (family == "flexible") "map")) {
      terms <- c(
        "gappy", "kind", "linear(z)", if (method != "map") "(1 | site)",
        if (family %in% c("poisson", "gamma")) "offset(log(exposure))"
      )
      formula <- reformulate(terms, family_responses[[family]])
      fit <- quick_fit(formula, data, family = family, method = if (method == "map") method_map(0.01) else method)
      small <- unserialize(serialize(slim(fit), NULL))
      rows <- transform(new[1:200, ], site = replace(site, 1:5, "unseen"))
      label <- paste(family, method)
      # Its imputations are its own, so rows that need them may differ, but must score about as well.
      missing <- is.na(rows$gappy)
      expect_lt(divergence(small, fit, rows[!missing, ]), 0.03, label = label)
      expect_lt(mean(log_predictive(fit, rows[missing, ]) - log_predictive(small, rows[missing, ])), 0.1, label = label)
      full <- predict(fit, rows)
      expect_lt(sqrt(mean((predict(small, rows) - full)^2)) / sd(full), 0.15, label = label)
      expect_equal(c(predict(small, rows[2, ])), c(as.matrix(predict(small, rows))[2, ]), ignore_attr = TRUE)
      expect_equal(dim(simulate(small, 3, shifted(1), rows)), c(200, 3))
      expect_identical(dim(predict(small, rows[0, ])), dim(predict(fit, rows[0, ])))
      expect_length(log_predictive(small, rows[0, ]), 0)
      expect_output(print(small), "slim.*120 were fitted")
    }
  }
})

test_that("a slim Laplace fit has the full one's joint draws", {
  for (formula in c(number ~ x + kind, number ~ x + (z | site), grade ~ x)) {
    fit <- quick_fit(formula, data, method = "laplace")
    small <- slim(fit, 1000)
    expect_equal(predict(small, new[1:5, ], summary = FALSE), predict(fit, new[1:5, ], summary = FALSE))
    expect_equal(simulate(small, 5, shifted(1), new[1:5, ]), simulate(fit, 5, shifted(1), new[1:5, ]))
  }
})

test_that("it keeps the guarantee of a monotone term, and averages over unseen levels", {
  small <- slim(quick_fit(number ~ increasing(x) + z + kind, data), 10)
  grid <- data.frame(x = seq(-2, 2, by = 0.1), z = NA, kind = "d")
  expect_true(all(diff(predict(small, grid, new_levels = "average")) >= 0))
  expect_error(predict(small, grid), "d")
})

test_that("it holds no training row, even when the call or the imputer did", {
  marked <- transform(data, name = paste0("person", 1:120), number = number + 1e6, z = z + 1e7)
  row.names(marked) <- paste0("patient", 1:120)
  marked$number[3] <- NA
  fit <- do.call(quick_fit, list(number ~ gappy + z + nchar(name), marked, family = "gaussian"))
  small <- slim(fit)
  holds <- function(object, value) length(grepRaw(value, serialize(object, NULL), fixed = TRUE)) > 0
  share_held <- function(object, values) {
    mean(sapply(na.omit(values), function(value) holds(object, writeBin(value, raw(), endian = "big"))))
  }
  expect_gt(share_held(fit, marked$z), 0.99)
  # The one that is left is the median.
  expect_lt(share_held(small, marked$z), 0.01)
  expect_equal(share_held(small, marked$number), 0)
  expect_false(holds(small, "patient") || holds(small, "person"))
  expect_null(small$imputer$blocks[[1]]$values)
  expect_equal(predict(small, marked[1, ]), predict(fit, marked[1, ]), tolerance = 1e-6)
})

test_that("its imputations have the normal's conditional mean and spread", {
  local_seed(1)
  linked <- data.frame(x = rnorm(600))
  linked <- transform(linked, z = x + rnorm(600, sd = 0.5))
  linked$y <- linked$z + rnorm(600, sd = 0.01)
  small <- slim(quick_fit(y ~ x + z, linked, hidden = 0, method = longer), 61)
  draws <- predict(small, data.frame(x = 1, z = NA), summary = FALSE)
  expect_equal(c(mean(draws), sd(draws)), c(1, 0.5), tolerance = 0.1)
})

test_that("it gives the full fit's warnings", {
  small <- slim(quick_fit(y ~ x + poly(z, 2), sine_data()))
  expect_warning(predict(small, data.frame(x = 30, z = 0)), class = "bayesmlp_extrapolation")
  expect_silent(predict(small, data.frame(x = 1, z = 0)))
  skip_if_not_installed("survival")
  small <- slim(quick_fit(survival::Surv(amount, event) ~ x, data))
  expect_warning(predict(small, new, type = "survival", times = 1e3), "past the last follow-up")
  expect_equal(dim(predict_far(small, new, type = "quantile", probs = 0.5)), c(300, 1))
})

test_that("what needs the training rows refuses it, and says why", {
  fit <- quick_fit(number ~ x + (1 | site), data)
  small <- slim(fit)
  needy <- list(
    summary, plot, fitted, residuals, predict, simulate, log_predictive, contributions, interactions, relevance, ranef,
    evidence, continue_sampling, update, as_draws, tidy, glance, augment, coef, model.frame, nobs, retrain
  )
  for (call in needy) expect_error(call(small), "a slim fit does not keep")
  expect_equal(nrow(compare_fits(fit, small, newdata = new)), 2)
  expect_equal(formula(small), formula(fit))
})

test_that("variables that are only sources of terms are read as the full fit reads them, also in one row", {
  region <- function(sites) vapply(sites, function(site) match(site, LETTERS[1:8]) %/% 4 + nchar(site)^-1, 1)
  strict <- function(sites) if (all(nzchar(sites))) region(sites) else stop("No such site.")
  data$place <- factor(data$site)
  new$place <- factor(new$site)
  terms <- c("I(kind == 'b')", "as.numeric(grade)", "toupper(kind)", "strict(site)", "(1 | place / kind)")
  for (term in terms) {
    fit <- quick_fit(reformulate(c("x", term), "number"), data, family = "gaussian")
    all <- slim(fit, 80)
    for (rows in list(1, 1:20)) expect_equal(predict(all, new[rows, ]), predict(fit, new[rows, ]), label = term)
  }
})

test_that("it has the full fit's noise, and standard errors", {
  for (family in c("gaussian", "flexible", "heteroscedastic")) {
    fit <- quick_fit(number ~ x, data, family = family)
    expect_equal(predict(slim(fit, 80), new, se.fit = TRUE), predict(fit, new, se.fit = TRUE))
  }
})

test_that("it warns if a function in the formula holds a column", {
  centre <- function(values) values - mean(data$x)
  expect_warning(slim(quick_fit(number ~ centre(x), data)), "still holds")
  middle <- mean(data$x)
  shift <- function(values) values - middle
  expect_silent(slim(quick_fit(number ~ shift(x) + poly(z, 2), data)))
})
