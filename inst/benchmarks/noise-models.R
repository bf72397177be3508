# The Student and heteroscedastic families on the first splits; mcmc-accuracy.R has the Gaussian.
source("harness.R")

models <- cases(family = c("student", "heteroscedastic"), data = c("concrete", "yacht", "energy"), split = 1:3)
record("noise-models", models, function(family, data, split) {
  rows <- uci_split(data, split)
  score_regression(fit_noting_warnings(y ~ ., rows$train, family = family, seed = split), rows$test)
})
