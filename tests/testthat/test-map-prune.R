test_that("pruning a linear model is exact backward elimination", {
  x <- scale(cars_x)
  y <- scale(mtcars$mpg)
  energy <- function(w) sum((y - cbind(1, x) %*% w)^2) + 32 * 0.01 * sum(w^2)
  pruned <- prune_weights(bayesmlp(cars_x, mtcars$mpg, hidden = 0, method = method_map(0.01)), 4)
  free <- rep(TRUE, 6)
  for (step in 1:4) {
    rises <- sapply(1:6, function(q) energy(ridge(x, y, 0.01, replace(free, q, FALSE)))) -
      energy(ridge(x, y, 0.01, free))
    cheapest <- which(free)[which.min(rises[free])]
    expect_identical(pruned$pruned[[1]]$index[step], cheapest)
    expect_equal(pruned$pruned[[1]]$saliency[step], rises[cheapest], tolerance = 1e-5)
    free[cheapest] <- FALSE
  }
  expect_equal(unname(coef(as_network(pruned))), ridge(x, y, 0.01, free), tolerance = 1e-6)
})

test_that("a pruned fit is an ordinary one, whose removed weights stay at zero", {
  data <- sine_data()
  for (method in c("laplace", "map")) {
    fit <- quick_fit(y ~ x + z, data, hidden = 8, method = method)
    pruned <- prune_weights(prune_weights(fit, 10), 6)
    expect_true(all(colSums(pruned$parameters == 0) >= 16))
    # Pruning loses about 1% of the gain over a line. Removing as many weights at random loses most of it, or more.
    expect_lt(sd(residuals(pruned)) - sd(residuals(fit)), (sigma(lm(y ~ x + z, data)) - sd(residuals(fit))) / 5)
    expect_output(print(pruned), "16 pruned")
    gone <- pruned$pruned[[1]]$index
    expect_true(all(retrain(pruned, drop = 1)$parameters[gone, 1] == 0))
    expect_identical(nrow(ggplot2::layer_data(plot(pruned, type = "network"))), sum(coef(pruned) != 0))
    expect_identical(nrow(ggplot2::layer_data(plot(pruned, type = "spectrum"), 2)), 2L * 17L)
    if (method == "laplace") expect_true(all(vcov(pruned, 1)[gone, ] == 0))
    expect_error(prune_weights(pruned, 17), "only 17 weights")
  }
  expect_error(prune_weights(quick_fit(y ~ x, data), 1), "laplace")
})
