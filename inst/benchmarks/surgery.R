# Pruning half of a 50-unit network on concrete, and retraining it after 1% of the rows change.
source("harness.R")

record("surgery", cases(split = 1:10), function(split) {
  rows <- uci_split("concrete", split)
  score <- function(fit) rmse(predict(fit, rows$test), rows$test$y)
  set.seed(split)
  late <- sample(nrow(rows$train), 5)
  before <- rows$train[-late, ]
  drop <- sample(nrow(before), 4)
  fit <- fit_noting_warnings(y ~ ., before, hidden = 50, method = "map", seed = split)
  retrained <- timed(retrain(fit, add = rows$train[late, ], drop = drop))
  # The fresh fit is spared its cross-validation.
  afresh <- timed(fit_noting_warnings(
    y ~ ., rbind(before[-drop, ], rows$train[late, ]), hidden = 50, method = method_map(fit$decay), seed = split
  ))
  data.frame(
    rmse = score(fit), pruned_rmse = score(prune_weights(fit, 251)), retrained_rmse = score(retrained$value),
    afresh_rmse = score(afresh$value), retrain_cpu = retrained$cpu, afresh_cpu = afresh$cpu
  )
})
