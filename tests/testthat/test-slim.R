data <- mixed_data(120)
new <- mixed_data(300, seed = 2)
longer <- method_mcmc(chains = 2, warmup = 60, draws = 200, steps = 20)

# The Kullback-Leibler divergence of one predictive distribution from the `full` one: the mean of r - 1 - log(r), where
# r is the ratio of their densities at responses from the full one.
# Each row adds at `most` so much, since a few large counts, which 40 draws cannot all cover, would decide it.
divergence <- function(fit, full, rows, most = 0.3) {
  y <- suppressWarnings(simulate(full, 1, shifted(1), rows))[[1]]
  logs <- log_predictive(fit, rows, y) - log_predictive(full, rows, y)
  mean(pmin(exp(logs) - 1 - logs, most))
}

holds <- function(object, value) {
  if (is.numeric(value)) value <- writeBin(value, raw(), endian = "big")
  length(grepRaw(value, serialize(object, NULL), fixed = TRUE)) > 0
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
  test <- friedman_data(1000, seed = 9)
  ratios <- sapply(1:4, function(seed) {
    fit <- quick_fit(y ~ ., friedman_data(100, seed = seed), hidden = 10, family = "gaussian", method = longer)
    small <- slim(fit, 10)
    evenly <- sapply(c(1, 11, 21, 31), function(first) {
      kept <- kept_draws(fit, seq(first, 400, by = 40), 1L)
      divergence(replace(small, names(kept), kept), fit, test)
    })
    divergence(small, fit, test) / mean(evenly)
  })
  # Each is about 0.7, give or take 0.12. With no choice, it would be 1.
  expect_lt(mean(ratios), 0.92)
})

test_that("every family and method stays close to the full fit, with all kinds of term and missing values", {
  local_quick_choice()
  for (family in some_of(names(family_responses), 2)) {
    for (method in methods_for(family)) {
      terms <- c(
        "gappy", "kind", "linear(z)", if (method != "map") "(1 | site)",
        if (family %in% c("poisson", "gamma")) "offset(log(exposure))"
      )
      formula <- reformulate(terms, family_responses[[family]])
      fit <- quick_fit(formula, data, family = family, method = if (method == "map") method_map(0.01) else method)
      small <- unserialize(serialize(slim(fit), NULL))
      rows <- transform(new[1:200, ], site = replace(site, 1:5, "unseen"))
      label <- paste(family, method)
      missing <- is.na(rows$gappy)
      expect_lt(divergence(small, fit, rows[!missing, ]), 0.03, label = label)
      # Imputing each value's mean would give the Gaussian family about 0.1.
      expect_lt(divergence(small, fit, rows[rep(which(missing), 6), ]), 0.05, label = label)
      # Under a log link, the largest few means would decide their SD.
      type <- if (has_link(fit, "log")) "link" else "response"
      values <- lapply(list(fit, small), predict, rows, type)
      if (family == "zero_inflated" && method != "map") {
        # The log odds of an extra zero vary far less between rows than between draws, so their posterior SD is the
        # measure. Forty draws taken at random would miss by 0.16 of it.
        errors <- (values[[2]] - values[[1]]) / predict(fit, rows, type, se.fit = TRUE)$se.fit
        expect_lt(sqrt(mean(errors[, 2]^2)), 0.4, label = label)
        values <- lapply(values, function(links) links[, 1])
      }
      expect_lt(sqrt(mean((values[[2]] - values[[1]])^2)) / sd(values[[1]]), 0.15, label = label)
      expect_equal(c(predict(small, rows[2, ], type)), as.matrix(predict(small, rows, type))[2, ], ignore_attr = TRUE)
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
  share_held <- function(object, values) mean(sapply(na.omit(values), holds, object = object))
  expect_gt(share_held(fit, marked$z), 0.99)
  expect_equal(share_held(small, marked$z), 0)
  expect_equal(share_held(small, marked$number), 0)
  expect_false(holds(small, "patient") || holds(small, "person"))
  expect_null(small$imputer$blocks[[1]]$values)
  expect_equal(predict(small, marked[1, ]), predict(fit, marked[1, ]), tolerance = 1e-6)
})

test_that("it holds no group's own inputs, and imputes a known group's as a new group's", {
  local_quick_choice()
  local_seed(1)
  people <- data.frame(id = rep(1:30, each = 4), income = rep(rlnorm(30, 10), each = 4), hours = rnorm(120))
  people$y <- log(people$income) + people$hours + rnorm(120)
  for (method in c("mcmc", "laplace")) {
    for (rows in list(people, transform(people, income = replace(income, 1:6, NA)))) {
      fit <- quick_fit(y ~ income + hours + (1 | id), rows, method = method)
      small <- slim(fit)
      # Any number in it, in the data's units or standardised.
      numbers <- numbers_in(small)
      incomes <- unique(people$income)
      standard <- c(standardise(cbind(incomes), lapply(fit$scaling$x, `[`, 1)))
      # A long tail's origin is one of its quantiles.
      is_held <- function(value) any(abs(numbers / value - 1) < 1e-9, na.rm = TRUE)
      expect_lte(sum(sapply(incomes, is_held) | sapply(standard, is_held)), 1)
      expect_equal(small$rows$data$income, mean(rows$income, na.rm = TRUE))
      expect_null(small$imputer$grouped)
      lacking <- data.frame(id = c(9, 99), income = NA, hours = 0)
      expect_equal(diff(predict(small, lacking, re.form = NA))[[1]], 0)
    }
  }
})

test_that("it holds no label that only a term, a weight or a fold was made from", {
  named <- transform(data, name = factor(paste0(c("A", "B", "C"), "_person", 1:120)))
  named$coded <- structure(rep(1:3, 40), labels = c(one_person = 1))
  formulas <- c(
    number ~ substr(name, 1, 1), number ~ x + (1 | substr(name, 1, 1)), startsWith(as.character(name), "A") ~ x,
    number ~ nchar(as.character(name)) + log(coded)
  )
  for (formula in formulas) {
    fit <- quick_fit(formula, named)
    small <- slim(fit, 80)
    expect_true(holds(fit, "person"))
    expect_false(holds(small, "person"))
    for (rows in list(1, 1:5)) expect_equal(log_predictive(small, named[rows, ]), log_predictive(fit)[rows])
  }
  folded <- quick_fit(number ~ x, named, method = method_map(c(0.1, 0.01), paste0("person", rep(1:3, 40))))
  expect_false(holds(slim(folded), "person"))
})

test_that("it reads a status of 1 and 2 as the full fit does", {
  skip_if_not_installed("survival")
  rows <- transform(data, status = 1 + (seq_along(x) %% 3 == 0))
  fit <- quick_fit(survival::Surv(amount, status) ~ x, rows)
  expect_equal(log_predictive(slim(fit, 80), rows[1:2, ]), log_predictive(fit)[1:2])
})

test_that("its imputations have the normal's conditional mean and spread", {
  local_seed(1)
  linked <- data.frame(x = rnorm(600))
  linked <- transform(linked, z = x + rnorm(600, sd = 0.5))
  linked$y <- linked$z + rnorm(600, sd = 0.01)
  small <- slim(quick_fit(y ~ x + z, linked, hidden = 0, method = longer), 61)
  draws <- predict(small, data.frame(x = 1, z = NA), summary = FALSE)
  line <- lm(z ~ x, linked)
  expect_equal(c(mean(draws), sd(draws)), c(sum(coef(line)), sigma(line)), tolerance = 0.05)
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
  small <- slim(fit, 80)
  needy <- list(
    summary, plot, fitted, residuals, predict, simulate, log_predictive, contributions, interactions, relevance, ranef,
    evidence, continue_sampling, update, as_draws, tidy, glance, augment, coef, model.frame, nobs, retrain
  )
  for (call in some_of(needy, 2)) expect_error(call(small), "a slim fit does not keep")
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

test_that("it keeps a noise that was worked out from the rows, and has none where the family has none", {
  local_quick_choice()
  fit <- quick_fit(number ~ x, data, family = "heteroscedastic")
  expect_identical(sigma(slim(fit, 5)), sigma(fit))
  expect_error(sigma(slim(quick_fit(count ~ x, data, family = "poisson"), 5)), "no noise scale")
})
