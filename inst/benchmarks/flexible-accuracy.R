# The flexible family on the 20 standard splits. These responses are recorded to 0.01, so a row scores the
# probability of that stretch over its width: no spike on a repeated value can score more than log(100).
source("harness.R")

record("flexible-accuracy", cases(data = c("concrete", "yacht", "energy"), split = 1:20), function(data, split) {
  rows <- uci_split(data, split)
  fit <- fit_noting_warnings(y ~ ., rows$train, family = "flexible", seed = split)
  recorded <- transform(rows$test, y = NULL)
  recorded$y <- survival::Surv(rows$test$y - 0.005, rows$test$y + 0.005, type = "interval2")
  rounded <- log_predictive(fit, recorded) - log(0.01)
  repeated <- do.call(paste, rows$test) %in% do.call(paste, rows$train)
  data.frame(
    score_regression(fit, rows$test), rounded = mean(rounded), repeated_rows = sum(repeated),
    without_repeats = mean(rounded[!repeated]), rhat = glance(fit)$rhat
  )
})
