test_that("a wide network with normal weights has the limiting covariance", {
  local_seed(1)
  x <- c(-1, 0.2, 1.5)
  prior <- prior_normal(scales = c(input = 2, hidden_bias = 0.5, output = 3, output_bias = 0.4), fixed = TRUE)
  draws <- mlp_prior_draws(mlp_network(1, 200, activation = "relu"), prior, x, 30000)
  # For relu units, E[z(x) z(x')] is the arc-cosine kernel of Cho and Saul (2009).
  inner <- 0.5^2 + 2^2 * tcrossprod(x)
  angle <- acos(pmin(cov2cor(inner), 1))
  kernel <- sqrt(tcrossprod(diag(inner))) * (sin(angle) + (pi - angle) * cos(angle)) / (2 * pi)
  expect_equal(cov(draws), 0.4^2 + 3^2 * kernel, tolerance = 0.04)
  expect_equal(mean(draws[, 1]^4) / var(draws[, 1])^2, 3, tolerance = 0.08)
})

test_that("with Student weights the outputs keep their scale and tail index as the width grows", {
  local_seed(1)
  prior <- prior_student(1.2, scales = c(output_bias = 1e-6), fixed = TRUE)
  summaries <- sapply(c(20, 500), function(units) {
    sizes <- sort(abs(mlp_prior_draws(mlp_network(1, units), prior, 1, 6000)[, 1]), decreasing = TRUE)
    c(scale = median(sizes), hill_index = 1 / mean(log(sizes[1:300] / sizes[301])))
  })
  # Scaled as normal weights are, it would grow 2.9-fold. Hill's index has a standard error of 0.07.
  expect_lt(abs(log(summaries[["scale", 2]] / summaries[["scale", 1]])), log(1.3))
  expect_lt(max(abs(summaries["hill_index", ] - 1.2)), 5 * 0.07)
})

test_that("a shared scale makes the outputs' sizes dependent", {
  local_seed(1)
  dependence <- function(shared) {
    draws <- mlp_prior_draws(mlp_network(1, 50, 2), prior_student(1, shared = shared, fixed = TRUE), 1, 2000)
    cor(abs(draws[, 1, ]), method = "spearman")[1, 2]
  }
  expect_lt(abs(dependence(FALSE)), 0.1)
  expect_gt(dependence(TRUE), 0.2)
})

test_that("a fixed scale stays fixed, and the others are learned", {
  prior <- prior_normal(scales = c(input = 3), fixed = "input")
  for (method in c("mcmc", "laplace")) {
    scales <- scale_draws(quick_fit(y ~ x + z, sine_data(), prior = prior, method = method))
    expect_equal(range(scales["input", ]), c(3, 3))
    expect_true(all(scales["output", ] != 1))
  }
})

test_that("a Student prior fits, and its summary has one output scale", {
  data <- sine_data()
  fit <- quick_fit(y ~ x, data, hidden = 20, prior = prior_student(), family = "gaussian")
  expect_lt(sqrt(mean((predict(fit) - sin(2 * data$x))^2)), 0.15)
  expect_setequal(row.names(summary(fit)$scales), c("input[x]", "hidden_bias", "output", "output_bias"))
})

test_that("priors that cannot be used are refused", {
  expect_error(bayesmlp(dist ~ speed, cars, prior = prior_student(), method = "laplace"), "mcmc")
  expect_error(bayesmlp(dist ~ speed, cars, prior = prior_student(), hidden = 0), "hidden layer")
  expect_error(prior_normal(scales = c(inputs = 1)), "names")
})

test_that("prior draws are drawn as curves", {
  draws <- mlp_prior_draws(mlp_network(1, 5), prior_isotropic(), 1:4, 3)
  expect_equal(ggplot2::layer_data(plot(draws))$y, c(t(draws)))
})

test_that("the sparse prior's first layer is Student, and its learned scales stay near their ceilings", {
  local_seed(1)
  network <- network_shape(2, 3, 1, "gaussian", "tanh", FALSE)
  weights <- draw_weights(prior_blocks(prior_sparse(3, scales = c(input = 2), fixed = TRUE), network), 4000)
  expect_gt(ks.test(weights[2, ] / (2 / sqrt(2)), "pt", 3)$p.value, 1e-4)
  expect_gt(ks.test(weights[11, ] * sqrt(3), "pnorm")$p.value, 1e-4)
  expect_lt(abs(cor(abs(weights[2, ]), abs(weights[3, ]), method = "spearman")), 0.06)

  wide <- network_shape(1, 400, 1, "gaussian", "tanh", FALSE)
  scales <- function(prior) apply(draw_weights(prior_blocks(prior, wide), 300)[2 * 1:400, ], 2, mad)
  expect_lt(max(scales(prior_sparse(50))), 3)
  expect_gt(max(scales(prior_normal())), 10)
})

test_that("the sparse prior is MCMC's default where there is a hidden layer, and is refused elsewhere", {
  expect_output(print(quick_fit(dist ~ speed, cars)$prior), "sparse \\(df 2\\), with a scale for each term")
  expect_identical(quick_fit(dist ~ speed, cars, hidden = 0)$prior, prior_normal())
  expect_identical(quick_fit(dist ~ speed, cars, method = "laplace")$prior, prior_normal())
  expect_error(bayesmlp(dist ~ speed, cars, prior = prior_sparse(), method = "laplace"), "prior_sparse.*mcmc")
  expect_error(bayesmlp(dist ~ speed, cars, prior = prior_sparse(), hidden = 0), "hidden layer")
  expect_error(prior_sparse(df = 0), "df")
})

test_that("a very vague prior gives a linear model glm()'s fit", {
  # Enough rows for the posterior's mean to be near its mode.
  data <- mixed_data(400)
  for (case in list(list(count ~ x + kind, poisson()), list(amount ~ x + kind, Gamma("log")))) {
    # From its own start, glm() does not always converge.
    start <- coef(glm(case[[1]], quasipoisson, data))
    expected <- predict(glm(case[[1]], case[[2]], data, start = start, maxit = 500), se.fit = TRUE)
    for (method in list(method_mcmc(2, 80, 500), "laplace")) {
      fit <- quick_fit(case[[1]], data, family = case[[2]], hidden = 0, method = method, prior = prior_isotropic(1e-6))
      expect_lt(max(abs(predict(fit, type = "link") - expected$fit) / expected$se.fit), 0.5)
    }
  }
})
