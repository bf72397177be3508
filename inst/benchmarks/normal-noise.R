# What the flexible family loses where the noise is normal, in test log-likelihood for each row.
source("harness.R")

means <- list(
  line = function(x) 2 * x[, 1] - x[, 2],
  skewed = function(x) 3 * exp(3 * x[, 1] * x[, 2]) - 5,
  friedman = function(x) 10 * sin(pi * x[, 1] * x[, 2]) + 20 * (x[, 3] - 0.5)^2 + 10 * x[, 4] + 5 * x[, 5]
)

record("normal-noise", cases(mean = names(means), rows = c(100, 500), seed = 1:3), function(mean, rows, seed) {
  set.seed(seed)
  x <- matrix(runif(5 * (rows + 2000)), ncol = 5)
  data <- data.frame(x, y = means[[mean]](x) + rnorm(nrow(x)))
  fits <- lapply(c("gaussian", "flexible"), function(family) {
    fit_noting_warnings(y ~ ., data[seq_len(rows), ], family = family, seed = seed)
  })
  scores <- vapply(fits, function(fit) base::mean(log_predictive(fit, data[-seq_len(rows), ])), 1)
  cpu <- vapply(fits, function(fit) fit$time[["cpu"]], 1)
  data.frame(gaussian = scores[1], flexible = scores[2], loss = scores[1] - scores[2], times_cpu = cpu[2] / cpu[1])
})
