# The suite of ordinary tables: its splits and its losses.

suite <- utils::read.csv(data_file("suite", "index.csv"))

# The table as it is, but that a level which no training row has is missing.
suite_split <- function(name, split) {
  path <- data_file("suite", paste0(name, ".csv.gz")) # nolint: object_usage_linter.
  data <- utils::read.csv(path, stringsAsFactors = TRUE)
  if (suite$task[suite$name == name] != "regression") data$y <- factor(data$y)
  set.seed(split)
  data <- data[sample(nrow(data)), ]
  train <- seq_len(min(1000, floor(2 * nrow(data) / 3)))
  rows <- list(train = data[train, ], test = utils::head(data[-train, ], 2000))
  for (column in setdiff(names(Filter(is.factor, data)), "y")) {
    rows$test[!rows$test[[column]] %in% rows$train[[column]], column] <- NA
  }
  rows
}

# Where plain-call.R leaves a fit for slim.R.
kept_fit_path <- function(name) {
  folder <- tools::R_user_dir("bayesmlp", "cache")
  dir.create(folder, recursive = TRUE, showWarnings = FALSE)
  file.path(folder, paste0(name, ".rds"))
}

no_scores <- data.frame(loss = NA_real_, rmse = NA_real_, coverage = NA_real_)

# The loss is the log loss for classes, and the CRPS for numbers.
suite_scores <- function(fit, test) {
  if (is.factor(test$y)) {
    return(replace(no_scores, "loss", log_loss_of(predict(fit, test), test$y)))
  }
  scores <- compare_fits(fit, newdata = test)
  data.frame(loss = scores$crps, rmse = scores$error, coverage = coverage_of(fit, test)) # nolint: object_usage_linter.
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
