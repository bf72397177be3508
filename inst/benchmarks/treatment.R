# The effect on the treated in 19 problems of the 2016 ACIC competition, beside BART with a propensity score. Errors are
# in SDs of the outcome.
source("harness.R")

covariates <- utils::read.csv(data_file("acic", "covariates.csv.gz"), stringsAsFactors = TRUE)
outcomes <- utils::read.csv(data_file("acic", "outcomes.csv.gz"))
truth <- utils::read.csv(data_file("acic", "truth.csv"))

# Each gives the rows' `effects`, and the average's `draws`.
ours <- function(data) {
  effect <- suppressWarnings(treatment_effect(y ~ ., data, "z", "ATT", seed = 1, verbose = FALSE))
  list(effects = predict(effect), draws = effect$draws)
}

bart <- function(data) {
  set.seed(1)
  x <- dbarts::makeModelMatrixFromDataFrame(covariates)
  propensity <- colMeans(stats::pnorm(dbarts::bart(x, data$z, verbose = FALSE)$yhat.train))
  model <- dbarts::bart(
    cbind(x, propensity, z = data$z), data$y, cbind(x, propensity, z = 1 - data$z), nskip = 500, verbose = FALSE
  )
  effects <- t(model$yhat.train - model$yhat.test) * (2 * data$z - 1)
  list(effects = rowMeans(effects), draws = colMeans(effects[data$z == 1, ]))
}

models <- c(bayesmlp = ours, dbarts = if (has_peer("dbarts")) bart)
record("treatment", cases(model = names(models), setting = truth$setting), function(model, setting) {
  own <- outcomes[outcomes$setting == setting, ]
  known <- truth[truth$setting == setting, ]
  run <- timed(models[[model]](cbind(covariates, own[c("z", "y")])))
  bounds <- stats::quantile(run$value$draws, c(0.025, 0.975))
  data.frame(
    error = (mean(run$value$draws) - known$att) / known$sd_y,
    covers = bounds[[1]] < known$att && known$att < bounds[[2]],
    row_error = rmse(run$value$effects, own$effect) / known$sd_y, cpu = run$cpu
  )
})
