# Each kind of response and of data goes through each other package, or is refused by name.
for (package in c("loo", "rstantools", "survival")) skip_if_not_installed(package)
data <- mixed_data()

cases <- list(
  "extra zeros" = list(count ~ x + kind + offset(log(exposure)), family = "zero_inflated"),
  "amounts with zeros" = list(I(amount * (amount > 0.5)) ~ x + kind + offset(log(exposure)), family = "tweedie"),
  "negative binomial" = list(count ~ x + kind + offset(log(exposure)), family = "negative_binomial"),
  gamma = list(amount ~ x + kind, family = "gamma"),
  ordinal = list(grade ~ x + kind, family = "ordinal"),
  flexible = list(count ~ x + kind, family = "flexible"),
  censored = list(survival::Surv(amount, event) ~ x + kind),
  missing = list(number ~ gappy + z + kind, na.action = na.pass),
  groups = list(number ~ x + kind + (1 | site)),
  "groups and missing values" = list(yes ~ gappy + kind + (1 | site), na.action = na.pass)
)
rows <- data[c(1, 3:5), ]

for (name in names(cases)) {
  for (method in some_of(c("mcmc", "laplace"), 2, match(name, names(cases)))) {
    fit <- suppressWarnings(do.call(quick_fit, c(cases[[name]], list(data = data, method = method))))
    draws <- predict(fit, rows, summary = FALSE)

    test_that(paste("broom, loo and posterior take a fit with", name, "by", method), {
      expect_equal(tidy(fit)$estimate, summary(fit)$effects$estimate)
      expect_identical(glance(fit)$nobs, nrow(data))
      for (augmented in list(augment(fit, interval = "confidence"), augment(fit, newdata = data))) {
        expect_equal(unlist(augmented[grep("^.fitted", names(augmented))]), c(fitted(fit)), ignore_attr = TRUE)
      }
      held_out <- suppressWarnings(loo::loo(fit))$pointwise
      own <- log(colMeans(exp(rstantools::log_lik(fit))))
      expect_equal(held_out[, "elpd_loo"] + held_out[, "p_loo"], own, ignore_attr = TRUE)
      expect_equal(sum(own), sum(log_predictive(fit)), tolerance = 0.05)
      folds <- suppressWarnings(loo::kfold(fit, K = 2))
      expect_true(is.finite(folds$estimates[1]) && folds$estimates[1] < sum(own))
      expect_equal(c(posterior::subset_draws(as_draws(fit, rows), "mu")), c(draws))
    })

    test_that(paste("marginaleffects takes a fit with", name, "by", method), {
      skip_without_marginaleffects()
      expect_equal(marginaleffects::predictions(fit, rows)$estimate, apply(matrix(draws, nrow(draws)), 2, median))
      change <- predict(fit, transform(rows, kind = "b"), summary = FALSE) -
        predict(fit, transform(rows, kind = "a"), summary = FALSE)
      averages <- apply(array(change, c(nrow(change), nrow(rows), length(fit$response$means))), c(1, 3), mean)
      compared <- marginaleffects::avg_comparisons(fit, rows, variables = list(kind = c("a", "b")))
      expect_equal(compared$estimate, apply(averages, 2, median))
      slopes <- suppressWarnings(marginaleffects::avg_slopes(fit), classes = "bayesmlp_complete_rows")
      expect_true(all(is.finite(slopes$conf.low)))
      if (grepl("missing", name)) expect_error(marginaleffects::predictions(fit, data), "missing predictors")
    })
  }

  test_that(paste("parsnip fits or refuses a model with", name), {
    skip_if_not_installed("parsnip")
    data$yes <- factor(data$yes)
    classes <- all.vars(cases[[name]][[1]])[1] %in% c("grade", "yes")
    model <- parsnip::mlp(if (classes) "classification" else "regression", hidden_units = 3)
    model <- rlang::inject(
      parsnip::set_engine(model, "bayesmlp", !!!cases[[name]][-1], method = !!quick_methods$mcmc, seed = shifted(1))
    )
    train <- function() suppressWarnings(parsnip::fit(model, cases[[name]][[1]], data))
    if (name == "censored") {
      return(expect_error(train(), "Surv"))
    }
    arguments <- utils::modifyList(list(family = if (!classes) "gaussian"), cases[[name]])
    expected <- predict(do.call(quick_fit, c(cases[[name]][1], arguments, list(data = data, hidden = 3))), data)
    predicted <- as.matrix(predict(train(), data, type = if (classes) "prob" else "numeric"))
    expect_equal(tail(c(predicted), length(expected)), c(expected), ignore_attr = TRUE)
  })
}
