# The suite of ordinary tables: its splits and its losses.

suite <- utils::read.csv(data_file("suite", "index.csv"))

suite_split <- function(name, split, fill = TRUE) {
  path <- data_file("suite", paste0(name, ".csv.gz")) # nolint: object_usage_linter.
  data <- utils::read.csv(path, stringsAsFactors = TRUE)
  if (suite$task[suite$name == name] != "regression") data$y <- factor(data$y)
  shuffled_split(data, split, fill)
}

# With `fill`, missing numbers become the training median, with an indicator.
shuffled_split <- function(data, split, fill = TRUE) {
  set.seed(split)
  data <- data[sample(nrow(data)), ]
  train <- seq_len(min(1000, floor(2 * nrow(data) / 3)))
  for (column in names(Filter(function(values) fill && is.numeric(values) && anyNA(values), data))) {
    absent <- is.na(data[[column]])
    data[[paste0(column, "_missing")]] <- as.numeric(absent)
    data[absent, column] <- stats::median(data[train, column], na.rm = TRUE)
  }
  list(train = data[train, ], test = utils::head(data[-train, ], 2000))
}

# The table as it is, but that a level which no training row has is missing.
plain_split <- function(name, split) {
  rows <- suite_split(name, split, fill = FALSE)
  for (column in setdiff(names(Filter(is.factor, rows$train)), "y")) {
    rows$test[!rows$test[[column]] %in% rows$train[[column]], column] <- NA
  }
  rows
}

# A level that no training row has is predicted as the commonest one.
with_known_levels <- function(rows) {
  for (name in setdiff(names(Filter(is.factor, rows$train)), "y")) {
    seen <- table(rows$train[[name]])
    rows$test[seen[rows$test[[name]]] == 0, name] <- names(which.max(seen))
  }
  rows
}

# The log loss for classes, and the RMSE for numbers.
error_of <- function(predicted, y) {
  if (is.factor(y)) log_loss_of(predicted, y) else sqrt(mean((predicted - y)^2))
}

# The median over the first rows.
held_out_rhat <- function(fit, test) {
  draws <- predict(fit, utils::head(test, 200), summary = FALSE)
  by_chain <- function(values) posterior::rhat(matrix(values, ncol = fit$method$chains))
  stats::median(apply(matrix(draws, nrow(draws)), 2, by_chain), na.rm = TRUE)
}

# `values` has a row of equally likely values for each test row.
crps_of <- function(values, y) {
  size <- ncol(values)
  errors <- apply(values - y, 1, sort)
  mean(colMeans(abs(errors)) - colSums(errors * (2 * seq_len(size) - size - 1)) / size^2)
}

# `probabilities` has a column for each class, or is the second class's.
log_loss_of <- function(probabilities, y) {
  if (NCOL(probabilities) == 1) probabilities <- cbind(1 - probabilities, probabilities)
  -mean(log(pmax(probabilities[cbind(seq_along(y), as.integer(y))], 0.001)))
}

score_suite <- function(data, split) {
  rows <- with_known_levels(suite_split(data, split))
  family <- if (is.numeric(rows$train$y)) "gaussian"
  fit <- fit_noting_warnings( # nolint: object_usage_linter.
    y ~ ., rows$train, family = family, seed = split, verbose = FALSE
  )
  scores <- if (is.factor(rows$test$y)) {
    data.frame(loss = log_loss_of(predict(fit, rows$test), rows$test$y), rmse = NA, coverage = NA, share_covered = NA)
  } else {
    compared <- suppressWarnings(compare_fits(fit, newdata = rows$test), classes = "bayesmlp_outside_range")
    # Whole numbers and point masses lie on an interval's ends, where only part of their probability is inside.
    calibration <- suppressWarnings(
      plot(fit, "calibration", newdata = rows$test)$data, classes = "bayesmlp_outside_range"
    )
    data.frame(
      loss = compared$crps, rmse = compared$error, coverage = compared$coverage,
      share_covered = calibration$observed[calibration$nominal == 0.9]
    )
  }
  data.frame(
    scores, cpu = fit$time[["cpu"]], rhat = held_out_rhat(fit, rows$test), own_rhat = glance(fit)$rhat,
    warmup = mean(fit$chains$warmup), warned = fit$warned, misfit = fit$misfit,
    check_share = timed(bayesmlp:::misfit_sentences(fit))$cpu / fit$time[["cpu"]] # nolint: object_usage_linter.
  )
}
