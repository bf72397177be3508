# Time and peak memory for a million rows of 8 inputs, each in a process of its own. Memory needs Linux.
source("harness.R")

measure <- function(task, method, friedman) {
  library(bayesmlp)
  peak_mb <- function() as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1000
  set.seed(1)
  data <- friedman(if (task == "fit") 1e6 else 200)
  # The defaults run four of each.
  fewer <- list(mcmc = method_mcmc(chains = 1), laplace = method_laplace(modes = 2), map = method_map(starts = 2))
  settings <- if (task == "fit") fewer[[method]] else method
  time <- system.time(fit <- suppressWarnings(bayesmlp(y ~ ., data, method = settings, seed = 1, cores = 2)))
  if (task == "predict") {
    data <- friedman(1e6)
    time <- system.time(predict(fit, data, interval = if (method == "map") "none" else "prediction"))
  }
  costs <- data.frame(cpu = time[[1]] + time[[2]], peak_mb = peak_mb(), data_mb = c(utils::object.size(data)) / 1e6)
  test <- friedman(5000)
  data.frame(costs, rmse = if (task == "fit") sqrt(mean((predict(fit, test) - test$y)^2)) else NA)
}

record("scaling", cases(method = c("map", "laplace", "mcmc"), task = c("fit", "predict")), function(method, task) {
  callr::r(measure, list(task, method, friedman))
})
