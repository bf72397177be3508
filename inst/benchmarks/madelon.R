# Validation errors on Madelon, given all 500 inputs, of which 20 are useful.
source("harness.R")

read <- function(name) utils::read.csv(data_file("madelon", name), stringsAsFactors = TRUE)
train <- read("train.csv.gz")
valid <- read("valid.csv.gz")

# Each gives the probability of the second class.
models <- list(
  "bayesmlp" = function() predict(bayesmlp(y ~ ., train, seed = 1), valid),
  "bayesmlp, screen = 20" = function() predict(bayesmlp(y ~ ., train, c(20, 8), screen = 20, seed = 1), valid),
  "ranger, mtry = 200" = if (has_peer("ranger")) {
    function() predict(ranger::ranger(y ~ ., train, mtry = 200, probability = TRUE, seed = 1), valid)$predictions[, 2]
  },
  "gbm, 300 trees of depth 12" = if (has_peer("gbm")) {
    function() {
      binary <- transform(train, y = as.integer(y) - 1)
      fit <- gbm::gbm(y ~ ., "bernoulli", binary, n.trees = 300, interaction.depth = 12)
      predict(fit, valid, n.trees = 300, type = "response")
    }
  }
)

record("madelon", cases(model = names(Filter(Negate(is.null), models))), function(model) {
  set.seed(1)
  run <- timed(models[[model]]())
  data.frame(errors = mean(1 + (run$value > 0.5) != as.integer(valid$y)), elapsed = run$elapsed)
})
