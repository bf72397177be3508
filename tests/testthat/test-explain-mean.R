data <- transform(mixed_data(120), amount = exp(x * z + (kind == "b") + with_seed(2, rnorm(120, sd = 0.3))))

test_that("contributions add up to the predicted mean, with every kind of term", {
  rows <- transform(data[1:8, ], kind = replace(as.character(kind), 3, "new"), site = replace(site, 4, "new"))
  cases <- list(
    list(amount ~ gappy + z + kind, "mcmc"), list(amount ~ linear(gappy + kind) + z + (z | site), "mcmc"),
    list(count ~ increasing(x) + z + (1 | site), "mcmc"), list(amount ~ gappy + linear(z) + kind, "laplace")
  )
  for (case in some_of(cases, 2)) {
    fit <- quick_fit(case[[1]], data, family = "flexible", method = case[[2]])
    shares <- contributions(fit, rows, new_levels = "average")
    expect_named(shares, c("row", "term", "estimate", "lower", "upper"))
    totals <- c(rowsum(shares$estimate, shares$row)) + attr(shares, "baseline")
    expect_equal(totals, unname(predict(fit, rows, new_levels = "average")))
    expect_equal(attr(shares, "baseline"), mean(fitted(fit)), tolerance = 0.06)
    expect_equal(shares[shares$row == 2, -1], contributions(fit, rows[2, ])[-1], ignore_attr = TRUE)
    expect_s3_class(ggplot2::ggplot_build(plot(shares))$plot, "ggplot")
  }
  expect_error(contributions(quick_fit(yes ~ x, data), type = "response"), "link scale")
})

test_that("they are the Shapley values of the mean, by its definition", {
  fit <- quick_fit(amount ~ x + linear(z) + (1 | site), data, method = method_mcmc(2, 80, 200))
  variables <- c("x", "z", "site")
  row <- data[which.max(fitted(fit)), ]
  worth <- function(known) mean(predict(fit, replace(data, known, row[known])))
  expected <- vapply(variables, function(name) {
    others <- setdiff(variables, name)
    gains <- vapply(list(NULL, others[1], others[2], others), function(known) worth(c(known, name)) - worth(known), 1)
    sum(gains * c(2, 1, 1, 2)) / 6
  }, 1)
  expect_equal(contributions(fit, row)$estimate, unname(expected), tolerance = 0.05)
})

test_that("coefficients and sigma are those of all the rows, with their weights", {
  local_seed(1)
  rows <- data.frame(x = rnorm(1000), z = rnorm(1000))
  rows <- transform(rows, y = exp(x + z / 2 + rnorm(1000, sd = 0.3)), w = rpois(1000, 1 + (x > 0)))
  fit <- quick_fit(y ~ x + linear(z), rows, weights = w, family = "flexible", method = method_mcmc(2, 120, 40, 30))
  copies <- rep(1:1000, rows$w)
  mean_at <- function(step) {
    means <- suppressWarnings(predict(fit, transform(rows, z = z + step)), classes = "bayesmlp_extrapolation")
    mean(means[copies])
  }
  variances <- flexible_moments(mixture_source(fit, 1L)(slice_rows(fit$rows, copies)))$variance
  # A random sample of 200 rows would miss each by about 0.12.
  expect_equal(mean(linear_effects(fit)$values) / (mean_at(0.005) - mean_at(-0.005)) / 100, 1, tolerance = 0.02)
  expect_equal(sigma(fit) / median(sqrt(apply(variances, 3, median))), 1, tolerance = 0.03)
})

test_that("sigma takes missing inputs at all their imputations, as predictions do", {
  fit <- open_fit(readRDS(test_path("fixtures", "format-8-methods-and-terms.rds"))$flexible$fit)
  variances <- flexible_moments(mixture_source(fit, 1L)(fit$rows))$variance
  # The first imputation alone would give 0.95 of it.
  expect_equal(sigma(fit), median(sqrt(apply(variances, 3, median))))
})

test_that("where the noise is normal, everything is as for the Gaussian family", {
  local_seed(1)
  rows <- data.frame(a = runif(300, -1, 1), b = runif(300, -1, 1), g = gl(15, 20))
  rows$y <- 500 + 100 * (rows$a * rows$b + rows$a + rnorm(15, sd = 0.4)[rows$g] + rnorm(300, sd = 0.3))
  # At the default Monte Carlo error, two fits' residuals can differ by a tenth.
  fits <- lapply(c("flexible", "gaussian"), function(family) {
    quick_fit(y ~ a + b + (1 | g), rows, family = family, hidden = 20, method = method_mcmc(4, draws = 150))
  })
  views <- list(
    sigma, function(fit) relevance(fit)$estimate, function(fit) interactions(fit)$estimate, residuals,
    function(fit) contributions(fit, rows[1:20 * 15, ])$estimate, function(fit) ranef(fit)$g$estimate,
    function(fit) summary(fit)$groups$estimate, function(fit) summary(fit)$noise["sigma", "estimate"],
    function(fit) glance(fit)$sigma, function(fit) plot(interactions(fit))$data$value - 500,
    function(fit) plot(fit, "effects")$data$estimate - 500
  )
  for (view in views) expect_equal(view(fits[[1]]), view(fits[[2]]), tolerance = 0.1)
  skip_if_not_installed("insight")
  predicted <- as.data.frame(insight::get_predicted(fits[[1]], data = rows[1:3, ], ci = 0.9))
  expected <- predict(fits[[1]], rows[1:3, ], interval = "confidence", level = 0.9)
  expect_equal(as.matrix(predicted[c("Predicted", "CI_low", "CI_high")]), expected, ignore_attr = TRUE)
})
