# The Laplace method at its defaults over the 20 splits, with brnn on five of concrete's.
source("harness.R")

record("laplace-accuracy", cases(split = 1:20, data = c("concrete", "energy", "yacht")), function(split, data) {
  rows <- uci_split(data, split)
  fit <- fit_noting_warnings(y ~ ., rows$train, method = "laplace", seed = split)
  peer <- list(cpu = NA, rmse = NA)
  if (data == "concrete" && split <= 5 && has_peer("brnn")) {
    set.seed(split)
    utils::capture.output(peer <- timed(brnn::brnn(y ~ ., rows$train, neurons = 20)))
    peer$rmse <- rmse(predict(peer$value, rows$test), rows$test$y)
  }
  data.frame(score_regression(fit, rows$test), brnn_cpu = peer$cpu, brnn_rmse = peer$rmse)
})
