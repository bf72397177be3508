# The suite at the defaults, and its regression sets with the flexible family too.
source("harness.R")
source("suite-data.R")

numeric_sets <- suite$name[suite$task == "regression"]
runs <- rbind(
  cases(family = c("flexible", "gaussian"), data = numeric_sets, split = 1:3),
  cases(family = "inferred", data = setdiff(suite$name, numeric_sets), split = 1:3)
)

record("suite", runs, function(family, data, split) {
  rows <- suite_split(data, split)
  # A level that no training row has is predicted as the commonest one.
  for (name in setdiff(names(Filter(is.factor, rows$train)), "y")) {
    seen <- table(rows$train[[name]])
    rows$test[seen[rows$test[[name]]] == 0, name] <- names(which.max(seen))
  }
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
    scores, cpu = fit$time[["cpu"]], rhat = glance(fit)$rhat, warned = fit$warned, misfit = fit$misfit,
    check_share = timed(bayesmlp:::misfit_sentences(fit))$cpu / fit$time[["cpu"]]
  )
})
