for (package in c("emmeans", "coda")) skip_if_not_installed(package)
# Enough rows for a posterior's median to be near glm()'s estimate.
data <- mixed_data(300)

means_of <- function(...) summary(suppressMessages(emmeans::emmeans(...)))

test_that("a linear model's means, offsets and back-transformations are those of glm()", {
  fit_to <- function(...) quick_fit(..., hidden = 0, method = "laplace", prior = prior_isotropic(0.01))
  formula <- count ~ x + kind + offset(log(exposure))
  reference <- glm(formula, poisson, data)
  fit <- fit_to(formula, data, family = "poisson")
  for (offset in list(NULL, 0)) {
    expect_equal(
      means_of(fit, "kind", type = "response", offset = offset)$rate,
      means_of(reference, "kind", type = "response", offset = offset)$rate, tolerance = 0.02
    )
  }
  by_argument <- fit_to(count ~ x + kind, data, offset = log(exposure), family = "poisson")
  expect_equal(means_of(by_argument, "kind")$emmean, means_of(fit, "kind", offset = mean(log(data$exposure)))$emmean)

  formula <- log(amount) ~ x + kind + also
  expect_equal(
    means_of(fit_to(formula, data, weights = copies), "kind", type = "response", weights = "proportional")$response,
    exp(means_of(lm(formula, data, weights = copies), "kind", weights = "proportional")$emmean), tolerance = 0.02
  )
})

test_that("a network's contrasts and trends are those of its draws", {
  fit <- quick_fit(number ~ x + kind, data)
  draws <- predict(fit, data.frame(x = mean(data$x), kind = c("a", "b")), summary = FALSE)
  contrasts <- summary(pairs(emmeans::emmeans(fit, "kind")))
  expect_equal(contrasts$estimate[1], median(draws[, 1] - draws[, 2]))
  slopes <- predict(fit, data.frame(x = c(1, 1.001), kind = "a"), summary = FALSE) %*% c(-1000, 1000)
  trends <- summary(emmeans::emtrends(fit, "kind", "x", at = list(x = 1), delta.var = 0.001))
  expect_equal(trends$x.trend[1], median(slopes))
})

test_that("each family is on its documented scale", {
  rows <- data.frame(gappy = 0.5, kind = levels(data$kind))
  for (family in names(family_responses)) {
    fit <- quick_fit(reformulate(names(rows), family_responses[[family]]), data, family = family, na.action = na.pass)
    grid <- emmeans::ref_grid(fit, at = list(gappy = 0.5), mode = "prob")
    means <- emmeans::regrid(grid)@post.beta
    expect_equal(c(means), c(predict(fit, rows, summary = FALSE)), info = family)
  }
  fit <- quick_fit(grade ~ kind, data, family = "ordinal")
  expect_equal(means_of(fit, "kind")$emmean, unname(apply(predict(fit, rows, "link", summary = FALSE), 2, median)))
})

test_that("groups' intercepts are left out, and a MAP fit is refused", {
  fit <- quick_fit(number ~ kind + (1 | site), data, family = "gaussian")
  typical <- predict(fit, data.frame(kind = levels(data$kind), site = "new"))
  expect_equal(emmeans::ref_grid(fit)@bhat, unname(typical))
  expect_error(emmeans::ref_grid(quick_fit(number ~ kind, data, method = "map")), "MAP")
})

test_that("a function of the response under a link, polynomials and dates give predict()'s numbers", {
  data$day <- as.Date("2020-01-01") + round(100 * data$z)
  rows <- data.frame(x = mean(data$x), day = mean(data$day), exposure = 1, kind = levels(data$kind))
  fits <- list(
    quick_fit(factor(yes) ~ poly(x, 2) + kind, data), quick_fit(number > 0 ~ day + kind, data),
    quick_fit(I(amount / 10) ~ poly(x, 2) + kind, data, offset = log(exposure), family = "gamma")
  )
  for (fit in fits) {
    medians <- unname(apply(predict(fit, rows, summary = FALSE), 2, median))
    expect_equal(means_of(fit, "kind", type = "response", offset = 0)[[2]], medians, tolerance = 1e-3)
  }
})

test_that("insight, on which ggeffects rests, is not left to guess", {
  skip_if_not_installed("insight", "1.0.0")
  expect_identical(insight::find_transformation(quick_fit(log(amount) ~ x, data)), "log")
  counts <- quick_fit(count ~ x, data, family = "negative_binomial")
  expect_false(insight::model_info(counts)$is_binomial)
  expect_error(insight::get_predicted(quick_fit(grade ~ x, data, family = "ordinal")), "ggemmeans")
})

test_that("negative binomial means are not called probabilities", {
  fit <- quick_fit(breaks ~ wool + tension, warpbreaks, family = "negative_binomial", hidden = 0)
  expect_identical(names(summary(emmeans::emmeans(fit, "wool", type = "response")))[2], "response")
})

test_that("joint tests are lm()'s, and what cannot be done is refused with advice that works", {
  formula <- breaks ~ wool * tension
  fit <- quick_fit(formula, warpbreaks, hidden = 0, prior = prior_isotropic(0.01), method = method_mcmc(draws = 2000))
  expected <- emmeans::joint_tests(lm(formula, warpbreaks))
  expect_equal(
    emmeans::joint_tests(fit)[c("model term", "F.ratio")], expected[c("model term", "F.ratio")], tolerance = 0.1,
    ignore_attr = TRUE
  )
  expect_error(emmeans::emmeans(quick_fit(breaks ~ wool + tension, warpbreaks), "wool", nuisance = "tension"), "`at`")
  withr::local_options(bayesmlp.memory_limit = 1000)
  expect_error(emmeans::emmeans(fit, "wool"), "fewer values by `at`")
  expect_error(emmeans::emmeans(quick_fit(breaks ~ wool + (1 | tension), warpbreaks), "wool", re.form = NULL))
})
