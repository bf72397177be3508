# The three examples of Neal's FBM software, at the defaults, beside FBM's own test log densities.
source("harness.R")

problems <- data.frame(
  problem = c("regression", "outliers", "binary"), family = c("gaussian", "student", "binomial"),
  fbm = c(0.83, 0.50, -0.237)
)
record("fbm", problems, function(problem, family, fbm) {
  data <- utils::read.csv(data_file("fbm", paste0(problem, ".csv")))
  fit <- fit_noting_warnings(y ~ . - set, data[data$set == "train", ], family = family, seed = 1)
  data.frame(
    log_density = mean(log_predictive(fit, data[data$set == "test", ])), cpu = fit$time[["cpu"]], warned = fit$warned
  )
})
