# The plain call on four large tables, beside LightGBM. Each fit has a process of its own, for its peak memory on Linux.
source("harness.R")

policy_formula <- ClaimNb ~ Area + VehPower + VehAge + DrivAge + BonusMalus + VehBrand + VehGas + Density + Region +
  offset(log(Exposure))

# The peak is read before any prediction.
ours <- function(formula, train, test, family, cores, coverage_of) {
  library(bayesmlp)
  warned <- FALSE
  time <- system.time(fit <- withCallingHandlers(
    bayesmlp(formula, train, family = family, seed = 1, verbose = FALSE, cores = cores),
    bayesmlp_convergence = function(warning) warned <<- TRUE
  ))
  peak <- as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1000
  covered <- coverage_of(fit, test, c(0.5, 0.9))
  list(means = predict(fit, test), elapsed = time[[3]], figures = data.frame(
    crps = compare_fits(fit, newdata = test)$crps, coverage_50 = covered[1], coverage_90 = covered[2], warned,
    mc_error = fit$chains$diagnostics$error, cpu = time[[1]] + time[[2]], peak_mb = peak
  ))
}

# It stops early by a tenth of the training rows. `start` gives each row's initial score.
boosted <- function(formula, train, test, settings, start = function(rows) numeric(nrow(rows))) {
  set.seed(1)
  inputs <- labels(stats::terms(formula, data = train))
  stopping <- sample(nrow(train), nrow(train) / 10)
  dataset <- function(rows, ...) {
    lightgbm::lgb.Dataset(data.matrix(rows[inputs]), label = rows[[formula[[2]]]], init_score = start(rows), ...)
  }
  data <- dataset(train[-stopping, ], categorical_feature = intersect(inputs, c("VehBrand", "Region")))
  model <- lightgbm::lgb.train(
    c(settings, learning_rate = 0.05, num_threads = 1), data, 20000,
    list(stopping = dataset(train[stopping, ], reference = data)), early_stopping_rounds = 50, verbose = -1
  )
  start(test) + predict(model, data.matrix(test[inputs]), type = "raw")
}

record("many-rows", cases(data = c("pol", "elevators", "kin40k", "policies")), function(data) {
  if (data == "policies") {
    rows <- utils::read.csv(data_file("insurance", "fremtpl2.csv.gz"), stringsAsFactors = TRUE)
    parts <- split(rows, rows$split == "test")
    model <- list(policy_formula, parts[[1]], parts[[2]])
    rate <- sum(parts[[1]]$ClaimNb) / sum(parts[[1]]$Exposure)
    settings <- list(objective = "poisson", num_leaves = 31, min_data_in_leaf = 200)
    peer <- function() exp(do.call(boosted, c(model, list(settings, function(rows) log(rate * rows$Exposure)))))
    error <- function(means) 100 * mean(stats::poisson()$dev.resids(parts[[2]]$ClaimNb, means, 1))
  } else {
    rows <- utils::read.csv(data_file("large", paste0(data, ".csv.gz")))
    parts <- split(rows[names(rows) != "test"], rows$test)
    model <- list(y ~ ., parts[[1]], parts[[2]])
    peer <- function() do.call(boosted, c(model, list(list(objective = "regression", num_leaves = 63))))
    error <- function(means) rmse(means, parts[[2]]$y)
  }
  family <- if (data == "policies") "poisson"
  runs <- lapply(1:2, function(cores) callr::r(ours, c(model, list(family, cores, coverage_of))))
  boosting <- if (has_peer("lightgbm")) timed(peer()) else list(value = NA, cpu = NA)
  data.frame(
    rows = nrow(parts[[1]]), error = error(runs[[1]]$means), runs[[1]]$figures,
    two_cores = runs[[1]]$elapsed / runs[[2]]$elapsed, lightgbm_error = error(boosting$value),
    lightgbm_cpu = boosting$cpu
  )
})
