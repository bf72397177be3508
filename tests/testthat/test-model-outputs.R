test_that("mixture quantiles solve the mixture's distribution function", {
  local_seed(1)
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
  local_seed(1)
  draws <- array(rnorm(300 * 21), c(300, 1, 21))
  expected <- t(apply(draws, 1, quantile, c(0.03, 0.9), names = FALSE))
  expect_equal(mixture_quantiles(draws, 0, c(0.03, 0.9), 2L), expected)
})

test_that("nearly normal mixtures, which one pass solves, are as exact in any units", {
  local_seed(1)
  probs <- c(1e-6, 0.025, 0.5, 0.95)
  for (unit in 10^c(-140, -45, -30, 0, 24, 45, 140)) {
    means <- array(rgamma(99 * 200, 3) * 10^runif(99, -3, 0.3) * unit, c(99, 1, 200))
    scales <- unit * exp(rnorm(200, sd = 0.1))
    for_each_instruction_set(function() {
      quantiles <- mixture_quantiles(means, 0, probs, 2L, rbind(scales^2))
      reached <- apply(quantiles, 2, function(at) rowMeans(pnorm((at - means) / rep(scales, each = 99))))
      expect_lt(max(abs(t(reached) / probs - 1)), 1e-9)
    })
  }
})

test_that("draws that have overflowed have R's own quantiles", {
  draws <- rbind(c(1, 2, 3, Inf, Inf), Inf, c(-Inf, -Inf, 0, 1, 2))
  probs <- c(0.1, 0.3, 0.5, 0.6, 0.9)
  expected <- t(apply(draws, 1, quantile, probs, names = FALSE))
  expect_equal(mixture_quantiles(array(draws, c(3, 1, 5)), 0, probs, 1L), expected)
})

test_that("sample quantiles are exact for skewed, tied, constant and single draws", {
  local_seed(1)
  probs <- c(0.001, 0.025, 0.5, 0.8, 0.975)
  for (count in c(1, 2, 41, 1000)) {
    draws <- rbind(rexp(count)^4, -rexp(count), rpois(count, 0.3), 7, 1e300 * rnorm(count), 1e9 + rnorm(count))
    expected <- t(apply(draws, 1, quantile, probs, names = FALSE))
    found <- mixture_quantiles(array(draws, c(6, 1, count)), 0, probs, 1L)
    for (row in 1:6) expect_equal(found[row, ], expected[row, ], tolerance = 1e-13)
  }
})
