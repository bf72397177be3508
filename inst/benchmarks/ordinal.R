# The ranked probability score of wine ratings, on the suite's splits.
source("harness.R")
source("suite-data.R")

record("ordinal", cases(family = c("ordinal", "categorical"), split = 1:3), function(family, split) {
  rows <- suite_split("wine_white", split)
  fit <- fit_noting_warnings(factor(y) ~ ., rows$train, family = family, seed = split)
  # A rating that no training row has gets no probability.
  ratings <- 3:9
  at_most <- predict(fit, rows$test) %*% outer(sort(unique(rows$train$y)), ratings, "<=")
  data.frame(score = mean(rowSums((at_most - outer(rows$test$y, ratings, "<="))^2)), cpu = fit$time[["cpu"]])
})
