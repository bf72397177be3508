# Two thirds of diamonds, beside LightGBM.
source("harness.R")
source("suite-data.R")
source("peer-models.R")

diamonds <- utils::read.csv(data_file("suite", "diamonds.csv.gz"), stringsAsFactors = TRUE)
set.seed(1)
training <- sample(nrow(diamonds), 2 * nrow(diamonds) / 3)
train <- diamonds[training, ]
test <- diamonds[-training, ]

record("many-rows", cases(model = c("mcmc", if (has_peer("lightgbm")) "lightgbm")), function(model) {
  if (model == "lightgbm") {
    run <- timed(boosting(train, test))
    return(data.frame(rmse = rmse(rowMeans(run$value), test$y), cpu = run$cpu, rhat = NA, warned = NA))
  }
  run <- timed(fit_noting_warnings(y ~ ., train, seed = 1, verbose = FALSE))
  data.frame(
    rmse = rmse(predict(run$value, test), test$y), cpu = run$cpu, rhat = held_out_rhat(run$value, test),
    warned = run$value$warned
  )
})
