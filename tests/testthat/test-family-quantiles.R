test_that("a quantile is found where the distribution function is all but flat, between distant components", {
  local_seed(1)
  means <- cbind(-runif(400, 4, 30), -runif(400, 100, 400), runif(400, 0, 2), runif(400, 2, 4))
  sds <- c(1, 40, 0.5, 0.3)
  below <- function(x, index = TRUE) rowMeans(pnorm(sweep(x - means[index, , drop = FALSE], 2, sds, "/")))
  for (probability in c(0.25, 0.5, 0.5 + 3e-6)) {
    searched <- solve_quantile(below, probability, rowMeans(means), apply(means, 1, sd))
    variances <- array(rep(sds^2, each = 400), c(400, 1, 4))
    in_core <- mixture_quantiles(array(means, dim(variances)), variances, probability, 1L)
    expect_lt(max(abs(below(searched) - probability)), 1e-5)
    expect_lt(max(abs(below(c(in_core)) - probability)), 1e-5)
  }
})
