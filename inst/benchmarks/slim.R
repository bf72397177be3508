# What slim() saves and loses, on the fits that plain-call.R leaves. The baseline keeps as many draws, evenly spaced.
source("harness.R")
source("suite-data.R")

saved_bytes <- function(fit) {
  path <- withr::local_tempfile(fileext = ".rds")
  saveRDS(fit, path)
  file.size(path)
}

record("slim", cases(data = suite$name), function(data) {
  withr::local_options(warn = -1)
  test <- suite_split(data, 1)$test
  fit <- readRDS(kept_fit_path(data))
  small <- slim(fit)
  spaced <- bayesmlp:::kept_draws(fit, bayesmlp:::thinned_draws(fit, ncol(small$parameters)), 1L)
  density <- function(fit) mean(log_predictive(fit, test))
  coverage <- function(fit) {
    if (is.factor(test$y)) {
      return(NA_real_)
    }
    bounds <- predict(fit, test, interval = "prediction", level = 0.9)
    mean(test$y >= bounds[, "lwr"] & test$y <= bounds[, "upr"])
  }
  cpu <- function(fit, rows) timed(predict(fit, test[rep_len(seq_len(nrow(test)), rows), ], cores = 1))$cpu / rows
  full <- density(fit)
  data.frame(
    lost_density = full - density(small), lost_by_spacing = full - density(replace(small, names(spaced), spaced)),
    lost_coverage = coverage(fit) - coverage(small), kilobytes = saved_bytes(small) / 1000,
    times_smaller = saved_bytes(fit) / saved_bytes(small), times_faster = cpu(fit, 2000) / cpu(small, 20000)
  )
})
