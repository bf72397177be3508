simulated <- function(response, rows = 300, seed = 1) {
  local_seed(seed)
  data <- data.frame(x = runif(rows, -2, 2), z = rnorm(rows))
  data$y <- response(sin(2 * data$x), data$z, rows)
  data
}
misfit_of <- function(data, family, ...) {
  paste(summary(quick_fit(y ~ ., data, family = family, ...))$misfit, collapse = " ") # nolint: object_usage_linter.
}

test_that("each fault is named, with the family to use, by every method", {
  cases <- list(
    list("poisson", "over-dispersed.*negative_binomial", function(f, z, n) rnbinom(n, 2, mu = exp(f + 2))),
    list("negative_binomial", "excess zeros.*zero_inflated", function(f, z, n) {
      rpois(n, exp(3 + f / 4)) * rbinom(n, 1, 0.75)
    }),
    list("gaussian", "lie exactly at 0.*flexible", function(f, z, n) pmax(f + rnorm(n), 0)),
    list("gaussian", "skewed to the left.*flexible", function(f, z, n) f - rgamma(n, 0.7)),
    list("gaussian", "scale varies.*`z`.*flexible", function(f, z, n) 3 * f + rnorm(n, sd = ifelse(z > 0, 1, 0.15))),
    list("gamma", "scale varies.*flexible", function(f, z, n) exp(1.2 * f + 2) + rnorm(n, sd = 0.6)),
    list("binomial", "over-dispersed.*proportions", function(f, z, n) {
      successes <- rbinom(n, 30, plogis(f + rnorm(n)))
      cbind(successes, 30 - successes)
    })
  )
  # A chain that has not arrived has too wide a noise to show a fault.
  methods <- list(method_mcmc(chains = 2, draws = 40), "laplace", "map")
  for (k in seq_along(cases)) {
    data <- simulated(cases[[k]][[3]])
    for (method in some_of(methods, 3, k)) {
      expect_match(misfit_of(data, cases[[k]][[1]], method = method), cases[[k]][[2]])
    }
  }
})

test_that("heteroscedastic noise that is often zero is a misfit", {
  exact_or_not <- simulated(function(f, z, n) (z > 0) * rnorm(n))
  expect_match(misfit_of(exact_or_not, "heteroscedastic", method = "laplace"), "does not fit.*flexible")
})

test_that("a Laplace fit that has run out of rows does not blame its family", {
  local_seed(3)
  fit <- quick_fit(y ~ x, data.frame(x = rnorm(300), y = exp(rnorm(300))), method = "laplace")
  expect_match(summary(fit)$misfit[1], "does not fit")
  fit$modes$effective_parameters <- 298
  expect_null(misfit_sentences(fit))
  expect_match(summary(fit)$verdict, "too few")
})

test_that("the warning has its class, summary() repeats it, and folds do not", {
  skip_if_not_installed("MASS")
  expect_warning(
    fit <- bayesmlp(Days ~ ., MASS::quine, family = "poisson", hidden = 0, method = "laplace"),
    "negative_binomial", class = "bayesmlp_misfit"
  )
  expect_output(print(summary(fit)), "over-dispersed")
  skip_if_not_installed("loo")
  expect_silent(loo::kfold(fit, K = 2))
})

test_that("data from the family itself seldom alarm", {
  responses <- list(
    gaussian = function(f, z, n) f + rnorm(n, sd = 0.3), student = function(f, z, n) f + 0.3 * rt(n, 3),
    poisson = function(f, z, n) rpois(n, exp(f)), negative_binomial = function(f, z, n) rnbinom(n, 1, mu = exp(f + 1)),
    gamma = function(f, z, n) exp(f) * rexp(n), ordinal = function(f, z, n) cut(2 * f + rlogis(n), c(-Inf, -1, 1, Inf))
  )
  alarms <- outer(names(responses), seq_len(if (slow_tests()) 100 else 9), Vectorize(function(family, seed) {
    data <- simulated(responses[[family]], c(30, 100, 300)[seed %% 3 + 1], seed)
    nzchar(misfit_of(data, family, method = names(quick_methods)[seed %/% 3 %% 3 + 1]))
  }))
  # The help page promises under 1%.
  expect_lte(sum(alarms), qbinom(1e-4, length(alarms), 0.01, lower.tail = FALSE))
})

test_that("weights count as repeated rows, and the check leaves R's stream alone", {
  data <- transform(simulated(function(f, z, n) rnbinom(n, 2, mu = 9), 100), times = 1:2)
  linear <- function(...) quick_fit(y ~ x, ..., family = "poisson", hidden = 0, method = "laplace")
  local_seed(1)
  before <- .Random.seed
  expect_identical(
    summary(linear(data, weights = times))$misfit, summary(linear(data[rep(1:100, data$times), ]))$misfit
  )
  expect_identical(.Random.seed, before)
})
