# A fifth of the predictors' cells removed, at random or by their own size, beside LightGBM with the same missing
# values.
source("harness.R")
source("suite-data.R")
source("boosting.R")

# By size, a number's chance of going rises in proportion to its rank, and a label's with its level's.
with_missing <- function(data, pattern) {
  for (name in setdiff(names(data), "y")) {
    share <- if (pattern == "random") 0.2 else 0.4 * (rank(as.numeric(data[[name]])) - 0.5) / nrow(data)
    data[stats::runif(nrow(data)) < share, name] <- NA
  }
  data
}

runs <- cases(pattern = c("random", "size"), data = c("abalone", "phoneme", "credit_g"))
if (has_peer("lightgbm")) record("missing-values", runs, function(pattern, data) {
  withr::local_options(warn = -1)
  rows <- suite_split(data, 1)
  train <- seq_len(nrow(rows$train))
  all <- with_missing(rbind(rows$train, rows$test), pattern)
  test <- all[-train, ]
  scores <- suite_scores(bayesmlp(y ~ ., all[train, ], seed = 1, verbose = FALSE), test)
  peer <- (if (is.factor(test$y)) log_loss_of else crps_of)(boosting(all[train, ], test), test$y)
  data.frame(scores[c("loss", "coverage")], lightgbm = peer)
})
