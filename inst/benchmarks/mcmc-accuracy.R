# Test log-likelihood, coverage and the chains' agreement on held-out rows, at the defaults.
source("harness.R")

splits <- rbind(
  cases(split = 1:20, data = "concrete"), cases(split = 1:4, data = c("yacht", "energy")),
  cases(split = 1, data = "kin8nm")
)
record("mcmc-accuracy", splits, function(split, data) {
  rows <- uci_split(data, split)
  fit <- fit_noting_warnings(y ~ ., rows$train, seed = split)
  rhat <- function(draws) posterior::rhat(matrix(draws, ncol = fit$method$chains))
  held_out <- apply(predict(fit, utils::head(rows$test, 200), summary = FALSE), 2, rhat)
  data.frame(
    score_regression(fit, rows$test),
    rhat_median = median(held_out), rhat_95 = quantile(held_out, 0.95), rhat_noise = rhat(as.array(fit)[, , "sigma"])
  )
})
