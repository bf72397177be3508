data <- mixed_data()
fit <- quick_fit(number ~ x + (1 | site), data, hidden = 0)
typical <- predict(fit, data[1:3, ], re.form = NA, summary = FALSE)

test_that("other packages' arguments are taken or let through, and a typo is not", {
  expect_identical(predict(fit, data[1:3, ], re_formula = NA, summary = FALSE), typical)
  expect_identical(posterior_epred.bayesmlp(fit, data[1:3, ], re_formula = NA, allow_new_levels = TRUE), typical)
  expect_identical(predict(fit, allow.new.levels = TRUE), predict(fit))
  expect_identical(tidy(fit, effects = "fixed", parametric = TRUE, dfcom = 9, vcov = NULL), tidy(fit))
  expect_equal(tidy(fit, exponentiate = TRUE)$conf.low, exp(tidy(fit)$conf.low))

  for (method in list(predict, simulate, tidy, glance, augment, posterior_epred.bayesmlp, log_lik.bayesmlp)) {
    expect_error(method(fit, re.fomr = NA), "re.fomr")
  }
  expect_error(tidy(fit, effects = "ran_vals"), "ran_vals.*cannot\\sbe\\sused")
  expect_error(predict(fit, re.form = NA, re_formula = NA), "not both")
  expect_error(tidy(quick_fit(number ~ x, data), exponentiate = TRUE), "hidden = 0")
})

test_that("augment() takes what predict() takes", {
  rows <- data[1:3, ]
  expect_equal(augment(fit, newdata = rows, re.form = NA)$.fitted, unname(colMeans(typical)))
  expected <- predict(fit, rows, interval = "prediction", level = 0.5, se.fit = TRUE, ndraws = 9)
  augmented <- augment(fit, newdata = rows, interval = "prediction", level = 0.5, se_fit = TRUE, ndraws = 9, cores = 1)
  expect_equal(
    as.matrix(augmented[c(".fitted", ".lower", ".upper", ".se.fit", ".resid")]),
    cbind(expected$fit, expected$se.fit, rows$number - expected$fit[, 1]), ignore_attr = TRUE
  )
  quantiles <- augment(fit, type.predict = "quantile", probs = c(0.1, 0.9))
  expect_equal(quantiles$`.quantile_90%`, unname(predict(fit, type = "quantile", probs = 0.9)[, 1]))
  several <- quick_fit(cbind(number, other) ~ x, data, hidden = 0)
  expect_equal(
    augment(several, type = "survival", times = 0:1, interval = "confidence")$.lower_1_other,
    unname(predict(several, type = "survival", times = 0:1, interval = "confidence")[, "lwr", "1", "other"])
  )
})

test_that("tidybayes passes its arguments on", {
  skip_if_not_installed("tidybayes")
  draws <- tidybayes::add_epred_draws(data[1:3, ], fit, re_formula = NA)
  expect_equal(draws$.epred, c(typical))
  expect_identical(nrow(tidybayes::add_predicted_draws(data[1:3, ], fit, ndraws = 5, allow_new_levels = TRUE)), 15L)
})

test_that("mice pools a linear model's coefficients as it does lm()'s", {
  skip_if_not_installed("mice")
  imputed <- mice::mice(data[c("number", "gappy", "z")], m = 3, maxit = 1, printFlag = FALSE, seed = shifted(1))
  pooled <- function(fitter) summary(mice::pool(lapply(mice::complete(imputed, "all"), fitter)))
  ours <- pooled(function(rows) quick_fit(number ~ ., rows, hidden = 0, method = method_map(0)))
  theirs <- pooled(function(rows) lm(number ~ ., rows))
  expect_equal(ours[c("term", "estimate")], theirs[c("term", "estimate")], tolerance = 1e-4)
  expect_equal(ours$std.error, theirs$std.error, tolerance = 0.03)
})

test_that("mice pools each of a network's effects by itself", {
  skip_if_not_installed("mice")
  imputed <- mice::mice(data[c("number", "gappy", "kind")], m = 2, maxit = 1, printFlag = FALSE, seed = shifted(1))
  fits <- lapply(mice::complete(imputed, "all"), function(rows) quick_fit(number ~ ., rows))
  pooled <- summary(suppressWarnings(mice::pool(fits)))
  figures <- function(name) sapply(fits, function(fit) tidy(fit)[[name]])
  expect_identical(as.character(pooled$term), c("gappy [slope]", "kind [b - a]", "kind [c - a]"))
  expect_equal(pooled$estimate, rowMeans(figures("estimate")))
  expect_equal(pooled$std.error^2, rowMeans(figures("std.error")^2) + 1.5 * apply(figures("estimate"), 1, var))
})

test_that("gtsummary shows each effect under its variable and its contrast", {
  skip_if_not_installed("gtsummary")
  skip_if_not_installed("broom.helpers")
  network <- quick_fit(amount ~ log(exposure) + kind, data)
  for (comparison in c("difference", "ratio")) {
    body <- gtsummary::tbl_regression(network, comparison = comparison)$table_body
    expect_identical(unname(body$label[body$row_type == "label"]), c("exposure", "kind"))
    expect_equal(body$estimate[body$row_type == "level"], tidy(network, comparison = comparison)$estimate)
    expect_match(body$coefficients_label, "Average effect")
  }
  expect_error(gtsummary::tbl_regression(network, exponentiate = TRUE), "ratio")
})

test_that("marginaleffects gives survival probabilities, at given times or at each row's own", {
  skip_without_marginaleffects()
  skip_if_not_installed("survival")
  network <- quick_fit(survival::Surv(amount, event) ~ x + kind, data)
  compared <- function(...) {
    suppressWarnings(marginaleffects::avg_comparisons(network, variables = "kind", type = "survival", ...))$estimate
  }
  expected <- tidy(network, times = 1)$estimate[-1]
  expect_equal(compared(times = 1), expected)
  expect_equal(compared(newdata = transform(data, amount = 1)), expected)
})

test_that("parameters and modelsummary give the coefficients, or a network's average effects", {
  skip_if_not_installed("parameters")
  table <- parameters::model_parameters(fit, ci = 0.9)
  expect_equal(cbind(table$Coefficient, table$CI_low, table$CI_high), cbind(coef(fit), confint(fit, level = 0.9)),
               ignore_attr = TRUE)
  network <- quick_fit(number ~ x + kind, data)
  expect_equal(parameters::model_parameters(network)$Coefficient, summary(network)$effects$estimate)
  expect_output(print(parameters::model_parameters(network)), "Average effect")
  expect_error(parameters::model_parameters(fit, vcov = "HC3"), "vcov")

  skip_if_not_installed("modelsummary")
  for (source in c("easystats", "broom")) {
    withr::local_options(modelsummary_get = source)
    table <- modelsummary::modelsummary(fit, output = "data.frame", fmt = 6)
    expect_equal(as.numeric(table[table$statistic == "estimate", 4]), unname(coef(fit)), tolerance = 1e-4)
  }
})

test_that("insight and ggeffects take a fit for a model", {
  skip_without_marginaleffects()
  skip_if_not_installed("ggeffects")
  network <- quick_fit(number ~ x + z, data)
  expect_equal(range(insight::get_datagrid(network, "x", digits = 9)$x), range(data$x))
  expected <- median(rowMeans(predict(network, transform(data, x = 1), summary = FALSE)))
  expect_equal(ggeffects::ggaverage(network, "x [0, 1]")$predicted[2], expected)
})
