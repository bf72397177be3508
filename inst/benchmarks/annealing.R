# Training RMSE on the NNbenchmark problems: annealing, beside plain restarts given the same time.
source("harness.R")

published <- utils::read.csv(data_file("nnbenchmark", "published.csv"))
record("annealing", published[c("set", "hidden", "best_median_rmse")], function(set, hidden, best_median_rmse) {
  data <- utils::read.csv(data_file("nnbenchmark", paste0(set, ".csv")))
  medians <- function(seeds, ...) {
    runs <- sapply(seeds, function(seed) {
      fit <- fit_noting_warnings(y ~ ., data, hidden = hidden, method = method_map(0, ...), seed = seed)
      c(rmse = rmse(fitted(fit), data$y), cpu = fit$time[["cpu"]])
    })
    list(rmse = median(runs["rmse", ]), cpu = median(runs["cpu", ]))
  }
  annealed <- medians(1:10, anneal = TRUE)
  starts <- ceiling(20 * annealed$cpu / medians(11, starts = 20)$cpu)
  restarted <- medians(1:10, starts = starts)
  data.frame(
    rmse = annealed$rmse, cpu = annealed$cpu, restarts = starts, restarts_rmse = restarted$rmse,
    restarts_cpu = restarted$cpu
  )
})
