# The peers on the suite.
source("harness.R")
source("suite-data.R")
source("peer-models.R")

peers <- list(ranger = forest, dbarts = bart, lightgbm = boosting)
peers <- peers[vapply(names(peers), has_peer, NA)]

record("suite-peers", cases(peer = names(peers), data = suite$name, split = 1:3), function(peer, data, split) {
  rows <- suite_split(data, split)
  run <- timed(peers[[peer]](rows$train, rows$test))
  if (!is.null(run$value)) {
    y <- rows$test$y
    data.frame(
      loss = (if (is.factor(y)) log_loss_of else crps_of)(run$value, y),
      rmse = if (is.factor(y)) NA else rmse(rowMeans(run$value), y), cpu = run$cpu
    )
  }
})
