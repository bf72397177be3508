wide <- with_seed(1, {
  x <- data.frame(matrix(rnorm(400 * 60), 400))
  transform(x, y = X7^2 + 2 * sin(X30) + rnorm(400, sd = 0.2))
})

test_that("ARD finds two useful inputs among sixty", {
  for (method in some_of(list("laplace", method_mcmc(chains = 2, warmup = 60, draws = 40)), 2)) {
    fit <- quick_fit(y ~ ., wide[1:200, ], hidden = 10, method = method)
    expect_setequal(relevance(fit)$term[1:2], c("X7", "X30"))
    expect_lt(median(abs(predict(fit, wide[-(1:200), ]) - wide$y[-(1:200)])), 0.25)
  }
})

test_that("screening is reported, and is the model of the terms that it keeps", {
  fit <- quick_fit(y ~ ., wide, screen = 2)
  expect_output(print(fit), "kept 2 of 60 terms")
  expect_same_fit(fit, quick_fit(y ~ X7 + X30, wide))
  expect_error(bayesmlp(y ~ ., wide, screen = 2, method = "map"), "every fold")
})

test_that("two terms that matter only together start with large scales, and few useless pairs do", {
  local_seed(1)
  data <- data.frame(matrix(rnorm(500 * 40), 500), skewed = exp(2 * rnorm(500)), rare = runif(500) < 0.01)
  data$y <- sign(data$X3 * data$X28) + rnorm(500, sd = 0.5)
  fit <- quick_fit(y ~ ., data, hidden = 20)
  problem <- core_problem(fit)
  terms <- scale_terms(fit$design)
  expect_true(all(c("X3", "X28") %in% promising_terms(problem, terms)))
  # About one useless pair should pass.
  passed <- replicate(20, length(interacting_terms(problem$x, cbind(rt(500, 3)), problem$weights, terms)))
  expect_lt(mean(passed), 3)
  expect_setequal(relevance(fit)$term[1:2], c("X3", "X28"))
})

test_that("no estimate of held-out error reuses the screening", {
  for (package in c("loo", "rstantools")) skip_if_not_installed(package)
  noise <- with_seed(1, data.frame(y = rnorm(60), matrix(rnorm(60 * 300), 60)))
  fit <- quick_fit(y ~ ., noise, screen = 10, hidden = 0, method = "laplace")
  for (estimate in c(loo::loo, loo::waic, rstantools::loo_R2, AIC)) expect_error(estimate(fit), "screen.*kfold")
  mean_alone <- sum(dnorm(noise$y, mean(noise$y), sd(noise$y), log = TRUE))
  flattering <- sum(log_predictive(fit))
  expect_gt(flattering, mean_alone)
  # With the same columns in every fold, it would lie between the two. It is about 18 below the mean's, give or take 8.
  expect_lt(suppressWarnings(loo::kfold(fit, K = 5))$estimates[1, 1], mean_alone + (flattering - mean_alone) / 4)
})
