test_that("every instruction set agrees with the plain network, in both precisions", {
  for_each_instruction_set(function() {
    for (seed in some_of(1:60, 2)) {
      case <- random_case(seed)
      expect_equal(do.call(mlp_error, case), plain_error(case), tolerance = 1e-12)
      problem <- do.call(network_problem, case)
      expect_equal(
        core_gradient(problem, coef(case$net), TRUE), core_gradient(problem, coef(case$net), FALSE),
        tolerance = 1e-4
      )
    }
  })
})

test_that("gradients match numerical derivatives of the plain error", {
  for (seed in some_of(1:60, 2)) {
    case <- random_case(seed)
    expected <- numerical_derivative(function(w) plain_error(case, w), coef(case$net))
    for_each_instruction_set(function() {
      expect_equal(unname(do.call(mlp_gradient, case)), expected, tolerance = 1e-6)
    })
  }
})

test_that("activations are accurate over the whole line", {
  x <- c(-1e300, -800, seq(-40, 40, by = 0.0137), 0, 800, 1e300)
  for_each_instruction_set(function() {
    for (name in names(plain_activations)) {
      net <- mlp_network(1, 1, activation = name, parameters = c(0, 1, 0, 1))
      expected <- plain_activations[[name]](x)
      expect_lt(max(abs(mlp_forward(net, x) - expected) / pmax(1, abs(expected))), 2e-15)
    }
  })
})

test_that("errors and gradients are exact at extreme logits", {
  net <- mlp_network(1, 0, family = "binomial", parameters = c(0, 1))
  expect_equal(mlp_error(net, c(-1e4, 1e4), c(1, 0)), 2e4)
  expect_equal(mlp_error(net, 40, 1) / exp(-40), 1)
  expect_equal(unname(mlp_gradient(net, c(-1e4, 1e4), c(1, 1))), c(-1, 1e4))
  net <- mlp_network(1, 0, 3, "categorical", parameters = c(0, 1, 0, 0, 0, -1))
  expect_equal(mlp_error(net, 1e4, cbind(0, 0, 1)), 2e4)
  expect_equal(c(mlp_forward(net, 1e4)), c(1, 0, 0))
})

test_that("nnet's weights give nnet's outputs and error", {
  skip_if_not_installed("nnet")
  local_seed(1)
  x <- scale(iris[1:4])
  for (family in names(nnet_targets)) {
    for (skip in c(FALSE, TRUE)) {
      y <- nnet_targets[[family]]
      peer <- fit_nnet(x, y, family, skip)
      net <- mlp_network(4, 3, ncol(y), family, "logistic", skip, peer$wts)
      # nnet rounds a logistic unit beyond 15 to 0 or 1.
      expect_equal(mlp_forward(net, x), unname(fitted(peer)), tolerance = 1e-6)
      expect_equal(mlp_error(net, x, y), peer$value / (1 + (family == "gaussian")), tolerance = 1e-5)
    }
  }
})

test_that("no rows give an empty result and a zero gradient", {
  net <- mlp_network(2, 3)
  x <- matrix(0, 0, 2)
  expect_identical(dim(mlp_forward(net, x)), c(0L, 1L))
  expect_equal(unname(mlp_gradient(net, x, numeric())), numeric(13))
})

test_that("bad input names its cause", {
  net <- mlp_network(2, 3)
  expect_error(mlp_forward(net, matrix(0, 4, 3)), "2 columns")
  expect_error(mlp_forward(net, rbind(0:1, c(NA, 1))), "row 2")
  expect_error(mlp_error(net, diag(2), 1:3), "`y`")
  expect_error(mlp_error(net, diag(2), c(1e200, 0)), "overflowed")
  expect_error(mlp_network(2, 3, parameters = 1:3), "13 finite numbers")
  expect_error(mlp_network(2, c(3, 0)), "`hidden`")
})

test_that("the network of a fit reproduces that draw", {
  data <- sine_data()
  fit <- quick_fit(y ~ x + z, data, skip = TRUE, family = "gaussian")
  link <- mlp_forward(as_network(fit, which = 7), scale(data[c("x", "z")]))
  expect_equal(c(link) * sd(data$y) + mean(data$y), unname(predict(fit, summary = FALSE)[7, ]))
  expect_identical(names(coef(fit))[c(1, 2, 17, 23)], c("b->h1", "x->h1", "h1->y", "z->y"))
})
