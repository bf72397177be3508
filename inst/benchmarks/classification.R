# Held-out log loss on MASS's Pima, synth and fgl, at the defaults. fgl has no test set, so it is
# cross-validated in five stratified folds.
source("harness.R")

named <- function(data) transform(stats::setNames(data, c(utils::head(names(data), -1), "y")), y = factor(y))
set.seed(1)
glass <- named(MASS::fgl)
glass_folds <- rep_len(1:5, nrow(glass))[order(order(glass$y, runif(nrow(glass))))]
splits <- list(
  Pima = list(list(train = named(MASS::Pima.tr), test = named(MASS::Pima.te))),
  synth = list(list(train = named(MASS::synth.tr), test = named(MASS::synth.te))),
  fgl = lapply(1:5, function(k) list(train = glass[glass_folds != k, ], test = glass[glass_folds == k, ]))
)

# The probability given to each row's own class.
own <- function(p, y) {
  if (NCOL(p) == 1) p <- cbind(1 - p, p)
  p[cbind(seq_along(y), as.integer(y))]
}

tuned_nnet <- function(train, test) {
  inputs <- setdiff(names(train), "y")
  scaled <- scale(train[inputs])
  train[inputs] <- scaled
  test[inputs] <- scale(test[inputs], attr(scaled, "scaled:center"), attr(scaled, "scaled:scale"))
  fit_predict <- function(train, test, decay) {
    predict(nnet::nnet(y ~ ., train, size = 10, decay = decay, maxit = 300, trace = FALSE), test)
  }
  folds <- rep_len(1:5, nrow(train))[order(order(train$y, runif(nrow(train))))]
  decays <- 10^seq(-3, 0.5, by = 0.5)
  losses <- outer(decays, 1:5, Vectorize(function(decay, k) {
    -sum(log(own(fit_predict(train[folds != k, ], train[folds == k, ], decay), train$y[folds == k])))
  }))
  fit_predict(train, test, decays[which.min(rowSums(losses))])
}

tuned_gbm <- function(train, test) {
  binary <- nlevels(train$y) == 2
  train <- train[sample(nrow(train)), ]
  if (binary) train$y <- as.integer(train$y) - 1
  fit <- suppressWarnings(gbm::gbm(
    y ~ ., if (binary) "bernoulli" else "multinomial", train, n.trees = 1000, interaction.depth = 3,
    shrinkage = 0.01, cv.folds = 5, n.cores = 1
  ))
  drop(predict(fit, test, n.trees = which.min(fit$cv.error), type = "response"))
}

ours <- function(method) {
  function(train, test) predict(bayesmlp(y ~ ., train, method = method, seed = 1), test)
}

models <- list(
  mcmc = ours("mcmc"), laplace = ours("laplace"),
  multinom = function(train, test) predict(nnet::multinom(y ~ ., train, maxit = 1000, trace = FALSE), test, "probs"),
  nnet = tuned_nnet,
  ranger = if (has_peer("ranger")) {
    function(train, test) predict(ranger::ranger(y ~ ., train, probability = TRUE), test)$predictions
  },
  gbm = if (has_peer("gbm")) tuned_gbm
)

record("classification", cases(data = names(splits)), function(data) {
  losses <- sapply(Filter(Negate(is.null), models), function(model) {
    # A peer's probability of zero counts as one in a million.
    unlist(lapply(splits[[data]], function(rows) -log(pmax(own(model(rows$train, rows$test), rows$test$y), 1e-6))))
  })
  standard_errors <- function(values) apply(values, 2, sd) / sqrt(nrow(values))
  gaps <- losses - losses[, which.min(colMeans(losses))]
  data.frame(
    model = colnames(losses), log_loss = colMeans(losses), se = standard_errors(losses),
    above_best = colMeans(gaps), above_best_se = standard_errors(gaps)
  )
})
