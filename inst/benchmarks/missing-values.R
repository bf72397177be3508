# A fifth of the predictors' cells removed, at random or by their own size, beside LightGBM with the same missing
# values.
source("harness.R")
source("suite-data.R")
source("peer-models.R")

# By size, a number's chance of going rises in proportion to its rank, and a label's with its level's.
with_missing <- function(data, pattern) {
  for (name in setdiff(names(data), "y")) {
    share <- if (pattern == "random") 0.2 else 0.4 * (rank(as.numeric(data[[name]])) - 0.5) / nrow(data)
    data[stats::runif(nrow(data)) < share, name] <- NA
  }
  data
}

missing_split <- function(name, pattern, split) {
  rows <- if (name == "concrete") {
    shuffled_split(utils::read.csv(data_file("uci", "concrete.csv")), split) # nolint: object_usage_linter.
  } else {
    suite_split(name, split) # nolint: object_usage_linter.
  }
  data <- with_missing(rbind(rows$train, rows$test), pattern)
  train <- seq_len(nrow(rows$train))
  list(train = data[train, ], test = data[-train, ])
}

methods <- c("mcmc", "laplace", "map", if (has_peer("lightgbm")) "lightgbm")
runs <- cases(method = methods, pattern = c("random", "size"), data = c("concrete", "phoneme", "credit_g"), split = 1:3)

record("missing-values", runs, function(method, pattern, data, split) {
  rows <- missing_split(data, pattern, split)
  y <- rows$test$y
  scores <- data.frame(loss = NA, coverage_with_missing = NA, coverage_complete = NA, cpu = NA, warned = NA)
  if (method == "lightgbm") {
    run <- timed(boosting(rows$train, rows$test))
    scores[c("loss", "cpu")] <- c((if (is.factor(y)) log_loss_of else crps_of)(run$value, y), run$cpu)
    return(scores)
  }
  run <- timed(
    fit_noting_warnings(y ~ ., rows$train, method = method, na.action = na.pass, seed = split, verbose = FALSE)
  )
  fit <- run$value
  scores[c("cpu", "warned")] <- list(run$cpu, fit$warned)
  if (is.factor(y)) {
    scores$loss <- log_loss_of(predict(fit, rows$test, new_levels = "average"), y)
  } else {
    scores$loss <- compare_fits(fit, newdata = rows$test)$crps
    if (method != "map") {
      bounds <- predict(fit, rows$test, interval = "prediction", level = 0.9)
      covered <- tapply(y >= bounds[, "lwr"] & y <= bounds[, "upr"], stats::complete.cases(rows$test), mean)
      scores[c("coverage_with_missing", "coverage_complete")] <- covered
    }
  }
  scores
})
