# The Laplace method on the suite, at its defaults.
source("harness.R")
source("suite-data.R")

record("suite-laplace", cases(data = suite$name, split = 1:3), function(data, split) {
  rows <- with_known_levels(suite_split(data, split))
  fit <- fit_noting_warnings(y ~ ., rows$train, method = "laplace", seed = split, verbose = FALSE)
  data.frame(
    error = error_of(predict(fit, rows$test), rows$test$y), cpu = fit$time[["cpu"]], warned = fit$warned,
    misfit = fit$misfit
  )
})
