# MacKay's robot arm: squared error summed over both outputs, per test row. The noise alone gives 0.005.
source("harness.R")

arm <- function(rows) {
  x1 <- runif(rows, 0.453, 1.932) * sample(c(-1, 1), rows, TRUE)
  x2 <- runif(rows, 0.534, 3.142)
  noise <- function(sd) rnorm(rows, sd = sd)
  list(
    x = cbind(x1, x2, x3 = x1 + noise(0.02), x4 = x2 + noise(0.02), x5 = noise(1), x6 = noise(1)),
    y = cbind(
      y1 = 2 * cos(x1) + 1.3 * cos(x1 + x2) + noise(0.05), y2 = 2 * sin(x1) + 1.3 * sin(x1 + x2) + noise(0.05)
    )
  )
}

samples <- cases(sample = 1:10, inputs = c(2, 6), method = c("laplace", "mcmc"))
record("robot-arm", samples, function(sample, inputs, method) {
  set.seed(sample)
  train <- arm(200)
  test <- arm(5000)
  fit <- fit_noting_warnings(train$x[, 1:inputs], train$y, method = method, seed = sample)
  data.frame(error = sum((predict(fit, test$x) - test$y)^2) / 5000, cpu = fit$time[["cpu"]], warned = fit$warned)
})
