# Many blocks, blocks that are packed anew, searches on samples of the rows, and rounded predictions.

test_that("many rows give the plain network's error, outputs and derivatives", {
  for (seed in 1:9) {
    case <- random_case(seed, rows = c(4096, 5001, 16999)[seed %% 3 + 1], smooth = TRUE)
    w <- coef(case$net)
    direction <- with_seed(seed, stats::rnorm(length(w)))
    slope <- numerical_derivative(function(t) plain_error(case, w + t * direction), 0)
    for_each_instruction_set(function() {
      expect_equal(do.call(mlp_error, case), plain_error(case), tolerance = 1e-11)
      expect_equal(sum(do.call(mlp_gradient, case) * direction), slope, tolerance = 1e-6)
      outputs <- core_values(list(network = case$net, x = case$x), cbind(w), length(case$net$hidden), 2L)
      expect_equal(c(outputs), c(plain_link(case$net, case$x)), tolerance = 1e-12)
    })
    halves <- lapply(split(seq_len(nrow(case$x)), seq_len(nrow(case$x)) %/% 3000), function(index) {
      do.call(mlp_hessian, c(case["net"], lapply(case[-1], function(part) cbind(part)[index, , drop = FALSE])[
        lengths(case[-1]) > 0
      ]))
    })
    expect_equal(do.call(mlp_hessian, case), Reduce(`+`, halves), tolerance = 1e-10)
  }
})

test_that("rows that are too many to keep packed give the sum of their parts", {
  local_seed(1)
  rows <- 70001
  x <- matrix(stats::rnorm(rows * 60), rows)
  y <- stats::rnorm(rows)
  weights <- stats::rexp(rows)
  net <- mlp_network(60, 3, skip = TRUE)
  part <- function(index) mlp_gradient(net, x[index, ], y[index], weights[index], offset = x[index, 1])
  expect_equal(part(1:rows), part(1:30000) + part(30001:rows), tolerance = 1e-11)
})

test_that("fits that start on samples of the rows end on all of them, whatever the cores", {
  data <- sine_data(20000)
  methods <- list(
    method_mcmc(chains = 1, warmup = 40, draws = 400, steps = 16), method_laplace(modes = 1),
    method_map(decay = 1e-7, starts = 1)
  )
  for (method in some_of(methods, 3)) {
    fits <- lapply(1:2, function(cores) quick_fit(y ~ x, data, hidden = 16, method = method, cores = cores))
    expect_identical(fits[[1]]$parameters, fits[[2]]$parameters)
    # A sample of a tenth of the rows would leave 0.017.
    expect_lt(sqrt(mean((fitted(fits[[1]]) - sin(2 * data$x))^2)), 0.012)
    expect_lt(abs(mean(residuals(fits[[1]]))), 0.2 / sqrt(20000) / 2)
    expect_equal(unname(sigma(fits[[1]])), stats::sd(data$y - sin(2 * data$x)), tolerance = 0.005)
  }
})

test_that("a sample chooses the decay of very many rows as the same prior", {
  data <- sine_data(100000)
  decays <- c(0.1, 1e-3)
  fit <- quick_fit(y ~ x, data, hidden = 0, method = method_map(decays, folds = rep(1:2, 50000), starts = 1))
  used <- !is.na(fit$folds)
  expect_identical(sum(used), 50000L)
  alone <- quick_fit(y ~ x, data[used, ], hidden = 0, method = method_map(2 * decays, fit$folds[used], starts = 1))
  expect_identical(fit$cv$decay, decays)
  expect_equal(fit$cv$loss, alone$cv$loss)
  expect_equal(fit$decay, alone$decay / 2)
  expect_equal(coef(fit), coef(quick_fit(y ~ x, data, hidden = 0, method = method_map(fit$decay, starts = 1))))
})
