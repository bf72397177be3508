skip_if_not_installed("survival")
skip_if_not_installed("boot")
Surv <- survival::Surv # nolint: object_name_linter.
residents <- subset(boot::channing, exit > entry)
formula <- Surv(entry, exit, cens) ~ sex
women <- data.frame(sex = "Female")

test_that("survival curves allow for the age of entry, as survfit()'s do", {
  ages <- c(900, 1000, 1100)
  peer <- summary(survival::survfit(formula, residents, subset = sex == "Female"), times = ages)
  for (method in some_of(list(method_mcmc(4, 80, 60), "laplace"), 2)) {
    fit <- quick_fit(formula, residents, method = method)
    # Taken to have entered at birth, they would have 0.97, 0.76 and 0.31, which is 2.6 to 3.8 standard errors more.
    expect_lt(max(abs(predict(fit, women, type = "survival", times = ages) - peer$surv) / peer$std.err), 1.8)
  }
  simulated <- unlist(simulate(fit, 3000, newdata = women))
  expect_gt(min(simulated), min(residents$entry))
  expect_lt(abs(mean(simulated) - predict(fit, women)), 4 * sd(simulated) / sqrt(3000) + 1)
  expect_lt(abs(mean(simulated <= predict(fit, women, type = "quantile", probs = 0.2)[1]) - 0.2), 0.035)
  expect_equal(c(predict(fit, women, type = "survival", times = min(residents$entry))), 1)
})

test_that("quantiles agree with the survival curve where hardly anyone would have entered", {
  fit <- quick_fit(formula, residents, hidden = 0, method = method_mcmc(1, 30, 20))
  fit$parameters[1, ] <- fit$parameters[1, ] - 20
  fit$family_parameters[2, ] <- 1e-40
  expect_lt(max(entered_shares(mixture_source(fit, 1L)(slice_rows(fit$rows, 1)))), 1e-17)
  median <- c(predict(fit, women, type = "quantile", probs = 0.5))
  above <- c(predict(fit, women, type = "survival", times = median - 1:0))
  expect_true(above[1] > 0.5 && above[2] <= 0.5)
})

test_that("splitting a subject's time changes nothing, whatever the order of the rows", {
  local_seed(1)
  residents$x <- rnorm(nrow(residents))
  pieces <- survival::survSplit(Surv(entry, exit, cens) ~ ., residents, cut = c(850, 900.5, 1000))
  fit_to <- function(rows) quick_fit(Surv(entry, exit, cens) ~ sex + x, rows, hidden = 0, method = "laplace")
  whole <- fit_to(residents)
  curves <- function(fit) predict(fit, residents[1:5, ], type = "survival", times = c(900, 1100))
  for (rows in list(pieces, pieces[sample(nrow(pieces)), ])) {
    split <- fit_to(rows)
    expect_identical(nobs(split), nobs(whole))
    expect_equal(curves(split), curves(whole), tolerance = 0.005)
  }
  one <- quick_fit(formula, residents, method = method_mcmc(1, 20, 1))
  expect_equal(sum(log_predictive(one, pieces)), sum(log_predictive(one, residents)))
})

test_that("a covariate that changes has its effect while it holds", {
  local_seed(1)
  switch <- runif(600, 0, 1.5)
  lived <- rexp(600)
  lived <- ifelse(lived < switch, lived, switch + rexp(600, 1 / 3))
  rows <- rbind(
    data.frame(start = 0, stop = pmin(lived, switch), dead = lived < switch, on = 0),
    data.frame(start = switch, stop = pmin(lived, 5), dead = lived < 5, on = 1)[lived > switch, ]
  )
  fit <- quick_fit(Surv(start, stop, dead) ~ on, rows, method = method_mcmc(2, 80, 60))
  chances <- predict(fit, data.frame(on = 0:1), type = "survival", times = c(0.5, 1))
  # The hazards' standard errors are about a tenth of them.
  expect_lt(max(abs(log(log(chances[, 1] / chances[, 2]) / 0.5 / c(1, 1 / 3)))), 0.4)
})

test_that("cross-validation needs the subjects, and a start at its stop is named", {
  expect_error(bayesmlp(formula, boot::channing), "5\\srows\\s.57,\\s352")
  fit <- quick_fit(formula, boot::channing, subset = exit > entry, hidden = 0, method = "laplace")
  expect_error(log_predictive(fit, boot::channing[55:58, ]), "1\\srow\\s.57")
  skip_if_not_installed("loo")
  for (method in list(loo::loo, loo::kfold, loo::waic)) expect_error(method(fit), "subject")
  pairs <- (seq_len(462) + 1) %/% 2
  scores <- suppressWarnings(loo::loo(fit, group = pairs))$pointwise
  expect_identical(nrow(scores), length(unique(pairs[fit$rows$index][fit$rows$weights > 0])))
  expect_true(is.finite(suppressWarnings(loo::kfold(fit, 2, group = pairs))$estimates[1]))
})
