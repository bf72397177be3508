data <- with_seed(1, data.frame(
  g = sample(letters[1:5], 90, TRUE), x = rnorm(90), h = gl(3, 1, 90), flag = runif(90) < 0.5, site = gl(9, 10)
))
data$y <- data$x + (data$g == "b") + with_seed(2, rnorm(90, sd = 0.3))

test_that("the sampler sees a factor's levels equally far apart", {
  x <- core_problem(quick_fit(y ~ g + x + h + flag, data))$x
  distances <- function(columns) c(dist(unique(round(x[, columns, drop = FALSE], 12))))
  expect_equal(c(distances(1:4), distances(6:7), distances(8)), rep(2, 10 + 3 + 1))
  expect_equal(x[, 5], c(scale(data$x)))
})

test_that("coef() gives weights of the design's own columns, with skips, groups, missing values and more draws", {
  data$g[1:7] <- NA
  data$h[5:9] <- NA
  fit <- quick_fit(y ~ g + x + h + (1 | site), data, hidden = 16, skip = TRUE, na.action = na.pass)
  fit <- suppressWarnings(continue_sampling(fit, 5), classes = "bayesmlp_convergence")
  state <- fit$chains$states[[2]]
  seen <- imputed_inputs(core_problem(fit), state)[, seq_len(fit$network$inputs)]
  own <- filled_rows(fit, fit$rows, state$imputations)$filled
  expect_equal(
    plain_link(fit$network, own, coef(fit)), plain_link(fit$network, seen, state$weights[seq_along(coef(fit))]),
    ignore_attr = TRUE
  )
})

test_that("without data, the first level differs from the others as they do from each other", {
  fit <- quick_fit(
    y ~ g, transform(data, w = 1e-9), weights = w, hidden = 3, prior = prior_sparse(10, fixed = TRUE),
    family = family_gaussian(1), standardize = FALSE, method = method_mcmc(draws = 1500, steps = 10)
  ) |> suppressWarnings(classes = "bayesmlp_warning")
  weights <- rbind(0, coef_draws(fit)[2:5, ])
  expect_equal(sd(weights[1, ] - weights[2, ]), sd(weights[3, ] - weights[2, ]), tolerance = 0.07)
})
