# y = u + a group's intercept + noise. `between` is the share of u's variance that lies between groups.
two_level_data <- function(between, whole_groups, groups = 40, each = 10, seed = 1) {
  local_seed(seed)
  g <- rep(seq_len(groups), each = each)
  unit <- function(count) runif(count, -sqrt(3), sqrt(3))
  data <- data.frame(
    g, x = unit(length(g)), full = sqrt(between) * unit(groups)[g] + sqrt(1 - between) * unit(length(g))
  )
  data$mean <- data$full + rnorm(groups, sd = 0.5)[g]
  data$y <- data$mean + rnorm(length(g), sd = 0.3)
  data$u <- replace(data$full, if (whole_groups) g <= groups / 5 else runif(length(g)) < 0.2, NA)
  data
}

grouped_fit <- function(formula, data, ..., hidden = 0, method = method_mcmc(2)) {
  quick_fit(formula, data, ..., hidden = hidden, method = method, na.action = na.pass) # nolint: object_usage_linter.
}

slope_draws <- function(fit, ...) {
  c(predict(fit, data.frame(u = 0:1, x = 0, ...), summary = FALSE, re.form = NA) %*% c(-1, 1))
}

test_that("the slope is lme4's on the rows that have the predictor, however it varies and however it is missing", {
  skip_if_not_installed("lme4")
  for (between in c(0, 0.5, 0.95, 1)) {
    for (whole_groups in some_of(c(FALSE, TRUE), 2, round(3 * between))) {
      data <- two_level_data(between, whole_groups)
      reference <- lme4::lmer(y ~ u + (1 | g), data)
      peer <- summary(reference)$coefficients["u", ]
      fit <- grouped_fit(y ~ u + (1 | g), data)
      # The rows that lack the predictor tell a little more, which moves it by about 0.4 standard errors.
      expect_lt(abs(mean(slope_draws(fit)) - peer[[1]]), 1.5 * peer[[2]])
      expect_equal(sd(slope_draws(fit)), peer[[2]], tolerance = 0.25)
      expect_equal(sigma(fit), sigma(reference), tolerance = 0.1)
    }
  }
})

test_that("a value that is constant within groups is filled from the row's own group", {
  data <- two_level_data(1, FALSE)
  data$kind <- ifelse(is.na(data$u), NA, c("p", "q", "r")[data$g %% 3 + 1])
  data$school <- data$g %% 8
  data$item <- rep(1:10, 40)
  data$v <- replace(sin(data$item), seq(1, 400, by = 7), NA)
  fit <- grouped_fit(y ~ u * kind + v + (1 | school / g) + (1 | item), data, method = "mcmc")
  full <- transform(data, u = full, kind = c("p", "q", "r")[g %% 3 + 1], v = sin(item))
  expected <- design_matrix(fit$design, read_rows(fit, full)$frame, fit$scaling$x)[, fit$design$kept > 0]
  for (variant in c(1, 40)) expect_equal(input_variants(fit, fit$rows, 1L)$at(variant)[, fit$design$kept > 0], expected)
})

test_that("the order of the rows does not move their imputations, though it moves the last bits of groups' means", {
  data <- two_level_data(0.5, FALSE)
  # Groups of like make-up leave residuals that are equal but for rounding.
  data$k <- as.numeric(rep(1:10, 40) <= 2 + 5 * data$g %% 2)
  imputations <- lapply(list(1:400, 400:1, order(data$x)), function(order) {
    fit <- grouped_fit(y ~ k + u + x + (1 | g), data[order, ], method = method_mcmc(1, 10, 5))
    unname(input_variants(fit, fit$rows, 1L)$at(7)[match(1:400, order), ])
  })
  expect_equal(imputations[[2]], imputations[[1]])
  expect_equal(imputations[[3]], imputations[[1]])
})

test_that("a group that lacks the predictor is predicted as surely as its rows allow, and a new one is not", {
  data <- two_level_data(1, TRUE)
  fit <- grouped_fit(y ~ u + x + (1 | g), data, hidden = 5)
  lacking <- is.na(data$u)
  means <- predict(fit, data[lacking, ], se.fit = TRUE)
  expect_lt(sd(means$fit - data$mean[lacking]), 0.15)
  expect_lt(max(means$se.fit), 0.2)
  expect_equal(predict(fit, data[3, ]), means$fit[3])
  expect_gt(predict(fit, data.frame(u = NA, x = 0, g = 99), se.fit = TRUE)$se.fit, 0.8)
  shares <- contributions(fit, data[1:2, ])
  expect_equal(c(rowsum(shares$estimate, shares$row)) + attr(shares, "baseline"), unname(means$fit[1:2]))
  # The core's likelihood of each draw is R's, so the imputations that were stored are those that were drawn.
  expect_equal(fit$chains$log_likelihood[c(5, 300)], c(logLik(fit, 5), logLik(fit, 300)), tolerance = 1e-6)
  longer <- suppressWarnings(continue_sampling(fit, 10))
  expect_equal(
    longer$chains$log_likelihood[c(5, 255, 300)], vapply(c(5, 255, 300), function(s) c(logLik(longer, s)), 1)
  )
})

test_that("a group's shared imputation is drawn from its exact posterior", {
  data <- two_level_data(1, TRUE)
  fit <- grouped_fit(y ~ u + (1 | g), data, method = method_mcmc(2, draws = 1500))
  grouping <- fit$imputer$grouped$groupings[[1]]
  x <- design_matrix(fit$design, fit$rows$frame, fit$scaling$x)
  values <- expected_inputs(fit, fit$rows, 1L, x)[1, "u"] + grouping$deviations[1, ]
  # Given the other parameters, the group's mean response is normal once its intercept is integrated out.
  y <- (mean(data$y[1:10]) - fit$scaling$link$center) / fit$scaling$link$scale
  sds <- sqrt(c(innovation_sds(fit))^2 + 1 / fit$family_parameters[1, ] / 10)
  means <- cbind(1, values, x[1, 2]) %*% coef_draws(fit)
  chances <- prop.table(dnorm(y, means, rep(sds, each = length(values))), 2)
  drawn <- values[fit$group_imputations[1, ]]
  expect_lt(abs(mean(drawn) - mean(values %*% chances)), 0.1 * sd(drawn))
  expect_equal(mean(drawn^2), mean(values^2 %*% chances), tolerance = 0.1)
  expect_equal(var(drawn), mean(values^2 %*% chances) - mean(values %*% chances)^2, tolerance = 0.25)
  expect_lt(sd(drawn), sd(values))
})

test_that("90% intervals for the slope cover", {
  skip_if_not(slow_tests(), "a slow test")
  for (between in c(0, 0.5, 1)) {
    covered <- vapply(1:100, function(seed) {
      fit <- grouped_fit(y ~ u + (1 | g), two_level_data(between, seed %% 2 == 0, seed = seed))
      findInterval(1, quantile(slope_draws(fit), c(0.05, 0.95))) == 1
    }, NA)
    expect_gte(mean(covered), 0.82)
  }
})
