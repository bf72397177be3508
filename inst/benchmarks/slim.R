# What slim() saves and loses, on the fits that plain-call.R leaves. The baseline keeps as many draws, evenly spaced.
source("harness.R")
source("suite-data.R")

saved_bytes <- function(fit) {
  path <- withr::local_tempfile(fileext = ".rds")
  saveRDS(fit, path)
  file.size(path)
}

# Were the full fit the truth, this would have the mean of the lost log density, with far less noise.
divergence <- function(gains) {
  mean(expm1(gains) - gains)
}

record("slim", cases(data = suite$name), function(data) {
  withr::local_options(warn = -1)
  test <- suite_split(data, 1)$test
  fit <- readRDS(kept_fit_path(data))
  small <- slim(fit)
  spaced <- bayesmlp:::kept_draws(fit, bayesmlp:::thinned_draws(fit, ncol(small$parameters)), 1L)
  coverage <- function(fit) {
    if (is.factor(test$y)) {
      return(NA_real_)
    }
    bounds <- predict(fit, test, interval = "prediction", level = 0.9)
    mean(test$y >= bounds[, "lwr"] & test$y <= bounds[, "upr"])
  }
  cpu <- function(fit, rows) timed(predict(fit, test[rep_len(seq_len(nrow(test)), rows), ], cores = 1))$cpu / rows
  full <- log_predictive(fit, test)
  gains <- log_predictive(small, test) - full
  spaced_gains <- log_predictive(replace(small, names(spaced), spaced), test) - full
  data.frame(
    lost_density = -mean(gains), spaced_lost_density = -mean(spaced_gains),
    divergence = divergence(gains), spaced_divergence = divergence(spaced_gains),
    lost_coverage = coverage(fit) - coverage(small), kilobytes = saved_bytes(small) / 1000,
    times_smaller = saved_bytes(fit) / saved_bytes(small), times_faster = cpu(fit, 1500) / cpu(small, 20000)
  )
})
