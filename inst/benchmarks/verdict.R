# Each verdict on the first split of the suite's quicker tables, beside how far the fit is from a run about ten
# times as long. Set BAYESMLP_LONG_RUNS to a folder in which to keep those runs.
source("harness.R")
source("suite-data.R")

predictions_of <- function(fit, test) {
  list(
    p = predict(fit, test, new_levels = "average"),
    i = if (!is.factor(test$y)) {
      predict(fit, utils::head(test, 200), new_levels = "average", interval = "prediction", level = 0.9)
    }
  )
}

long_run <- function(name, rows) {
  file <- file.path(Sys.getenv("BAYESMLP_LONG_RUNS", tempdir()), paste0(name, ".rds"))
  if (!file.exists(file)) {
    method <- method_mcmc(warmup = 1000, draws = 2500)
    fit <- suppressWarnings(bayesmlp(y ~ ., rows$train, method = method, seed = 100, verbose = FALSE))
    saveRDS(predictions_of(fit, rows$test), file)
  }
  readRDS(file)
}

quicker <- c("auto_mpg", "forest_fires", "airfoil", "insurance", "maternal_risk", "fiat500")
record("verdict", cases(seed = 2:5, data = quicker), function(seed, data) {
  rows <- suite_split(data, 1)
  long <- long_run(data, rows)
  fit <- fit_noting_warnings(y ~ ., rows$train, seed = seed, verbose = FALSE)
  short <- predictions_of(fit, rows$test)
  data.frame(
    verdict = bayesmlp:::convergence_status(fit), own_rhat = glance(fit)$rhat,
    rhat = held_out_rhat(fit, with_known_levels(rows)$test),
    loss_ratio = error_of(short$p, rows$test$y) / error_of(long$p, rows$test$y),
    # How far a 90% interval's ends are off, over its width; for classes, how far a probability is.
    distance = if (is.null(long$i)) {
      mean(abs(short$p - long$p))
    } else {
      mean(abs(short$i[, -1] - long$i[, -1]) / (long$i[, "upr"] - long$i[, "lwr"]))
    }
  )
})
