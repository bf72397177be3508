# How often the check of fit gives a false alarm, on data from the family that is fitted.
source("harness.R")

responses <- list(
  gaussian = function(f, x) f + rnorm(length(f), sd = 0.5),
  student = function(f, x) f + 0.3 * rt(length(f), 3),
  heteroscedastic = function(f, x) f + rnorm(length(f), sd = exp(x / 2 - 1)),
  poisson = function(f, x) rpois(length(f), exp(f + 0.5)),
  negative_binomial = function(f, x) rnbinom(length(f), 1.5, mu = exp(f + 1)),
  gamma = function(f, x) exp(f) * rgamma(length(f), 2, 2),
  binomial = function(f, x) outer(rbinom(length(f), 12, plogis(f)), c(1, -1)) + rep(c(0, 12), each = length(f)),
  ordinal = function(f, x) cut(2 * f + rlogis(length(f)), c(-Inf, -2, 0, 1, 3, Inf)),
  flexible = function(f, x) pmax(exp(f + rnorm(length(f), sd = 0.5)) - 0.5, 0)
)
runs <- cases(family = names(responses), method = c("mcmc", "laplace", "map"))

record("misfit", runs[runs$family != "flexible" | runs$method != "map", ], function(family, method) {
  alarms <- vapply(1:24, function(seed) {
    set.seed(seed)
    rows <- c(40, 100, 300)[seed %% 3 + 1]
    data <- data.frame(matrix(rnorm(rows * (2 + seed %% 4)), rows))
    data$y <- responses[[family]](sin(runif(1, 0.5, 2) * data$X1) + rnorm(1, sd = 0.4) * data$X2, data$X2)
    fit_noting_warnings(y ~ ., data, family = family, method = method, seed = seed, verbose = FALSE)$misfit
  }, NA)
  data.frame(fits = length(alarms), alarms = sum(alarms))
})
