# LightGBM as the mean of five folds' models, stopped early, with the better of 4 and 24 leaves. It gives class
# probabilities, or equally likely values, whose noise is the out-of-fold residuals.
boosting <- function(train, test) {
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
    lightgbm::lgb.cv(settings, data, 3000, folds = folds, early_stopping_rounds = 50, verbose = -1)
  })
  best <- tried[[which.min(vapply(tried, function(model) model$best_score, 1))]]
  from_fold <- function(fold, rows) predict(best$boosters[[fold]]$booster, rows, num_iteration = best$best_iter)
  mean <- Reduce(`+`, lapply(1:5, from_fold, rows = data.matrix(test[inputs]))) / 5
  if (classes > 0) {
    return(mean)
  }
  residuals <- unlist(lapply(1:5, function(fold) y[folds[[fold]]] - from_fold(fold, x[folds[[fold]], ])))
  outer(mean, quantile(residuals, (1:199 - 0.5) / 199), "+")
}
