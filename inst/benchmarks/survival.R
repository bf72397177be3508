# The plain call on the 17 tables and three folds of Burk and others, beside the scores that they published. A Cox model
# is fitted here too, to show that the score is theirs.
source("harness.R")
source("survival-score.R")

peers <- utils::read.csv(data_file("survival", "peers.csv"))

record("survival", cases(table = unique(peers$table), fold = 1:3), function(table, fold) {
  rows <- utils::read.csv(data_file("survival", paste0(table, ".csv.gz")), stringsAsFactors = TRUE)
  train <- rows[rows$fold != fold, names(rows) != "fold"]
  test <- rows[rows$fold == fold, names(rows) != "fold"]
  times <- scored_times(test)
  fit <- fit_noting_warnings(survival::Surv(time, status) ~ ., train, seed = 1, verbose = FALSE)
  predicted <- suppressWarnings(predict(fit, test, type = "survival", times = times, new_levels = "average"))
  published <- peers[peers$table == table & peers$fold == fold, ]
  data.frame(
    bayesmlp = integrated_brier(predicted, times, train, test),
    cox_here = integrated_brier(suppressWarnings(cox_survival(train, test, times)), times, train, test),
    t(stats::setNames(published$isbs, published$learner)[c("CPH", "GAM", "MBSTCox", "ORSF")]),
    cpu = fit$time[["cpu"]], warned = fit$warned
  )
})
