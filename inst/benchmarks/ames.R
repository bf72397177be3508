# Log sale price from all 73 predictors of the Ames data, by Laplace beside ranger.
source("harness.R")

record("ames", cases(seed = 1), function(seed) {
  if (!has_peer("modeldata")) {
    return(NULL)
  }
  homes <- as.data.frame(modeldata::ames)
  set.seed(seed)
  test <- sample(nrow(homes), 586)
  # A level that only test rows have cannot be predicted, so those rows train.
  for (column in Filter(is.factor, homes)) test <- test[column[test] %in% column[-test]]
  observed <- log(homes$Sale_Price[test])
  fit <- fit_noting_warnings(log(Sale_Price) ~ ., homes[-test, ], method = "laplace", seed = seed, verbose = FALSE)
  forest <- if (has_peer("ranger")) ranger::ranger(log(Sale_Price) ~ ., homes[-test, ], seed = seed)
  data.frame(
    elapsed = fit$time[["elapsed"]], warned = fit$warned, rmse = rmse(predict(fit, homes[test, ]), observed),
    ranger_rmse = if (is.null(forest)) NA else rmse(predict(forest, homes[test, ])$predictions, observed)
  )
})
