grouped_data <- function(groups = 12, each = 8, sd = 1, seed = 1) {
  local_seed(seed)
  data <- data.frame(g = rep(sprintf("s%02d", seq_len(groups)), each = each), x = stats::runif(groups * each, -2, 2))
  data$eta <- sin(2 * data$x) + rep(stats::rnorm(groups, 0, sd), each = each)
  data$y <- data$eta + stats::rnorm(nrow(data), 0, 0.3)
  data
}

test_that("the effects' gradient matches numerical derivatives, in random networks", {
  local_seed(1)
  for (case in 1:12) {
    rows <- sample(c(5, 40, 700), 1)
    outputs <- sample(3, 1)
    network <- network_shape(3, sample(0:4, 1), outputs, "gaussian", "tanh", case %% 2 == 0)
    groups <- list(sample(c(1:3, sample(3, rows - 3, TRUE))), sample(c(1:2, sample(2, rows - 2, TRUE))))
    sets <- list(a = effect_set(groups[[1]], 1:2, correlated = case > 6), b = effect_set(groups[[2]]))
    problem <- with_group_effects(prior = prior_normal(), sets = sets, list(
      network = network, x = matrix(rnorm(3 * rows), rows), targets = matrix(rnorm(rows * outputs), rows),
      offsets = matrix(0, rows, outputs), weights = runif(rows)
    ))
    weights <- rnorm(parameter_count(network) + 11 * outputs)
    error <- function(weights) {
      link <- plain_link(network, problem$x[, 1:3], weights[seq_len(parameter_count(network))])
      sum(problem$weights * (link + plain_group_effects(problem, weights, problem$x) - problem$targets)^2) / 2
    }
    numerical <- vapply(seq_along(weights), function(i) {
      (error(replace(weights, i, weights[i] + 1e-5)) - error(replace(weights, i, weights[i] - 1e-5))) / 2e-5
    }, 1)
    expected <- list(error = error(weights), gradient = numerical)
    expect_equal(core_gradient(problem, weights, FALSE)[names(expected)], expected, tolerance = 1e-6)
    expect_equal(core_gradient(problem, weights, TRUE)$gradient, numerical, tolerance = 1e-4)
  }
})

test_that("linear models agree with lme4", {
  skip_if_not_installed("lme4")
  agree <- function(fit, reference) {
    sds <- as.data.frame(lme4::VarCorr(reference))
    for (name in names(ranef(reference))) {
      draws <- as.array(fit)[, , sprintf("sd[%s]", name)]
      expect_lt(abs(median(draws) - sds$sdcor[sds$grp == name]), sd(draws))
      ours <- ranef(fit, level = 0.6827)[[name]]
      theirs <- ranef(reference)[[name]][row.names(ours), 1]
      expect_lt(max(abs(ours$estimate - theirs) / (ours$upper - ours$lower) * 2), 0.5)
    }
  }
  sleep <- Reaction ~ Days + (1 | Subject)
  fit <- without_misfit(bayesmlp(sleep, lme4::sleepstudy, hidden = 0, seed = shifted(1)))
  agree(fit, lme4::lmer(sleep, lme4::sleepstudy))
  expect_equal(fitted(fit), fitted(lme4::lmer(sleep, lme4::sleepstudy)), tolerance = 0.005)
  herds <- cbind(incidence, size - incidence) ~ period + (1 | herd)
  agree(bayesmlp(herds, lme4::cbpp, 0, "binomial", seed = shifted(1)), lme4::glmer(herds, lme4::cbpp, binomial))
  crossed <- diameter ~ (1 | plate) + (1 | sample)
  agree(quick_fit(crossed, lme4::Penicillin, hidden = 0, method = method_mcmc()), lme4::lmer(crossed, lme4::Penicillin))
  nested <- strength ~ (1 | batch / cask)
  agree(bayesmlp(nested, lme4::Pastes, hidden = 0, seed = shifted(1)), lme4::lmer(nested, lme4::Pastes))
})

test_that("an unseen group has the sd in its intervals, and its rows share a draw", {
  data <- grouped_data(40, 6)
  fit <- quick_fit(
    y ~ x + (1 | g), data, hidden = 10, method = method_mcmc(chains = 2, draws = 300), family = "gaussian"
  )
  new <- data.frame(x = c(0, 0, 0, 1), g = c("s01", "new", "other", "new"))
  draws <- predict(fit, new, summary = FALSE)
  sds <- c(as.array(fit)[, , "sd[g]"])
  expect_equal(sd(draws[, 2]), sqrt(mean(sds^2) * (1 + 1 / 40)), tolerance = 0.05)
  expect_lt(sd(draws[, 1]), 0.2)
  expect_gt(cor(draws[, 2], draws[, 4]), 0.98)
  expect_lt(abs(cor(draws[, 2], draws[, 3])), 0.2)
  expect_equal(colMeans(draws), predict(fit, new))
  expect_equal(predict(fit, new)[[2]], predict(fit, new)[[3]])
  expect_equal(predict(fit, new[4, ], summary = FALSE), draws[, 4, drop = FALSE])
  expect_equal(predict(fit, new)[[1]] - predict(fit, new)[[2]], ranef(fit)$g["s01", "estimate"])

  # The exact coverage, of new groups and noise that vary as the training rows' happened to.
  intercepts <- tapply(data$eta - sin(2 * data$x), data$g, mean)
  test <- data.frame(x = seq(-2, 2, length.out = 200), g = paste0("new", 1:200))
  bounds <- predict(fit, test, interval = "prediction", level = 0.9)[, -1]
  below <- pnorm(bounds, sin(2 * test$x) + mean(intercepts), sqrt(var(intercepts) + var(data$y - data$eta)))
  # With 40 groups, the doubt about their SD adds a point.
  expect_lt(abs(mean(below[, 2] - below[, 1]) - 0.91), 0.025)
  local_seed(1)
  stream <- .Random.seed
  predict(fit, new)
  expect_identical(.Random.seed, stream)
})

test_that("every family takes groups, and finds their intercepts", {
  data <- grouped_data(10, 30)
  local_seed(1)
  latent <- data$eta + rlogis(300) / 2
  responses <- list(
    gaussian = cbind(a = data$y, b = -100 * data$y), student = data$y, heteroscedastic = data$y, flexible = exp(data$y),
    binomial = latent > 0, multilabel = cbind(a = latent > 0, b = latent < 1),
    ordinal = cut(latent, c(-9, -1, 0, 1, 9)),
    categorical = cut(-latent, c(-9, -0.5, 0.5, 9)), poisson = rpois(300, exp(data$eta)),
    negative_binomial = rnbinom(300, 5, mu = exp(data$eta)), gamma = exp(data$y), tweedie = draw_tweedie(exp(data$eta)),
    zero_inflated = rnbinom(300, 5, mu = exp(1 + data$eta)) * (runif(300) > 0.1)
  )
  expect_setequal(names(responses), names(family_definitions()))
  truth <- tapply(data$eta - sin(2 * data$x), data$g, mean)
  for (family in names(responses)) {
    data$response <- responses[[family]]
    fit <- quick_fit(response ~ x + (1 | g), data, family = family)
    expect_gt(cor(ranef(fit)$g$estimate[1:10], truth), 0.85)
    two_outputs <- family %in% c("gaussian", "multilabel", "zero_inflated")
    expect_identical(nrow(summary(fit)$groups), if (two_outputs) 2L else 1L)
    expect_true(all(is.finite(log_predictive(fit, transform(data[1:3, ], g = "new")))))
    # The core's own likelihood, with its own look-up, against R's.
    expect_equal(fit$chains$log_likelihood[7], c(logLik(fit, which = 7)), tolerance = 1e-6)
  }
})

test_that("grouping terms are read as lme4 reads them", {
  data <- transform(grouped_data(), h = rep(c("p", "q"), 48))[c("y", "x", "g", "h")]
  nested <- quick_fit(y ~ x + (1 | g / h), data)
  expect_named(ranef(nested), c("h:g", "g"))
  expect_identical(row.names(ranef(nested)[["h:g"]])[1:2], c("p:s01", "p:s02"))
  expect_same_fit(nested, quick_fit(y ~ (1 | h:g) + x + (1 | g) + (1 | g:h), data))
  expect_same_fit(nested, quick_fit(y ~ . + (1 | g / h), data))
  expect_same_fit(nested, quick_fit(y ~ . - g - h + (1 | g / h), data))
  expect_identical(quick_fit(y ~ x + h + (1 | g:h), data)$design$columns, c("x", "hq"))
  expect_identical(deparse(formula(nested)), "y ~ x + (1 | g/h)")
  expect_named(model.frame(nested), c("y", "x", "h", "g"))
  fit <- suppressWarnings(bayesmlp(y ~ x + (1 | g), data, hidden = 0, method = quick_methods$mcmc))
  expect_named(ranef(suppressWarnings(update(fit, . ~ . + h))), "g")
  expect_error(ranef(suppressWarnings(update(fit, . ~ . - (1 | g)))), "no grouping term")

  # Labels that would run together, and a column whose name is not a symbol.
  odd <- data.frame(y = 1:8, a = rep(c("u:v", "u"), 4), `b c` = rep(c("w", "v:w"), 4), check.names = FALSE)
  expect_identical(nrow(ranef(quick_fit(y ~ (1 | a:`b c`), odd))[["a:b c"]]), 2L)
})

test_that("groups are matched by their labels, however those are stored", {
  data <- transform(grouped_data(), id = 1e5 * as.integer(factor(g)))
  fit <- quick_fit(y ~ x + (1 | id), data)
  expect_same_fit(fit, quick_fit(y ~ x + (1 | g), transform(data, g = factor(g, c("unused", unique(g))))))
  for (id in list(as.integer(data$id), sprintf("%d", data$id), factor(as.integer(data$id)))) {
    expect_equal(predict(fit, data.frame(x = data$x, id = id)), fitted(fit))
  }
  expect_equal(predict(fit, transform(data, id = factor(id))), fitted(fit))
  data$hour <- as.POSIXct("2020-01-01", tz = "UTC") + 3600 * (data$id / 1e5 - 1)
  by_hour <- quick_fit(y ~ x + (1 | hour), data)
  expect_equal(predict(by_hour, data[1, ]), fitted(by_hour)[1])
  expect_error(quick_fit(y ~ x + (1 | cut(id, 3)), data), "all the rows at hand")
  expect_no_warning(quick_fit(y ~ x + (1 | factor(id)), data))
  by_text <- quick_fit(y ~ x + (1 | g), data, na.action = na.omit)
  expect_warning(predict(by_text, data.frame(x = 0, g = "S01 ")), "case or spaces")
  expect_error(predict(by_text, data.frame(x = 0)), "unused label")
  expect_identical(unname(predict(by_text, data.frame(x = 0, g = NA))), NA_real_)
})

test_that("a row whose group is missing is a group by itself, or under na.omit is left out", {
  data <- grouped_data()
  data$g[1:3] <- NA
  expect_identical(nobs(quick_fit(y ~ x + (1 | g), data, na.action = na.omit)), 93L)
  fit <- quick_fit(y ~ x + (1 | g), data, family = "gaussian")
  expect_identical(c(nobs(fit), nrow(fit$parameters) - length(coef(fit)), nrow(ranef(fit)$g)), c(96L, 15L, 12L))
  expect_equal(predict(fit, data[1, ]), predict(fit, transform(data[1, ], g = "new")))
})

test_that("what groups cannot do is refused, with the reason", {
  data <- transform(grouped_data(), id = seq_along(y))
  expect_error(quick_fit(y ~ x + (1 | g), data, method = "map"), "mcmc.*laplace")
  expect_error(quick_fit(y ~ x + (1 | 2), data), "cannot define groups")
  expect_error(quick_fit(y ~ x + (1 | site), data), "`site`.*not in")
  expect_error(quick_fit(y ~ x + (1 | g), data[1:8, ]), "1 group")
  expect_error(quick_fit(y ~ x + (1 | id), data), "one row")
  expect_s3_class(quick_fit(round(exp(y)) ~ x + (1 | id), data, family = "poisson"), "bayesmlp")
  expect_error(quick_fit(y ~ x + id, transform(data, id = paste0("p", id))), "(1 | id)", fixed = TRUE)
})

test_that("weights, subsets, threads and longer runs work with groups", {
  data <- grouped_data()
  fit <- quick_fit(y ~ x + (1 | g), data, cores = 1)
  expect_identical(fit$parameters, quick_fit(y ~ x + (1 | g), data, cores = 2)$parameters)
  expect_identical(nrow(ranef(quick_fit(y ~ x + (1 | g), data, subset = g != "s02"))$g), 11L)
  expect_identical(nrow(ranef(quick_fit(y ~ x + (1 | g), data, weights = 2 * (g != "s02")))$g), 11L)
  longer <- suppressWarnings(continue_sampling(fit, 10))
  expect_identical(longer$parameters[, c(1:40, 51:90)], fit$parameters)
  expect_equal(longer$chains$log_likelihood[45], c(logLik(longer, which = 45)))
  expect_output(print(summary(fit)), "Groups: +g \\(12\\).*sd\\[g\\]")
  for (type in c("fit", "effects", "relevance", "calibration", "trace", "density", "network")) {
    expect_s3_class(ggplot2::ggplot_build(plot(fit, type))$plot, "ggplot")
  }
})

test_that("kfold() can hold out whole groups", {
  skip_if_not_installed("loo")
  data <- grouped_data(sd = 2)
  fit <- quick_fit(y ~ x + (1 | g), data, family = "gaussian")
  folds <- grouped_folds(fit, "g", 3, 1)
  expect_true(all(rowSums(table(data$g, folds) > 0) == 1))
  expect_equal(c(table(folds)), c(32, 32, 32), ignore_attr = TRUE)
  scores <- suppressWarnings(loo::kfold(fit, K = 3, group = "g"))$pointwise[, "elpd_kfold"]
  by_hand <- log_predictive(quick_fit(y ~ x + (1 | g), data[folds != 1, ], family = "gaussian"), data[folds == 1, ])
  expect_equal(scores[folds == 1], unname(by_hand))
  expect_lt(mean(scores), mean(suppressWarnings(loo::kfold(fit, K = 3))$pointwise[, "elpd_kfold"]) - 0.4)
  expect_identical(grouped_folds(quick_fit(y ~ x, data), data$g, 3, 1), folds)
  expect_error(loo::kfold(fit, group = "site"), "must be one of")
})

test_that("marginaleffects takes a fit with groups", {
  skip_if_not_installed("marginaleffects")
  skip_if(getRversion() < "4.4" && packageVersion("marginaleffects") >= "1.0.0")
  data <- transform(grouped_data(), y = y - sin(2 * x) + 2 * x)
  fit <- quick_fit(y ~ x + (1 | g), data, hidden = 0)
  expect_equal(marginaleffects::avg_slopes(fit, variables = "x")$estimate, 2, tolerance = 0.05)
})

test_that("sds mix, with few rows in a group and with many", {
  skip_if_not(slow_tests(), "a slow test")
  for (shape in list(c(500, 4), c(10, 400))) {
    fit <- quick_fit(y ~ x + (1 | g), grouped_data(shape[1], shape[2]), hidden = NULL, method = method_mcmc())
    expect_lte(summary(fit)$details["sd[g]", "rhat"], 1.05)
  }
})

test_that("groups whose column has changed its type are refused, unless their labels match or are plainly new", {
  data <- transform(grouped_data(), g = sub("s", "", g), number = as.integer(factor(g)))
  by_text <- quick_fit(y ~ x + (1 | g), data)
  expect_error(predict(by_text, transform(data, g = number)), "`g` was text or a factor.*but is\\s+numeric")
  by_number <- quick_fit(y ~ x + (1 | number), data, family = "gaussian")
  expect_error(predict(by_number, transform(data, number = g)), "`number` was numeric")
  expect_equal(
    predict(by_number, data.frame(x = 0, number = "new")), predict(by_number, data.frame(x = 0, number = 99))
  )
  expect_warning(predict(by_text, data.frame(x = 0, g = "1")), "leading\\s+zeros")
})

test_that("re.form is lme4's, in every method that takes it", {
  for (package in c("lme4", "rstantools", "insight")) skip_if_not_installed(package)
  data <- lme4::Penicillin
  formula <- diameter ~ (1 | plate) + (1 | sample)
  fit <- quick_fit(formula, data, hidden = 0, method = method_mcmc())
  peer <- lme4::lmer(formula, data)
  for (re_form in list(NULL, NA, ~0, ~ (1 | plate), ~ (1 | sample) + (1 | plate))) {
    means <- predict(fit, data, re.form = re_form)
    expect_lt(max(abs(means - predict(peer, data, re.form = re_form))), 0.15)
    expect_equal(predict(fit, re.form = re_form), means)
    expect_equal(colMeans(rstantools::posterior_epred(fit, data, re.form = re_form)), means)
    expect_equal(get_predict.bayesmlp(fit, data, re.form = re_form)$estimate, unname(means))
    expect_equal(as.numeric(insight::get_predicted(fit, data = data, re.form = re_form)), unname(means))
    local_seed(1)
    expect_lt(max(abs(colMeans(rstantools::posterior_predict(fit, re.form = re_form)) - means)), 0.1)
    simulated <- simulate(fit, 1000, re.form = re_form)
    expect_lt(max(abs(rowMeans(simulated) - means) / apply(simulated, 1, sd)) * sqrt(1000), 5)
  }
  expect_equal(predict(fit, data["plate"], re.form = ~ (1 | plate)), predict(fit, re.form = ~ (1 | plate)))
  for (re_form in list(~ (1 | other), ~plate, "none")) expect_error(predict(fit, re.form = re_form), "re.form")
})

test_that("insight and marginaleffects take a grouping variable for a random part", {
  skip_if_not_installed("insight")
  data <- transform(grouped_data(), h = c("p", "q"))
  fit <- quick_fit(y ~ x + (1 | g / h), data)
  expect_identical(insight::find_predictors(fit), list(conditional = "x"))
  expect_setequal(insight::find_random(fit, split_nested = TRUE, flatten = TRUE), c("g", "h"))
  expect_setequal(names(insight::get_random(fit)), c("g", "h"))
  skip_without_marginaleffects()
  expect_identical(marginaleffects::avg_slopes(fit)$term, "x")
})
