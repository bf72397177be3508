# Monotone terms where the truth is monotone: test RMSE beside the free network's and LightGBM's monotone_constraints.
source("harness.R")
source("peer-models.R")

truths <- list(
  step = function(d) 2 * (d$x > 0.55) + sin(4 * d$z),
  flat = function(d) 6 * pmax(d$x - 0.5, 0) + (2 * d$z - 1)^2,
  slope = function(d) 3 * d$x * (0.1 + sin(pi * d$z)^2) + d$u,
  product = function(d) 3 * d$x * d$w - 2 * sqrt(d$v) + cos(4 * d$z)
)

simulate_truth <- function(truth, rows) {
  data <- data.frame(matrix(stats::runif(5 * rows), rows, dimnames = list(NULL, c("x", "w", "v", "z", "u"))))
  data$y <- stats::rnorm(rows, truths[[truth]](data), 0.4)
  data
}

runs <- rbind(
  cases(truth = names(truths), rows = 100, seed = 101:106), cases(truth = names(truths), rows = 1000, seed = 101:102)
)
if (has_peer("lightgbm")) record("monotone", runs, function(truth, rows, seed) {
  set.seed(seed)
  train <- simulate_truth(truth, rows)
  test <- simulate_truth(truth, 4000)
  several <- truth == "product"
  formulas <- list(if (several) y ~ increasing(x + w) + decreasing(v) + . else y ~ increasing(x) + ., y ~ .)
  fits <- lapply(formulas, fit_noting_warnings, train, seed = seed)
  boosted <- boosting(train, test, list(
    monotone_constraints = c(1, several, -several, 0, 0), monotone_constraints_method = "advanced"
  ))
  data.frame(
    monotone = rmse(predict(fits[[1]], test), test$y), free = rmse(predict(fits[[2]], test), test$y),
    lightgbm = rmse(rowMeans(boosted), test$y), cpu_ratio = fits[[1]]$time[["cpu"]] / fits[[2]]$time[["cpu"]],
    rhat = glance(fits[[1]])$rhat, free_rhat = glance(fits[[2]])$rhat, misfit = fits[[1]]$misfit
  )
})
