gradient_at <- function(case, w) {
  case$net$parameters[] <- w
  do.call(mlp_gradient, case)
}

test_that("Hessians and their products match numerical derivatives", {
  for (seed in some_of(1:48, 5)) {
    case <- random_case(seed, smooth = TRUE)
    w <- coef(case$net)
    expected <- matrix(numerical_derivative(function(w) gradient_at(case, w), w), length(w))
    for_each_instruction_set(function() {
      exact <- do.call(mlp_hessian, case)
      expect_equal(unname(exact), expected, tolerance = 1e-6)
      expect_equal(do.call(mlp_hessian, c(case, type = "finite_difference")), exact, tolerance = 1e-6)
      expect_equal(do.call(mlp_hessian_times, c(case, list(v = sin(w)))), drop(exact %*% sin(w)))
    })
  }
})

test_that("so do those of relu networks, away from their corners", {
  local_seed(1)
  for (hidden in list(4, c(3, 4))) {
    net <- mlp_network(2, hidden, 2, activation = "relu")
    case <- list(net = net, x = matrix(rnorm(20), 10), y = matrix(rnorm(20), 10))
    expected <- numerical_derivative(function(w) gradient_at(case, w), coef(case$net))
    expect_equal(unname(do.call(mlp_hessian, case)), expected, tolerance = 1e-6)
  }
})

test_that("Jacobians match numerical derivatives of the plain network", {
  for (seed in 1:24) {
    case <- random_case(seed)
    net <- case$net
    expected <- numerical_derivative(function(w) c(plain_link(net, case$x, w)), coef(net))
    expected <- aperm(array(expected, c(nrow(case$x), net$outputs, length(coef(net)))), c(1, 3, 2))
    jacobian <- mlp_jacobian(net, case$x)
    expect_equal(c(jacobian), c(expected), tolerance = 1e-6)
    expect_length(dim(jacobian), 2 + (net$outputs > 1))
  }
})

test_that("the exact Hessian is nnet's", {
  skip_if_not_installed("nnet")
  local_seed(1)
  x <- scale(iris[1:4])
  for (family in names(nnet_targets)) {
    y <- nnet_targets[[family]]
    peer <- fit_nnet(x, y, family, skip = TRUE)
    net <- mlp_network(4, 3, ncol(y), family, "logistic", TRUE, peer$wts)
    expected <- nnet::nnetHess(peer, x, y) / (1 + (family == "gaussian"))
    expect_equal(unname(mlp_hessian(net, x, y)), expected, tolerance = 1e-5)
  }
})

test_that("the outer product is exact at zero residuals", {
  for (seed in 1:12) {
    for (family in c("gaussian", "multilabel", "categorical")) {
      case <- random_case(seed, family)
      case$y <- mlp_forward(case$net, case$x, case$offset)
      expect_equal(do.call(mlp_hessian, c(case, type = "outer_product")), do.call(mlp_hessian, case))
    }
  }
})

test_that("rank-one updates give the inverse", {
  for (seed in 1:24) {
    case <- random_case(seed)
    hessian <- do.call(mlp_hessian, c(case, type = "outer_product"))
    case$y <- NULL
    expect_equal(
      do.call(mlp_inverse_hessian, c(case, alpha = 0.3)), solve(hessian + diag(0.3, nrow(hessian)))
    )
  }
})

test_that("a Hessian past the memory limit is refused", {
  expect_error(mlp_hessian(mlp_network(300, 300), diag(300), 1:300), "Hessian of 90601 weights")
})

test_that("the outer product is the exact Hessian's expectation over new responses, in every family", {
  # Quantiles of each family's response, given its outputs, at evenly spaced `p`.
  responses <- list(
    student = function(o, net) o + qt(p, 4), heteroscedastic = function(o, net) qnorm(p, o[1], exp(o[2])),
    gaussian = function(o, net) qnorm(p, o), binomial = function(o, net) qbinom(p, 1, plogis(o)),
    multilabel = function(o, net) qbinom(p, 1, plogis(o)), poisson = function(o, net) qpois(p, exp(o)),
    negative_binomial = function(o, net) qnbinom(p, net$theta, mu = exp(o)),
    gamma = function(o, net) qgamma(p, net$shape, net$shape / exp(o)),
    zero_inflated = function(o, net) qnbinom(pmax(p - plogis(o[2]), 0) / plogis(-o[2]), net$theta, mu = exp(o[1])),
    # At a power of 1.5, it is a multiple of a non-central chi-squared with no degrees of freedom.
    # qchisq() would take most of a minute.
    tweedie = function(o, net) {
      grid <- seq(0, 60, by = 0.005)
      exp(o / 2) / (4 * net$precision) * approx(pchisq(grid, 0, 4 * net$precision * exp(o / 2)), grid, p, rule = 2)$y
    },
    categorical = function(o, net) diag(2)[1 + qbinom(p, 1, plogis(o[2] - o[1])), ]
  )
  expect_setequal(names(responses), all_families)
  local_seed(1)
  for (family in all_families) {
    # A class's count is out by up to half a row, which shows if the two outputs' weights nearly cancel.
    p <- ppoints(if (family == "categorical") 4e5 else 2e4)
    x <- matrix(c(0.7, -1.2), length(p), 2, byrow = TRUE)
    net <- mlp_network(2, 2, 1 + family %in% c("heteroscedastic", "categorical", "zero_inflated"), family)
    # Outputs near zero, where so many quantiles give a discrete response's mean closely.
    net$parameters <- runif(length(net$parameters), 0.2, 0.5) * sample(c(-1, 1), length(net$parameters), TRUE)
    y <- responses[[family]](c(plain_link(net, x[1, , drop = FALSE])), net)
    expect_equal(mlp_hessian(net, x, y, type = "outer_product"), mlp_hessian(net, x, y), tolerance = 2e-3)
  }
})
