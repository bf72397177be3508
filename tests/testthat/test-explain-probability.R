rows <- with_seed(1, {
  rows <- data.frame(matrix(rnorm(250 * 10), 250))
  names(rows) <- c("line", "bend", "a", "b", "twin", "s", "t", "u", "v", "noise")
  transform(rows, copy = twin + rnorm(250, sd = 0.01), y = line + cos(2 * bend) + a * b + twin + noise / 2)
})
formula <- y ~ line + bend + a + b + twin + copy + s + t + u + v

test_that("real terms are likely, useless ones are not, and near-copies share their probability", {
  for (method in list(method_mcmc(4, 100, 60), method_laplace(modes = 2))) {
    fit <- quick_fit(formula, rows, hidden = 20, family = "gaussian", method = method)
    table <- relevance(fit)
    row.names(table) <- table$term
    expect_gt(min(table[c("line", "bend", "a", "b"), c("probability", "lower")] / rep(c(0.99, 0.1), each = 4)), 1)
    # One useless term in 25 is likely by chance, and so three of these are once in 4000 runs.
    unlikely <- subset(table[c("s", "t", "u", "v"), ], probability < 0.5)
    expect_gte(nrow(unlikely), 2)
    expect_true(all(unlikely$lower == 0))
    expect_gt(sum(table[c("twin", "copy"), "probability"]), 0.99)

    effects <- summary(fit)$effects
    expect_identical(effects$probability, table[effects$term, "probability"])
    # A network's curve may lean on another input where the rows are few.
    effects$note[2] <- sub(", interacts", "", effects$note[2])
    expect_identical(
      effects$note[1:6], c("", "curved", "interacts", "interacts", "near-copy of copy", "near-copy of twin")
    )
  }
  expect_true(all(is.na(relevance(quick_fit(formula, rows, method = "map"))$probability)))
})

test_that("a linear factor does not matter just because it has many levels", {
  local_seed(1)
  data <- data.frame(noise = rnorm(200), g = gl(40, 5))
  # Its F statistic is then 1, for which a test of the levels' spread alone gave a probability of 1.
  fitted <- ave(data$noise, data$g) - mean(data$noise)
  data$y <- data$noise + fitted * (anova(lm(noise ~ g, data))$F[1]^-0.5 - 1)
  probability <- function(rows) relevance(quick_fit(y ~ linear(g), rows, method = "laplace"))$probability
  expect_lt(probability(data), 0.4)
  expect_gt(probability(transform(data, y = y + as.integer(g) %% 2 * 2)), 0.99)
})

test_that("the probability is the Savage-Dickey ratio's, for a normal posterior along one direction", {
  local_seed(1)
  direction <- rep(c(-1, 1), 10)
  for (z in c(1, 2, 3)) {
    factor <- dnorm(0, 0, sqrt(0.02^2 + real_effect_sd^2)) / dnorm(0, z * 0.02, 0.02)
    change <- outer(direction, rnorm(40000, z * 0.02, 0.02))
    expect_equal(change_probability(change), factor / (1 + factor), tolerance = 0.05)
  }
  # Noise in many directions is no effect.
  expect_lt(change_probability(matrix(rnorm(2000 * 80, sd = 0.05), 2000)), 0.05)
})

test_that("the scatter of an interaction seldom passes for a curve, and a real curve is found through it", {
  local_seed(1)
  is_curved <- function(curve) {
    a <- rnorm(250)
    b <- rnorm(250)
    first <- 1:125
    differences <- (a[-first] - a[first]) * (b[first] + b[-first]) / 2 + curve * (a[-first]^2 - a[first]^2)
    any(curved_part(differences, a, first, 1) != 0)
  }
  # A test by the curve's own residuals marks about 30 of these.
  expect_lt(sum(replicate(1000, is_curved(0))), 8)
  expect_gt(sum(replicate(40, is_curved(1))), 30)
})

test_that("a rare level is seen wherever its rows lie, at its true relevance", {
  local_seed(1)
  many <- data.frame(x = rnorm(3000), rare = 0, y = rnorm(3000))
  for (places in list(2:6, c(700, 1301, 1902, 2503, 2999))) {
    marked <- replace(many, cbind(places, 2), 1)
    fit <- quick_fit(I(y + 4 * rare) ~ x + rare, marked, hidden = 0)
    expect_gt(summary(fit)$effects$probability[2], 0.99)
    expected <- coef(fit)[["rare"]] * sd(marked$rare) / sd(with(marked, y + 4 * rare))
    expect_equal(relevance(fit)$estimate[1], expected, tolerance = 0.25)
  }
})

test_that("slopes that cancel between groups still matter, and levels are not chained into copies", {
  local_seed(1)
  shops <- data.frame(x = rnorm(240), shop = gl(8, 30))
  shops <- transform(shops, manager = shop == 2, offer = shop == 3, y = 2 * x * (-1)^as.integer(shop) + rnorm(240))
  effects <- summary(quick_fit(y ~ x + (x | shop), shops, family = "gaussian"))$effects
  expect_gt(effects$probability, 0.99)
  expect_match(effects$note, "varies by group")
  shops <- transform(shops, y = as.integer(shop) + rnorm(240), twin = relevel(shop, "5"))
  expect_no_match(summary(quick_fit(y ~ shop + manager + offer, shops, verbose = FALSE))$effects$note, "near-copy")
  expect_match(summary(quick_fit(y ~ shop + twin, shops, verbose = FALSE))$effects$note, "near-copy")
})

test_that("a variable that matters has a figure or a note to show it", {
  tests <- data.frame(probability = c(1, 1, 0.3), curved = FALSE, interacts = FALSE, varies = FALSE, copy = NA_integer_)
  expect_identical(effect_notes(tests, letters[1:3], c(TRUE, FALSE, TRUE)), c("the average hides its effect", "", ""))
})
