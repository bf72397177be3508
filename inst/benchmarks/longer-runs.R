# The plain call's test log density on two precise tables, and that of the same chains when run five times as long.
source("harness.R")
source("suite-data.R")

record("longer-runs", cases(data = c("airfoil", "diamonds")), function(data) {
  rows <- plain_split(data, 1)
  withr::local_options(warn = -1)
  fit <- bayesmlp(y ~ ., rows$train, seed = 1, verbose = FALSE)
  last <- utils::tail(fit$chains$stretches, 1)
  longer <- continue_sampling(fit, round(4 * last$to / fit$chains$moves$pace))
  data.frame(default = mean(log_predictive(fit, rows$test)), longer = mean(log_predictive(longer, rows$test)))
})
