test_that("mixture quantiles solve the mixture's distribution function", {
  withr::local_seed(1)
  means <- array(rt(37 * 2 * 9, 2) * rep(10^runif(37, -3, 3), 18), c(37, 2, 9))
  variances <- array(rexp(length(means))^4, dim(means))
  noise <- matrix(rexp(18), 2)
  probs <- c(1e-9, 0.025, 0.5, 0.9)
  scales <- sqrt(variances + rep(noise, each = 37))
  for_each_instruction_set(function() {
    quantiles <- mixture_quantiles(means, variances, probs, 2L, noise)
    for (p in seq_along(probs)) {
      reached <- average_components(pnorm((quantiles[, p] - means) / scales))
      expect_lt(max(abs(reached / probs[p] - 1)), 1e-7)
    }
  })
})

test_that("without variance they are sample quantiles", {
  withr::local_seed(1)
  draws <- array(rnorm(300 * 21), c(300, 1, 21))
  expected <- t(apply(draws, 1, quantile, c(0.03, 0.9), names = FALSE))
  expect_equal(mixture_quantiles(draws, 0, c(0.03, 0.9), 2L), expected)
})
