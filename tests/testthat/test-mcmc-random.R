test_that("the core's random draws follow their distributions", {
  for (shape in c(0.3, 1.5, 2.5, 5e5)) {
    draws <- core_random_draws(1L, 20000L, shape)
    scores <- rbind(draws[1, ], pnorm(draws[2, ]), pgamma(draws[3, ], shape))
    expect_gt(min(apply(scores, 1, function(values) ks.test(values, "punif")$p.value)), 0.001)
  }
})

test_that("a seed gives the same stream with every standard library", {
  expected <- c(
    0.7584376338, -1.063263505, 0.7066840134, 0.6633259952, -0.7444467629, 1.685993842, 0.8767880397,
    -0.6387767672, 6.197129899
  )
  expect_equal(c(core_random_draws(1L, 3L, 2.5)), expected)
})
