test_that("a mixture's count quantiles are those of its summed probabilities", {
  local_seed(1)
  means <- exp(matrix(rnorm(200, rep(c(-6, -1, 1, 3, 6), 40), rep(c(0.1, 1.2), 100)), 10))
  probs <- c(0.001, 0.07, 0.53, 0.94, 0.999)
  found <- count_quantiles(means, means, function(counts, index) ppois(counts, means[index, , drop = FALSE]), probs)
  expected <- t(apply(means, 1, function(row) {
    below <- cumsum(rowMeans(outer(0:(2 * max(row) + 20), row, dpois)))
    vapply(probs, function(p) sum(below < p), 1)
  }))
  expect_equal(found, expected)
})
