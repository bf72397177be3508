# The suite of ordinary tables: its splits and its losses.

suite <- utils::read.csv(data_file("suite", "index.csv"))

suite_split <- function(name, split) {
  path <- data_file("suite", paste0(name, ".csv.gz")) # nolint: object_usage_linter.
  data <- utils::read.csv(path, stringsAsFactors = TRUE)
  if (suite$task[suite$name == name] != "regression") data$y <- factor(data$y)
  shuffled_split(data, split)
}

# Numeric gaps become the training median, with an indicator.
shuffled_split <- function(data, split) {
  set.seed(split)
  data <- data[sample(nrow(data)), ]
  train <- seq_len(min(1000, floor(2 * nrow(data) / 3)))
  for (column in names(Filter(anyNA, data))) {
    gaps <- is.na(data[[column]])
    data[[paste0(column, "_missing")]] <- as.numeric(gaps)
    data[gaps, column] <- stats::median(data[train, column], na.rm = TRUE)
  }
  list(train = data[train, ], test = utils::head(data[-train, ], 2000))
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
