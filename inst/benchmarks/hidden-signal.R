# The signal of puma32h is an interaction of two inputs among 32. Does every seed find it?
source("harness.R")
source("suite-data.R")

rows <- suite_split("puma32h", 1)
record("hidden-signal", cases(seed = 1:10), function(seed) {
  fit <- fit_noting_warnings(y ~ ., rows$train, seed = seed)
  data.frame(
    rmse = rmse(predict(fit, rows$test), rows$test$y), rhat = held_out_rhat(fit, rows$test), warned = fit$warned
  )
})
