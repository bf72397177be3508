sine_data <- function(rows = 80, seed = 1) {
  withr::local_seed(seed)
  data <- data.frame(x = stats::runif(rows, -2, 2), z = stats::rnorm(rows))
  data$y <- sin(2 * data$x) + stats::rnorm(rows, 0, 0.2)
  data
}

quick_methods <- list(
  mcmc = method_mcmc(chains = 2, warmup = 40, draws = 40, steps = 30),
  laplace = method_laplace(modes = 2),
  map = method_map(decay = c(1e-2, 1e-3), folds = 3, starts = 2)
)

# A small fit for tests of everything but mixing and the check of fit, which have tests of their own.
quick_fit <- function(..., hidden = 5, method = "mcmc", seed = 1) {
  if (is.character(method)) method <- quick_methods[[method]]
  suppressWarnings(
    bayesmlp(..., hidden = hidden, method = method, seed = seed),
    classes = c("bayesmlp_convergence", "bayesmlp_misfit")
  )
}

expect_same_fit <- function(a, b, ...) {
  testthat::expect_equal(unname(a$parameters), unname(b$parameters), ...)
}

slow_tests <- function() {
  identical(Sys.getenv("BAYESMLP_SLOW_TESTS"), "true")
}

# The posterior of linear regression with prior precision alpha and known noise.
linear_posterior <- function(x, y, alpha, sigma) {
  x <- cbind(1, x)
  covariance <- solve(diag(alpha, ncol(x)) + crossprod(x) / sigma^2)
  list(mean = c(covariance %*% crossprod(x, y)) / sigma^2, covariance = unname(covariance))
}
