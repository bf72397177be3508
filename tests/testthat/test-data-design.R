# A factor of many levels is looked up, not multiplied.

# Numbers and factors in a random order, with the factors' columns plain, standardised or in sum contrasts.
factor_case <- function(seed) {
  case <- random_case(seed, rows = c(128, 333, 4200)[seed %% 3 + 1], smooth = TRUE) # nolint: object_usage_linter.
  local_seed(seed)
  rows <- nrow(case$x)
  coded <- replicate(sample(2, 1), simplify = FALSE, {
    count <- sample(18:40, 1)
    level <- sample(rep_len(seq_len(count), rows))
    switch(sample(3, 1), diag(count)[level, ], scale(diag(count)[level, -1]), stats::contr.sum(count)[level, ])
  })
  case$x <- unname(do.call(cbind, sample(c(coded, if (seed %% 4 > 0) asplit(case$x, 2)))))
  net <- case$net
  case$net <- mlp_network(
    ncol(case$x), if (length(net$hidden) > 0) net$hidden * 3 else 0, net$outputs,
    if (net$family == "negative_binomial") family_negative_binomial(net$theta) else net$family, net$activation, net$skip
  )
  case$net$parameters <- coef(case$net) / 2
  case
}

test_that("the lookup gives the plain network's outputs, error and gradient", {
  for (seed in some_of(1:36, 5)) {
    case <- factor_case(seed)
    w <- coef(case$net)
    directions <- with_seed(seed, matrix(stats::rnorm(3 * length(w)), ncol = 3))
    slopes <- numerical_derivative(function(t) plain_error(case, w + directions %*% t), numeric(3))
    problem <- do.call(network_problem, case)
    for_each_instruction_set(function() {
      outputs <- core_values(list(network = case$net, x = case$x), cbind(w), length(case$net$hidden), 1L)
      expect_equal(c(outputs), c(plain_link(case$net, case$x)), tolerance = 1e-12)
      expect_equal(do.call(mlp_error, case), plain_error(case), tolerance = 1e-11)
      expect_equal(c(do.call(mlp_gradient, case) %*% directions), slopes, tolerance = 1e-6)
      expect_equal(core_gradient(problem, w, TRUE), core_gradient(problem, w, FALSE), tolerance = 1e-4)
    })
  }
})

test_that("moves are the same with the lookup as without", {
  data <- transform(sine_data(300), site = gl(25, 12))
  fit <- quick_fit(y ~ x + site + z, data, hidden = 20, method = method_mcmc(1, 10, 2))
  problem <- core_problem(fit)
  state <- replace(fit$chains$states[[1]], "single_precision", FALSE)
  move <- function(x) chain_from(replace(problem, "x", list(x)), state, 2L)$draws
  looked_up <- move(problem$x)
  # Columns with many values are not a factor's.
  multiplied <- move(problem$x + with_seed(1, stats::rnorm(length(problem$x), sd = 1e-11)))
  expect_gt(sum(looked_up$acceptance), 0)
  expect_equal(looked_up$weights, multiplied$weights, tolerance = 1e-6)
})
