# Energy minimisation on concrete with 50 logistic units, beside nnet with the same penalty.
source("harness.R")

fit_peer <- function(rows, decay) {
  nnet::nnet(y ~ ., rows, size = 50, linout = TRUE, maxit = 500, decay = decay * nrow(rows), trace = FALSE)
}

fit_ours <- function(rows, seed, ...) {
  fit_noting_warnings( # nolint: object_usage_linter.
    y ~ ., rows, hidden = 50, activation = "logistic", method = method_map(...), seed = seed
  )
}

record("map-objective", cases(split = 1:3, decay = c(1e-6, 1e-5, 1e-4)), function(split, decay) {
  rows <- standardised(uci_split("concrete", split))$train
  set.seed(split)
  peer <- timed(fit_peer(rows, decay))
  ours <- timed(fit_ours(rows, split, decay, starts = 1))
  data.frame(
    nnet_objective = peer$value$value, objective = ours$value$starts$energy * nrow(rows),
    nnet_cpu = peer$cpu, cpu = ours$cpu, times_nnet = peer$cpu / ours$cpu
  )
})

record("map-cross-validation", cases(split = 1:5), function(split) {
  rows <- standardised(uci_split("concrete", split))
  decays <- 10^seq(-2, -6.5, by = -0.5)
  set.seed(split)
  folds <- sample(rep_len(1:10, nrow(rows$train)))
  peer <- timed({
    errors <- outer(decays, 1:10, Vectorize(function(decay, fold) {
      held_out <- rows$train[folds == fold, ]
      sum((predict(fit_peer(rows$train[folds != fold, ], decay), held_out) - held_out$y)^2)
    }))
    fit_peer(rows$train, decays[which.min(rowSums(errors))])
  })
  ours <- timed(fit_ours(rows$train, split, decays, folds))
  score <- function(fit) rows$scale * rmse(predict(fit, rows$test), rows$test$y)
  data.frame(
    nnet_cpu = peer$cpu, cpu = ours$cpu, times_nnet = peer$cpu / ours$cpu,
    nnet_rmse = score(peer$value), rmse = score(ours$value)
  )
})
