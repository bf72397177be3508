# The plain call on three large tables, beside LightGBM. Each fit has a process of its own, for its peak memory on
# Linux.
source("harness.R")

ours <- function(train, test) {
  library(bayesmlp)
  time <- system.time(fit <- suppressWarnings(bayesmlp(y ~ ., train, seed = 1, verbose = FALSE)))
  bounds <- suppressWarnings(predict(fit, test, interval = "prediction", level = 0.9))
  data.frame(
    hidden = paste(fit$network$hidden, collapse = " "), rmse = sqrt(mean((bounds[, "fit"] - test$y)^2)),
    coverage = mean(test$y >= bounds[, "lwr"] & test$y <= bounds[, "upr"]), error = fit$chains$diagnostics$error,
    cpu = time[[1]] + time[[2]],
    peak_mb = as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1000
  )
}

# It stops early by a tenth of the training rows.
boosted <- function(train, test) {
  set.seed(1)
  x <- data.matrix(train[names(train) != "y"])
  stopping <- sample(nrow(x), nrow(x) / 10)
  data <- lightgbm::lgb.Dataset(x[-stopping, ], label = train$y[-stopping])
  model <- lightgbm::lgb.train(
    list(objective = "regression", num_leaves = 63, learning_rate = 0.05, num_threads = 1), data, 20000,
    list(stopping = lightgbm::lgb.Dataset.create.valid(data, x[stopping, ], label = train$y[stopping])),
    early_stopping_rounds = 50, verbose = -1
  )
  predict(model, data.matrix(test[colnames(x)]))
}

record("many-rows", cases(data = c("pol", "elevators", "kin40k")), function(data) {
  rows <- utils::read.csv(data_file("large", paste0(data, ".csv.gz")))
  parts <- split(rows[names(rows) != "test"], rows$test)
  peer <- if (has_peer("lightgbm")) timed(boosted(parts[[1]], parts[[2]])) else list(value = NA, cpu = NA)
  data.frame(
    rows = nrow(parts[[1]]), callr::r(ours, unname(parts)),
    lightgbm_rmse = rmse(peer$value, parts[[2]]$y), lightgbm_cpu = peer$cpu
  )
})
