# Time and peak memory as the rows grow, each in a process of its own. Memory needs Linux.
source("harness.R")

measure <- function(task, method, rows) {
  library(bayesmlp)
  peak_mb <- function() as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1000
  friedman <- function(rows) {
    x <- matrix(stats::runif(8 * rows), rows)
    mean <- 10 * sin(pi * x[, 1] * x[, 2]) + 20 * (x[, 3] - 0.5)^2 + 10 * x[, 4] + 5 * x[, 5]
    data.frame(x, y = stats::rnorm(rows, mean))
  }
  set.seed(1)
  data <- friedman(if (task == "fit") rows else 200)
  time <- system.time(fit <- suppressWarnings(bayesmlp(y ~ ., data, method = method, seed = 1)))
  if (task == "predict") {
    data <- friedman(rows)
    time <- system.time(predict(fit, data, interval = if (method == "map") "none" else "prediction"))
  }
  data.frame(cpu = time[[1]] + time[[2]], peak_mb = peak_mb(), data_mb = c(utils::object.size(data)) / 1e6)
}

sizes <- rbind(
  cases(rows = c(500, 5000), task = "fit", method = "mcmc"),
  cases(rows = c(2000, 20000), task = "fit", method = c("laplace", "map")),
  cases(rows = c(1e5, 1e6), task = "predict", method = c("laplace", "map", "mcmc"))
)
record("scaling", sizes, function(rows, task, method) callr::r(measure, list(task, method, rows)))
