sloped <- with_seed(1, {
  data <- data.frame(
    g = gl(12, 15, labels = letters[1:12]), h = sample(LETTERS[1:6], 180, TRUE), x = rnorm(180, 3),
    z = runif(180, -1, 1), f = sample(c("p", "q", "r"), 180, TRUE)
  )
  slopes <- qnorm(ppoints(12))[sample(12)]
  data$eta <- slopes[data$g] * (data$x - 3) + rnorm(12, sd = 0.5)[data$g]
  data$y <- data$eta + data$z^2 + rnorm(180, sd = 0.4)
  structure(data, slopes = slopes)
})

# lme4's variation lies well inside our intervals, and its effects and coefficients near ours.
expect_like_lme4 <- function(fit, reference) {
  ours <- as.data.frame(VarCorr(fit, level = 0.7))
  theirs <- as.data.frame(VarCorr(reference))
  testthat::expect_identical(ours[c("var1", "var2")], theirs[c("var1", "var2")])
  testthat::expect_true(all(theirs$sdcor > ours$lower & theirs$sdcor < ours$upper))
  effects <- ranef(fit, level = 0.6827)[[1]]
  errors <- (effects$upper - effects$lower) / 2
  testthat::expect_lt(max(abs(effects$estimate - unlist(ranef(reference)[[1]])) / errors), 0.6)
  slope <- fixef(fit, level = 0.6827)
  known <- coef(summary(reference))[2, 1:2]
  testthat::expect_lt(abs(slope$estimate - known[1]) / known[2], 0.4)
  testthat::expect_equal((slope$upper - slope$lower) / 2, known[[2]], tolerance = 0.15)
  # Sampling stops by the median R-hat of the predictions, so the rest need only be as the verdict asks.
  testthat::expect_lt(max(summary(fit)$details$rhat[-2]), 1.05)
}

test_that("linear models agree with lmer() and glmer()", {
  skip_if_not_installed("lme4")
  sleep <- lme4::sleepstudy
  for (bar in c(some_of(c("(Days || Subject)", "(0 + Days | Subject)"), 2), "(Days | Subject)")) {
    fit <- without_misfit(bayesmlp(reformulate(c("linear(Days)", bar), "Reaction"), sleep, seed = shifted(1)))
    reference <- lme4::lmer(reformulate(c("Days", bar), "Reaction"), sleep)
    expect_like_lme4(fit, reference)
  }
  for (form in list(NULL, NA, ~ (1 | Subject), ~ (0 + Days | Subject), ~ (Days | Subject))) {
    expect_lt(max(abs(predict(fit, sleep, re.form = form) - predict(reference, sleep, re.form = form))), 10)
  }
  local_seed(1)
  binary <- data.frame(g = gl(60, 25), x = rnorm(1500))
  intercepts <- rnorm(60)
  slopes <- 0.8 + 0.4 * intercepts + rnorm(60, sd = 0.7)
  binary$y <- runif(1500) < plogis(intercepts[binary$g] + slopes[binary$g] * binary$x)
  fit <- bayesmlp(y ~ linear(x) + (x | g), binary, seed = shifted(1))
  expect_like_lme4(fit, lme4::glmer(y ~ x + (x | g), binary, binomial))
})

test_that("each kind of bar has lme4's effects, and predictions are their sum", {
  bars <- list(
    "(x + z | g)" = ~ x + z, "(f | g)" = ~f, "(0 + f | g)" = ~ 0 + f, "(f + x || g)" = ~ f + x,
    "(x * f - 1 | g)" = ~ x * f - 1,
    "(poly(z, 2) | g)" = ~ poly(z, 2), "(1 | g) + (0 + log(x + 1):z | g)" = ~ log(x + 1):z
  )
  for (bar in names(bars)) {
    fit <- quick_fit(reformulate(c("z", bar), "y"), sloped, family = "gaussian")
    columns <- model.matrix(bars[[bar]], sloped)
    effects <- ranef(fit)$g
    expect_identical(
      sort(unique(effects$term)), sort(sub("^log.x . 1.:z$", "z:log(x + 1)", colnames(columns))), label = bar
    )
    added <- rowSums(columns * matrix(effects$estimate, 12)[sloped$g, ])
    expect_equal(predict(fit) - predict(fit, re.form = NA), added, label = bar)
    expect_equal(predict(fit, sloped[7, ]), predict(fit)[7])
    expect_equal(fit$chains$log_likelihood[9], c(logLik(fit, 9)), tolerance = 1e-6)
    expect_identical(dim(VarCorr(fit)$g), rep(ncol(columns), 2))
  }
})

test_that("shifts change no output, with nested and crossed groups, interactions and missing values", {
  data <- transform(sloped, arm = as.integer(g) %% 2, x = replace(x, 1:20, NA))
  counts <- c(
    "linear(x + arm) + (x | g)" = 3, "x + z + (0 + x | g)" = 1, "z * arm + (z || g)" = 4,
    "z + (z | g / h) + (1 | f)" = 2 + 2 + 1 + 2 * 12
  )
  for (terms in names(counts)) {
    fit <- quick_fit(reformulate(terms, "y"), data, hidden = 0, na.action = na.pass, method = method_mcmc(1, 1, 1))
    problem <- core_problem(fit)
    expect_length(problem$shifts, counts[[terms]])
    moved <- sapply(problem$shifts, function(shift) replace(numeric(total_size(fit)), shift$indices, shift$amounts))
    expect_lt(max(abs(core_values(problem, moved, 0, 1L))), 1e-9)
  }
})

test_that("every family finds the groups' slopes", {
  local_seed(2)
  data <- sloped[rep(1:180, 2), ]
  noisy <- data$eta + rnorm(360, sd = 0.4)
  latent <- 2 * data$eta + rlogis(360)
  responses <- list(
    gaussian = cbind(a = noisy, b = -noisy), student = noisy, heteroscedastic = noisy, flexible = exp(noisy),
    binomial = latent > 0, multilabel = cbind(a = latent > 0, b = latent > 1),
    categorical = cut(-latent, c(-99, -1, 1, 99)),
    ordinal = cut(latent, c(-99, -1, 0, 1, 99)), poisson = rpois(360, exp(data$eta)),
    negative_binomial = rnbinom(360, 5, mu = exp(data$eta)), gamma = exp(noisy), tweedie = draw_tweedie(exp(data$eta)),
    zero_inflated = rnbinom(360, 5, mu = exp(1 + data$eta)) * (runif(360) > 0.1)
  )
  expect_setequal(names(responses), names(family_definitions()))
  for (family in names(responses)) {
    data$y <- responses[[family]]
    fit <- quick_fit(y ~ x + (x | g), data, family = family)
    # Classes say least, and give about 0.93. Slopes that were lost or mixed up would pass once in 200 times.
    expect_gt(cor(ranef(fit)$g$estimate[13:24], attr(sloped, "slopes")), 0.7, label = family)
    two_outputs <- family %in% c("gaussian", "multilabel", "zero_inflated")
    expect_identical(nrow(summary(fit)$groups), if (two_outputs) 6L else 3L)
  }
})

fit <- quick_fit(y ~ z + (x | g) + (1 | h), sloped, family = "gaussian", method = method_mcmc(2, 80, 400))

test_that("an unseen group has the covariance that was learned, and the same effects in all its rows", {
  rows <- data.frame(x = c(0, 3, 6), z = 0, g = rep(paste("new", 1:20), each = 3), h = "A")
  own <- predict(fit, rows, summary = FALSE) - predict(fit, rows, summary = FALSE, re.form = ~ (1 | h))
  expect_equal(own[, 2], (own[, 1] + own[, 3]) / 2)
  draws <- posterior::as_draws_matrix(as_draws(fit))
  sds <- unclass(draws[, c("sd[g]", "sd[g,x]")])
  covariance <- mean(draws[, "cor[g,(Intercept),x]"] * sds[, 1] * sds[, 2])
  expected <- mean(sds[, 1]^2) + 2 * c(0, 3, 6) * covariance + c(0, 3, 6)^2 * mean(sds[, 2]^2)
  expect_equal(rowMeans(matrix(colMeans(own^2), 3)) / expected, rep(1, 3), tolerance = 0.07)
})

test_that("where a slope's variable has its zero, and its units, change only what is reported", {
  other <- quick_fit(y ~ z + (x | g) + (1 | h), transform(sloped, x = 2000 + 8 * x), family = "gaussian")
  other <- new_fit(replace(other, "method", fit["method"]), result_of(fit), fit$time)
  expect_equal(core_problem(other)[c("x", "terms", "prior")], core_problem(fit)[c("x", "terms", "prior")])
  expect_equal(predict(other), predict(fit))
  expect_equal(8 * attr(VarCorr(other)$g, "stddev")[["x"]], attr(VarCorr(fit)$g, "stddev")[["x"]])
})

test_that("explanations, folds, longer runs and updates know of slopes", {
  shares <- contributions(fit, sloped[1:4, ])
  expect_identical(shares$term[1:4], c("z", "(1 | g)", "(x | g)", "(1 | h)"))
  expect_equal(c(rowsum(shares$estimate, shares$row)) + attr(shares, "baseline"), unname(predict(fit)[1:4]))
  expect_equal(diff(shares$estimate[c(3, 7)]), diff(sloped$x[1:2]) * ranef(fit)$g$estimate[13])
  expect_identical(relevance(fit)$term, "z")
  expect_identical(colnames(model.matrix(fit)), c("(Intercept)", "z"))
  expect_equal(predict(fit, sloped[1:2, "z", drop = FALSE], re.form = NA), predict(fit, re.form = NA)[1:2])
  expect_output(print(VarCorr(fit)), "correlation of .Intercept. and x")
  expect_output(print(summary(fit)), "sd\\[g,x\\].*cor\\[g")
  longer <- suppressWarnings(continue_sampling(fit, 5), classes = "bayesmlp_warning")
  expect_identical(longer$regressions[, 1:400], fit$regressions[, 1:400])
  expect_identical(deparse1(formula(fit)), "y ~ z + (x | g) + (1 | h)")
  skip_if_not_installed("loo")
  scores <- vapply(list(y ~ z + (x | g), y ~ x + z + (1 | g)), function(formula) {
    folds <- suppressWarnings(loo::kfold(quick_fit(formula, sloped, family = "gaussian"), K = 3, group = "g"))
    folds$estimates["elpd_kfold", "Estimate"]
  }, 1)
  expect_gt(scores[1], scores[2])
})

test_that("a missing value is imputed alike in a slope and in the rest of the model", {
  data <- transform(sloped, x = replace(x, seq(1, 180, 6), NA), f = replace(f, 2:9, NA))
  fit <- quick_fit(y ~ linear(x) + z + (x | g) + (0 + f | h), data, family = "gaussian", na.action = na.pass)
  expect_gt(cor(ranef(fit)$g$estimate[13:24], attr(sloped, "slopes")), 0.95)
  x <- drawn_inputs(fit, fit$rows, 1L)
  expect_equal(x[, "(x | g)"], x[, "linear(x)"])
  # The steepest group's outputs are unsure by its slope times the doubt about x.
  steepest <- which.max(abs(attr(sloped, "slopes")))
  row <- data.frame(x = NA_real_, z = 0, f = "p", g = letters[steepest], h = "A")
  slope <- abs(diff(predict(fit, transform(row[c(1, 1), ], x = 0:1))))[[1]]
  expect_equal(predict(fit, row, se.fit = TRUE)$se.fit[[1]], slope * sd(data$x, na.rm = TRUE), tolerance = 0.4)
  shares <- contributions(fit, data[1:3, ])
  expect_equal(c(rowsum(shares$estimate, shares$row)) + attr(shares, "baseline"), unname(predict(fit)[1:3]))
})

test_that("insight, emmeans and marginaleffects know of slopes", {
  skip_if_not_installed("emmeans")
  skip_without_marginaleffects()
  expect_identical(insight::find_random_slopes(fit)$random, "x")
  expect_identical(insight::find_random(fit)$random, c("g", "h"))
  typical <- summary(emmeans::emmeans(fit, ~z, at = list(z = 0.5)), point.est = mean)$emmean
  expect_equal(typical, predict(fit, data.frame(z = 0.5), re.form = NA)[[1]])
  inside <- bayesmlp(y ~ x + z + (x | g), transform(sloped, y = y + 2 * x), seed = shifted(1), verbose = FALSE)
  # marginaleffects warns of any argument that it does not know for a class.
  width <- function(...) {
    with(suppressWarnings(marginaleffects::avg_slopes(inside, variables = "x", ...)), conf.high - conf.low)
  }
  # Leaving out the groups' variation would give under a quarter of this.
  error <- sd(attr(sloped, "slopes")) / sqrt(12)
  expect_lt(abs(log(width(re.form = NA) / (2 * qt(0.975, 11) * error))), log(1.7))
  estimate <- suppressWarnings(marginaleffects::avg_slopes(inside, variables = "x", re.form = NA))$estimate
  expect_lt(abs(estimate - 2), 1.5 * error)
  expect_lt(width(), width(re.form = NA) / 4)
})

test_that("what cannot be a slope is refused", {
  refused <- list(
    "in two terms" = y ~ (1 | g) + (x | g), "cannot vary by group" = y ~ (0 | g), "cannot vary by group" = y ~ (. | g),
    "cannot vary by group" = y ~ (linear(x) | g), "cannot be a slope" = y ~ (y | g), "stands by itself" = y ~ z:(x | g),
    "limit is 30" = y ~ (g * f | h), "constant variables" = y ~ z + (0 + I(0 * x) | g),
    "not supported" = y ~ (s(x) | g), "cannot vary by group" = y ~ x + (offset(z) | g)
  )
  for (i in seq_along(refused)) expect_error(quick_fit(refused[[i]], sloped, verbose = FALSE), names(refused)[i])
  expect_error(quick_fit(y ~ (x | g), sloped, method = "map"), "mcmc")
  expect_error(predict(fit, re.form = ~ (z | g)), "own grouping terms")
  columns <- function(formula) {
    quick_fit(formula, sloped[c("y", "x", "z", "g")], method = method_mcmc(1, 1, 1))$design$columns
  }
  expect_identical(columns(y ~ linear(.) + (x | g)), c("linear(x)", "linear(z)", "(x | g)"))
  expect_identical(columns(y ~ linear(x) + . + (x | g)), c("z", "linear(x)", "(x | g)"))
})
