test_that("tabulated means are the integrated ones, inside the table and beyond it", {
  data <- mixed_data()
  used <- NULL
  for (response in c("amount", "count", "wins")) {
    fit <- quick_fit(reformulate(c("x", "linear(z)"), response), data, family = "flexible")
    mixture_at <- function(rows) mixture_source(fit, 1L)(read_rows(fit, rows))
    means_of <- tabulated_flexible_means()
    means_of(mixture_at(data))
    used[response] <- environment(means_of)$table$usable
    later <- mixture_at(transform(mixed_data(200, seed = 2), z = c(-300, z[-1])))
    exact <- rowMeans(flexible_moments(later)$mean)
    expect_lt(max(abs(rowMeans(means_of(later)) - exact)), 1e-3 * sd(exact[-1]))
    expect_identical(identical(rowMeans(means_of(later)), exact), !used[[response]])
  }
  # A table that one wild draw makes too rough is rightly set aside.
  expect_true(any(used))
})

test_that("a table that is too coarse is not used", {
  fit <- quick_fit(count ~ x, mixed_data(), family = "flexible")
  mixture <- mixture_source(fit, 1L)(fit$rows)
  mixture$parameters$precision[] <- 1e7
  means_of <- tabulated_flexible_means()
  means_of(mixture)
  expect_identical(means_of(mixture), flexible_moments(mixture)$mean)
})
