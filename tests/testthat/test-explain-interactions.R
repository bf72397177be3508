data <- mixed_data()

test_that("Friedman's pair comes first, with about its true strength", {
  rows <- friedman_data(1000)
  pairs <- interactions(quick_fit(y ~ ., rows, hidden = 20, method = method_mcmc(2, 120, 40, 30)))
  expect_named(pairs, c("term1", "term2", "estimate", "lower", "upper"))
  expect_identical(c(nrow(pairs), pairs$term1[1], pairs$term2[1]), c("45", "x1", "x2"))
  expect_gt(pairs$estimate[1], 3 * pairs$estimate[2])
  grid <- (1:200 - 0.5) / 200
  surface <- 10 * sin(pi * outer(grid, grid))
  truth <- sd(surface - outer(rowMeans(surface), colMeans(surface), `+`)) / sd(rows$y)
  expect_equal(pairs$estimate[1] / truth, 1, tolerance = 0.25)
  expect_true(pairs$lower[1] > 0 && pairs$lower[1] < truth)
})

test_that("where the posterior is narrow, intervals hold the error of sampling pairs of rows", {
  local_seed(1)
  rows <- data.frame(matrix(sample(c(-1, 1), 5000, TRUE), 1000))
  columns <- model.matrix(~ .^2, rows)[, -1]
  columns <- sweep(columns, 2, runif(15, 1, 2), `*`)
  rows$y <- rowSums(columns) + rnorm(1000, sd = 0.01)
  fit <- quick_fit(y ~ .^2, rows, hidden = 0, method = "laplace", family = "gaussian")
  table <- relevance(fit)
  truth <- apply(columns, 2, sd)[table$term] / sd(rows$y)
  # The posterior alone would cover hardly any of the 15.
  expect_gte(sum(table$lower < truth & truth < table$upper), 9)
  # A squared excess is 4 times its mean with a chance of a quarter, and otherwise 0, so its relative variance is 3.
  # To count both partners of the 500 pairs would give 0.71.
  widths <- with(interactions(fit), (upper - lower) / estimate)
  expect_equal(mean(widths) / (qnorm(0.975) * sqrt(3 / 500)), 1, tolerance = 0.2)
})

test_that("on additive data no pair stands out", {
  fit <- quick_fit(y ~ ., friedman_data(1000, additive = TRUE), hidden = 20)
  pairs <- interactions(fit)
  expect_lt(pairs$estimate[1], relevance(fit)$estimate[5] / 3)
  expect_gt(mean(pairs$lower == 0), 0.9)
})

test_that("a linear model interacts only through its products", {
  fit <- quick_fit(number ~ x + z + kind, data, hidden = 0)
  expect_lt(max(interactions(fit)$upper), 1e-12)
  local_seed(1)
  rows <- data.frame(a = runif(1000, 1, 3), b = runif(1000), c = runif(1000))
  rows$y <- with(rows, 4 * a * b + c^2 + rnorm(1000, sd = 0.1))
  pairs <- interactions(quick_fit(y ~ a * b + c + I(c^2), rows, hidden = 0, method = "laplace"))
  expect_identical(pairs$term2, c("b", "c + I(c^2)", "c + I(c^2)"))
  expect_equal(pairs$estimate[1], with(rows, 4 * sd(a) * sd(b) / sd(y)), tolerance = 0.1)
  expect_lt(pairs$estimate[2], 1e-12)
})

for (family in some_of(names(family_responses), 2)) {
  test_that(paste("every method gives pairs and their surfaces:", family), {
    formula <- reformulate(c("gappy", "splines::ns(z, 2)", "kind"), family_responses[[family]])
    for (method in methods_for(family, 2)) {
      fit <- suppressWarnings(quick_fit(formula, data, family = family, method = method, na.action = na.pass))
      pairs <- interactions(fit)
      expect_true(nrow(pairs) == 3 && !is.unsorted(-pairs$estimate))
      expect_identical(pairs$lower <= pairs$estimate & pairs$estimate <= pairs$upper, rep(method != "map" || NA, 3))
    }
    expect_true(all(is.finite(ggplot2::layer_data(plot(pairs, top = 1))$xmin)))
  })
}

test_that("a surface is the prediction, and its excess has no separate effects", {
  fit <- quick_fit(number ~ x + z, data, method = "map")
  pairs <- interactions(fit)
  cells <- plot(pairs)$data
  shown <- !is.na(cells$value)
  predicted <- unname(predict(fit, data.frame(x = cells$x, z = cells$y)))
  expect_equal(cells$value[shown], predicted[shown])
  excess <- unname(residuals(lm(predicted ~ factor(x) + factor(y), cells)))
  expect_equal(plot(pairs, "excess")$data$value[shown], excess[shown])
  distances <- outer(cells$x, data$x, `-`)^2 / diff(range(data$x))^2 +
    outer(cells$y, data$z, `-`)^2 / diff(range(data$z))^2
  expect_identical(shown, apply(distances, 1, min) <= 0.01)
  expect_gt(sum(!shown), 50)
  expect_equal(ggplot2::layer_data(plot(pairs, "strength"))$x, pairs$estimate)
  expect_error(plot(pairs, output = 2), "number")
})

test_that("groups and offsets are in no pair, and what cannot be drawn is named", {
  pairs <- interactions(quick_fit(count ~ x + (1 | site) + offset(log(exposure)), data, family = "poisson"))
  expect_identical(nrow(pairs), 0L)
  expect_error(plot(pairs), "no pair")
  expect_error(plot(interactions(quick_fit(number ~ x + I(z / exposure), data))), "one variable each")
})

test_that("of very many terms, the most relevant are paired", {
  local_seed(1)
  x <- matrix(rnorm(200 * 70), 200, dimnames = list(NULL, paste0("v", 1:70)))
  fit <- quick_fit(x, x[, 69] + x[, 70] + rnorm(200, sd = 0.1), hidden = 0, method = "map")
  expect_message(pairs <- interactions(fit), "64 most relevant of the 70")
  expect_identical(nrow(pairs), 2016L)
  expect_true(all(c("v69", "v70") %in% pairs$term2))
})
