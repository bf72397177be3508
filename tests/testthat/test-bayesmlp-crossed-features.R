# Faults hide where features meet. Each case draws a family, a method and any of weights, an offset, groups, missing
# values, a factor, a Gaussian process and a linear, monotone or varying effect. Weights are frequencies or a survey's.
# It holds the fit, and its slim form, to what must be true of every model.

skip_if_not_installed("survival")

# From a link and a unit. Those that `scale` have units to change.
crossed_responses <- list(
  gaussian = function(link) link + rnorm(length(link), sd = 0.5),
  student = function(link) link + rt(length(link), 4) / 2,
  heteroscedastic = function(link) link + rnorm(length(link), sd = 0.5),
  gamma = function(link) rgamma(length(link), 4, 4 / exp(link)),
  poisson = function(link) rpois(length(link), exp(1 + link)),
  negative_binomial = function(link) rnbinom(length(link), 3, mu = exp(1 + link)),
  binomial = function(link) link + rlogis(length(link)) > 0,
  multilabel = function(link) cbind(a = link + rlogis(length(link)) > 0, b = rlogis(length(link)) > link),
  categorical = function(link) cut(link + rlogis(length(link)), c(-Inf, -0.7, 0.7, Inf)),
  ordinal = function(link) cut(link + rlogis(length(link)), c(-Inf, -0.7, 0.7, Inf), ordered_result = TRUE),
  flexible = function(link) exp(link + rnorm(length(link), sd = 0.5)),
  flexible = function(link) round(2 * (link + rnorm(length(link)))) / 2,
  flexible = function(link) pmax(0, link + rnorm(length(link))),
  flexible = function(link) c(1, 3, 6, 12, 24)[findInterval(link + rnorm(length(link)), -1:2 - 0.5) + 1] / 7,
  flexible = function(link) survival::Surv(ceiling(4 * exp(link + rnorm(length(link)))) / 4, runif(length(link)) < 0.8),
  tweedie = function(link) draw_tweedie(exp(link)),
  zero_inflated = function(link) rnbinom(length(link), 3, mu = exp(1 + link)) * (runif(length(link)) > 0.25),
  flexible = function(link) {
    entry <- round(runif(length(link), 1, 2), 1)
    survival::Surv(entry, entry + ceiling(10 * exp(link + rnorm(length(link)))) / 10, runif(length(link)) < 0.8)
  }
)
families_with_units <- c("gaussian", "student", "heteroscedastic", "gamma", "flexible", "tweedie")

crossed_case <- function(seed) {
  local_seed(seed)
  kind <- seed %% length(crossed_responses) + 1
  family <- names(crossed_responses)[kind]
  has <- as.list(stats::setNames(runif(5) < 0.5, c("weights", "offset", "groups", "missing", "factor")))
  has$offset <- has$offset && !family %in% c("flexible", "categorical")
  has$survey <- has$weights && runif(1) < 0.5
  method <- sample(c("mcmc", "laplace", if (family != "flexible" && !has$groups) "map"), 1)
  effect <- sample(c("x", "linear(x)", if (method != "laplace" && family != "categorical") "increasing(x)"), 1)
  bar <- sample(c("(1 | g)", if (effect != "increasing(x)") c("(x | g)", "(x || g)"), if (has$factor) "(0 + f | g)"), 1)
  size <- sample(70:110, 1)
  g <- sample(10, size, TRUE)
  data <- data.frame(
    x = rnorm(size), u = rnorm(10)[g], f = sample(c("a", "b", "c"), size, TRUE), g = letters[g],
    o = runif(size, -0.3, 0.3), w = if (has$weights) sample(0:2, size, TRUE, c(1, 8, 8)) else 1
  )
  if (has$survey) data$w <- data$w * exp(data$x / 3) * 250
  link <- data$x / 2 + data$u / 3 + (data$f == "b") / 2 + has$offset * data$o + rnorm(10, sd = 0.3)[g]
  data$y <- crossed_responses[[kind]](link)
  if (has$missing) {
    data$x[runif(size) < 0.15] <- data$f[runif(size) < 0.1] <- NA
    data$u[g == 1 | runif(size) < 0.1] <- NA
  }
  data[c("t", "s")] <- list(sample(60, size, TRUE), runif(size, 0, 60))
  near <- if (method != "map" && runif(1) < 0.4) sample(c("gp(t)", "gp(t, s)", "gp(t, by = g)", "gp(.)"), 1)
  terms <- c(effect, "u", if (has$factor) "f", if (has$offset) "offset(o)", if (has$groups) bar, near)
  list(
    data = data, formula = stats::reformulate(terms, "y"), family = family, method = method,
    hidden = sample(c(0, 4), 1), survey = has$survey,
    label = paste(
      seed, family, "by", method, "with", toString(c(names(which(unlist(has))), effect, if (has$groups) bar, near))
    )
  )
}

# nolint start: object_usage_linter.

crossed_fit <- function(case, data = case$data, hidden = case$hidden, method = case$method, seed = 1) {
  suppressWarnings(classes = "bayesmlp_warning", quick_fit(
    case$formula, data, family = case$family, method = method, hidden = hidden, na.action = na.pass, verbose = FALSE,
    weights = if (case$survey) survey_weights(w) else w, seed = seed
  ))
}

quietly <- function(value) suppressWarnings(value, classes = c("bayesmlp_extrapolation", "bayesmlp_wide_posterior"))

expect_rows_independent <- function(fit, data) {
  results <- function(rows) quietly(cbind(predict(fit, rows), log_predictive(fit, rows)))
  all <- results(data)
  expect_true(all(is.finite(all[data$w > 0, ])))
  expect_equal(all, quietly(cbind(predict(fit), log_predictive(fit))))
  for (index in list(sample(nrow(data), 1), which(lacks_any(data))[1:2], sample(nrow(data), 20))) {
    if (!anyNA(index)) expect_equal(results(data[index, ]), all[index, , drop = FALSE])
  }
}

# The networks of a fit in other units are those of this one, so their predictions differ only by the units.
expect_free_of_units <- function(fit, case) {
  unit <- sample(c(1e-4, 1 / 12, 7, 1e6), 1)
  data <- case$data
  times <- if (is_surv(data$y)) asplit(unclass(data$y), 2)
  data$y <- if (is.null(times)) unit * data$y else
    do.call(survival::Surv, unname(c(lapply(head(times, -1), function(time) unit * c(time)), list(c(times$status)))))
  if (!case$family %in% c("gamma", "tweedie")) data$o <- unit * data$o
  other <- crossed_fit(case, data)
  parts <- c("x", "targets", "constants", "weights", "missing", "terms", "shifts", "signs", "family_parameters")
  problems <- lapply(list(fit, other), function(one) {
    # Both come from short chains, which rounding sets apart.
    one$rows$imputations <- fit$rows$imputations
    one$rows$power <- fit$rows$power
    problem <- core_problem(one)[parts]
    problem$family_parameters$unit <- NULL
    problem
  })
  expect_equal(problems[[2]], problems[[1]], tolerance = 1e-6)
  other$rows$imputations <- fit$rows$imputations
  other$rows$power <- fit$rows$power
  other <- new_fit(other, result_of(fit), other$time)
  if (!is.null(fit$modes)) other$response$parameter_errors <- parameter_errors(other)
  expect_equal(quietly(predict(other, data)) / unit, quietly(predict(fit, case$data)), tolerance = 1e-6)
  density <- !is_censored(fit$rows$observed) & !is_point_mass(fit, fit$rows)
  expect_equal(quietly(log_predictive(other) + density * log(unit)), quietly(log_predictive(fit)), tolerance = 1e-6)
}

# A linear model's fits can be compared closely, unless they rest on draws.
expect_weights_are_copies <- function(case) {
  # No row's copies then have a time to themselves; see has_copies().
  case$data$t <- ceiling(case$data$t / 6)
  data <- case$data[case$data$w > 0, ]
  copies <- transform(data[rep(seq_len(nrow(data)), data$w), ], w = 1)
  # The mean of censored times rests on a far tail, which takes longer to settle.
  chains <- if (is_surv(data$y)) method_mcmc(4, 200, 1000) else method_mcmc(2, 60, 200)
  method <- switch(case$method, mcmc = chains, laplace = "laplace", map = method_map(0.01, starts = 1))
  # The Laplace method would draw other imputations for the copies, and could then find another mode.
  local_binding("draw_imputations", function(model, run) {
    matrix(round(seq(11, 51, length.out = fractional_copies)), nrow(model$rows$frame), fractional_copies, byrow = TRUE)
  })
  fits <- lapply(list(case$data, copies), crossed_fit, case = case, hidden = 0, method = method)
  # These come from the modes, which are compared through their predictions.
  read <- setdiff(names(fits[[1]]$response), "parameter_errors")
  expect_equal(fits[[1]]$response[read], fits[[2]]$response[read])
  expect_equal(fits[[1]]$scaling, fits[[2]]$scaling)
  rows <- data[!lacks_any(data), ]
  means <- lapply(fits, function(fit) quietly(predict(fit, rows)))
  spread <- if (case$method == "map") stats::sd(means[[1]]) /
    4 else quietly(predict(fits[[1]], rows, se.fit = TRUE))$se.fit
  expect_lt(mean(abs(means[[1]] - means[[2]]) / spread), if (case$method == "mcmc") 0.5 else 0.05)
}

# Copies at a place of their own say that there is no noise, which leaves no one posterior to compare.
has_copies <- function(fit, case) {
  !case$survey && any(case$data$w != 1) && (!has_gp(fit) || fit$design$gp$label == "gp(t)")
}

# Only their ratios matter.
expect_survey_free_of_scale <- function(fit, case) {
  other <- crossed_fit(case, transform(case$data, w = w / 1024), method = fit$method)
  expect_equal(quietly(predict(other)), quietly(predict(fit)))
}

# With all the networks, and no value to impute, it is the full fit's joint draws.
expect_slim_agrees <- function(fit, data) {
  small <- unserialize(serialize(slim(fit, 2000), NULL))
  complete <- head(data[!lacks_any(data), ], 10)
  values <- function(model) quietly(predict(model, complete, summary = !has_uncertainty(fit)))
  expect_equal(values(small), values(fit))
  expect_true(all(is.finite(quietly(cbind(predict(small, data), log_predictive(small, data)))[data$w > 0, ])))
  expect_false(any(na.omit(data$x) %in% numbers_in(small)))
}

expect_simulations_agree <- function(fit, data) {
  size <- 6000
  for (index in c(which(data$w > 0)[1], which(lacks_any(data))[1])) {
    if (is.na(index)) next
    row <- data[index, ]
    draws <- quietly(simulate(fit, size / 20, newdata = row[rep(1, 20), ]))
    if (has_classes(fit)) {
      shares <- if (is.matrix(draws[[1]])) colMeans(do.call(rbind, draws)) else if (is.logical(draws[[1]])) {
        mean(unlist(draws))
      } else {
        prop.table(table(unlist(draws)))
      }
      expect_lt(max(abs(c(predict(fit, row)) - c(shares))), 0.05)
      next
    }
    below <- stats::ecdf(unlist(draws))
    probs <- c(0.1, 0.5, 0.9)
    quantiles <- c(quietly(predict(fit, row, type = "quantile", probs = probs)))
    above <- c(quietly(predict(fit, row, type = "survival", times = quantiles)))
    expect_lt(max(abs(1 - above - below(quantiles))), 0.05)
    expect_lt(max(probs - below(quantiles), below(quantiles - 1e-6 * abs(quantiles) - 1e-9) - probs), 0.05)
  }
}

# nolint end

for (seed in if (slow_tests()) 1:300 else some_of(seq_along(crossed_responses), 2)) {
  case <- crossed_case(seed)
  test_that(paste("what must be true is, for", case$label), {
    local_seed(seed)
    # A row with missing values meets each of its imputations under only one draw in 61.
    fit <- crossed_fit(case, method = if (case$method == "mcmc") method_mcmc(2, 40, 305, 8) else case$method)
    expect_rows_independent(fit, case$data)
    expect_simulations_agree(fit, case$data)
    if (case$family %in% families_with_units) expect_free_of_units(fit, case)
    if (has_gp(fit)) expect_error(slim(fit), "not available") else expect_slim_agrees(fit, case$data)
    if (case$survey) expect_survey_free_of_scale(fit, case)
    if (has_copies(fit, case)) expect_weights_are_copies(case)
    if (case$method == "mcmc" && !case$survey && !any(has_missing(fit$rows))) {
      # The core takes a rounded value's interval as a point if it is under a hundredth of its segment.
      exact_targets <- interval_targets
      local_binding("interval_targets", function(latent, scale, finest) exact_targets(latent, scale, 0.01))
      rounded <- case$family == "flexible" && is_rounded(response_rounding(fit))
      # The trace takes its constant from R's density as it is fitted.
      if (rounded) fit <- crossed_fit(case, method = method_mcmc(2, 40, 20, 8))
      expect_equal(fit$chains$log_likelihood[3], c(logLik(fit, 3)), tolerance = if (rounded) 1e-4 else 1e-6)
    }
  })
}
