# bayesmlp(y ~ ., data) on the suite's tables as they are, beside the Gaussian family and the best of four peers.
source("harness.R")
source("suite-data.R")

peers <- utils::read.csv(data_file("suite", "peers.csv"))

runs <- cases(family = c("default", "gaussian"), data = suite$name, split = 1:2)

best_peer <- function(name, measure) {
  own <- peers[peers$name == name, ]
  min(tapply(own[[measure]], own$peer, mean), na.rm = TRUE)
}

record("plain-call", runs, function(family, data, split) {
  rows <- suite_split(data, split, fill = FALSE)
  numeric <- is.numeric(rows$train$y)
  if (family != "default" && !numeric) {
    return(NULL)
  }
  for (name in setdiff(names(Filter(is.factor, rows$train)), "y")) {
    rows$test[!rows$test[[name]] %in% rows$train[[name]], name] <- NA
  }
  run <- timed(
    fit_noting_warnings(y ~ ., rows$train, family = if (family != "default") family, seed = split, verbose = FALSE)
  )
  extrapolates <- FALSE
  predicted <- timed(withCallingHandlers(predict(run$value, rows$test), bayesmlp_extrapolation = function(warning) {
    extrapolates <<- TRUE
    invokeRestart("muffleWarning")
  }))
  compared <- if (numeric) suppressWarnings(compare_fits(run$value, newdata = rows$test), classes = "bayesmlp_warning")
  y <- rows$test$y
  data.frame(
    loss = if (numeric) compared$crps else log_loss_of(predicted$value, y), best_loss = best_peer(data, "loss"),
    rmse = if (numeric) rmse(predicted$value, y) else NA, best_rmse = if (numeric) best_peer(data, "rmse") else NA,
    coverage = if (numeric) compared$coverage else NA, cpu = run$cpu, predict_cpu = predicted$cpu,
    warned = run$value$warned, extrapolates
  )
})
