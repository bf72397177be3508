# The four peers on the suite's tables and splits, each on one thread.
source("harness.R")
source("suite-data.R")
source("boosting.R")

# nolint start: object_usage_linter.

# For the peers that take no missing values: the training median or commonest level, and an indicator.
filled <- function(train, test) {
  rows <- rbind(train, test)
  for (name in names(Filter(anyNA, rows))) {
    known <- train[[name]]
    usual <- if (is.factor(known)) names(which.max(table(known))) else stats::median(known, na.rm = TRUE)
    rows[[paste0(name, "_missing")]] <- as.numeric(is.na(rows[[name]]))
    rows[is.na(rows[[name]]), name] <- usual
  }
  list(train = rows[seq_len(nrow(train)), ], test = rows[-seq_len(nrow(train)), ])
}

inputs_of <- function(rows) rows[names(rows) != "y"]

# Each gives class probabilities, or for a numeric response a `mean` and any equally likely `values`.
peers <- list(
  ranger = function(train, test) {
    rows <- filled(train, test)
    numeric <- !is.factor(train$y)
    forest <- ranger::ranger(
      x = inputs_of(rows$train), y = train$y, quantreg = numeric, probability = !numeric, num.threads = 1,
      mtry = if (numeric) ceiling((ncol(rows$train) - 1) / 2), respect.unordered.factors = "order"
    )
    mean <- predict(forest, inputs_of(rows$test), num.threads = 1)$predictions
    if (!numeric) {
      return(mean)
    }
    quantiles <- predict(forest, inputs_of(rows$test), type = "quantiles", quantiles = (1:199 - 0.5) / 199)
    list(mean = mean, values = quantiles$predictions)
  },
  dbarts = function(train, test) {
    if (nlevels(train$y) > 2) {
      return(NULL)
    }
    rows <- filled(train, test)
    y <- as.numeric(train$y) - is.factor(train$y)
    fit <- dbarts::bart(inputs_of(rows$train), y, inputs_of(rows$test), nskip = 500, ndpost = 1000, verbose = FALSE)
    if (is.factor(train$y)) {
      return(colMeans(stats::pnorm(fit$yhat.test)))
    }
    noise <- stats::rnorm(length(fit$yhat.test), sd = utils::tail(fit$sigma, 1000))
    list(mean = fit$yhat.test.mean, values = t(fit$yhat.test + noise))
  },
  lightgbm = function(train, test) {
    values <- boosting(train, test)
    if (is.factor(train$y)) values else list(mean = rowMeans(values), values = values)
  },
  catboost = function(train, test) {
    classes <- nlevels(train$y)
    pool <- function(rows, ...) {
      columns <- lapply(inputs_of(rows), function(column) if (is.factor(column)) addNA(column) else as.numeric(column))
      catboost::catboost.load_pool(data.frame(columns), ...)
    }
    model <- catboost::catboost.train(pool(train, label = as.numeric(train$y) - (classes > 0)), params = list(
      loss_function = if (classes == 0) "RMSE" else if (classes == 2) "Logloss" else "MultiClass",
      one_hot_max_size = 15, thread_count = 1, logging_level = "Silent", allow_writing_files = FALSE
    ))
    type <- if (classes == 0) "RawFormulaVal" else "Probability"
    predicted <- catboost::catboost.predict(model, pool(test), prediction_type = type, thread_count = 1)
    if (classes == 0) list(mean = predicted) else predicted
  }
)

peer_scores <- function(predicted, y) {
  if (is.factor(y)) {
    return(replace(no_scores, "loss", log_loss_of(predicted, y)))
  }
  scores <- replace(no_scores, "rmse", rmse(predicted$mean, y))
  if (!is.null(predicted$values)) {
    places <- rowMeans(predicted$values < y) + stats::runif(length(y)) * rowMeans(predicted$values == y)
    scores[c("loss", "coverage")] <- list(crps_of(predicted$values, y), mean(abs(places - 0.5) < 0.45))
  }
  scores
}

runs <- cases(peer = Filter(has_peer, names(peers)), split = 1:2, data = suite$name)
record("peers", runs, function(peer, split, data) {
  rows <- suite_split(data, split)
  run <- timed(peers[[peer]](rows$train, rows$test))
  if (!is.null(run$value)) data.frame(peer_scores(run$value, rows$test$y), cpu = run$cpu)
})

# nolint end
