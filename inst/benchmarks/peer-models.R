# A quantile forest, BART and boosting. Each gives class probabilities, or equally likely values.

evenly <- (1:199 - 0.5) / 199

forest <- function(train, test) {
  if (is.factor(train$y)) {
    return(predict(ranger::ranger(y ~ ., train, probability = TRUE, num.threads = 1), test)$predictions)
  }
  model <- ranger::ranger(y ~ ., train, quantreg = TRUE, mtry = ceiling((ncol(train) - 1) / 2), num.threads = 1)
  predict(model, test, type = "quantiles", quantiles = evenly)$predictions
}

bart <- function(train, test) {
  if (nlevels(train$y) > 2) {
    return(NULL)
  }
  inputs <- names(train) != "y"
  y <- if (is.factor(train$y)) as.integer(train$y) - 1 else train$y
  model <- dbarts::bart(train[inputs], y, test[inputs], verbose = FALSE)
  if (is.factor(train$y)) {
    return(colMeans(pnorm(model$yhat.test)))
  }
  t(model$yhat.test + model$sigma * rnorm(length(model$yhat.test)))
}

# The mean of five folds' models, stopped early, with the better of 4 and 24 leaves. Its noise is the
# out-of-fold residuals.
boosting <- function(train, test, more = NULL) {
  inputs <- names(train) != "y"
  classes <- nlevels(train$y)
  y <- as.numeric(train$y) - (classes > 0)
  x <- data.matrix(train[inputs])
  folds <- split(sample(nrow(x)), rep_len(1:5, nrow(x)))
  tried <- lapply(c(4, 24), function(leaves) {
    settings <- list(
      objective = if (classes == 0) "regression" else if (classes == 2) "binary" else "multiclass",
      num_class = if (classes > 2) classes else 1, num_leaves = leaves, learning_rate = 0.05, min_data_in_leaf = 10,
      feature_fraction = 0.8, num_threads = 1
    )
    data <- lightgbm::lgb.Dataset(x, label = y, categorical_feature = names(Filter(is.factor, train[inputs])))
    lightgbm::lgb.cv(c(settings, more), data, 3000, folds = folds, early_stopping_rounds = 50, verbose = -1)
  })
  best <- tried[[which.min(vapply(tried, function(model) model$best_score, 1))]]
  from_fold <- function(fold, rows) predict(best$boosters[[fold]]$booster, rows, num_iteration = best$best_iter)
  mean <- Reduce(`+`, lapply(1:5, from_fold, rows = data.matrix(test[inputs]))) / 5
  if (classes > 0) {
    return(mean)
  }
  residuals <- unlist(lapply(1:5, function(fold) y[folds[[fold]]] - from_fold(fold, x[folds[[fold]], ])))
  outer(mean, quantile(residuals, evenly), "+")
}
