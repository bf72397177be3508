# The suite at the defaults, and its regression sets with the flexible family too.
source("harness.R")
source("suite-data.R")

numeric_sets <- suite$name[suite$task == "regression"]
runs <- rbind(
  cases(family = "gaussian", data = numeric_sets, split = 1:3),
  cases(family = "inferred", data = setdiff(suite$name, numeric_sets), split = 1:3),
  cases(family = "flexible", data = numeric_sets, split = 1:3)
)

record("suite", runs, function(family, data, split) {
  rows <- with_known_levels(suite_split(data, split))
  fit <- fit_noting_warnings(
    y ~ ., rows$train, family = if (family != "inferred") family, seed = split, verbose = FALSE
  )
  scores <- if (is.factor(rows$test$y)) {
    data.frame(loss = log_loss_of(predict(fit, rows$test), rows$test$y), rmse = NA, coverage = NA, share_covered = NA)
  } else {
    compared <- suppressWarnings(compare_fits(fit, newdata = rows$test), classes = "bayesmlp_outside_range")
    # Whole numbers and piles lie on an interval's ends, where only part of their probability is inside.
    calibration <- suppressWarnings(
      plot(fit, "calibration", newdata = rows$test)$data, classes = "bayesmlp_outside_range"
    )
    data.frame(
      loss = compared$crps, rmse = compared$error, coverage = compared$coverage,
      share_covered = calibration$observed[calibration$nominal == 0.9]
    )
  }
  data.frame(
    scores, cpu = fit$time[["cpu"]], rhat = held_out_rhat(fit, rows$test), own_rhat = glance(fit)$rhat,
    warmup = mean(fit$chains$warmup), warned = fit$warned, misfit = fit$misfit,
    check_share = timed(bayesmlp:::misfit_sentences(fit))$cpu / fit$time[["cpu"]]
  )
})
