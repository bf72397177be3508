# Claim amounts of 20,000 French motor policies, by the Tweedie family, beside a Tweedie GAM and LightGBM. The deviance
# is that of the published test rows, at the GAM's power.
source("harness.R")
library(mgcv)

policies <- utils::read.csv(data_file("insurance", "fremtpl2.csv.gz"), stringsAsFactors = TRUE)
test <- policies[policies$split == "test", ]
inputs <- c("Area", "VehPower", "VehAge", "DrivAge", "BonusMalus", "VehBrand", "VehGas", "Density", "Region")

# Each gives a function from rows to their means.
models <- list(
  bayesmlp = function(train, inputs, power) {
    formula <- stats::reformulate(c(inputs, "offset(log(Exposure))"), "ClaimTotal")
    fit <- fit_noting_warnings(formula, train, family = "tweedie", seed = 1, verbose = FALSE)
    function(rows) suppressWarnings(predict(fit, rows, new_levels = "average"))
  },
  lightgbm = function(train, inputs, power) {
    # An initial score stands for the offset, and for the mean that LightGBM then does not add.
    start <- function(rows) log(rows$Exposure * sum(train$ClaimTotal) / sum(train$Exposure))
    rows <- lightgbm::lgb.Dataset(
      data.matrix(train[inputs]), label = train$ClaimTotal, init_score = start(train),
      categorical_feature = c("VehBrand", "Region")
    )
    settings <- list(
      objective = "tweedie", tweedie_variance_power = power, learning_rate = 0.02, num_leaves = 7,
      min_data_in_leaf = 200, num_threads = 1
    )
    rounds <- lightgbm::lgb.cv(settings, rows, 1000, 5, early_stopping_rounds = 50, verbose = -1)$best_iter
    model <- lightgbm::lgb.train(settings, rows, rounds, verbose = -1)
    function(rows) exp(start(rows) + stats::predict(model, data.matrix(rows[inputs]), type = "raw"))
  }
)
if (!has_peer("lightgbm")) models$lightgbm <- NULL

# Short policies have far higher rates, so each model is also given the exposure as an input.
record("claims", cases(sample = 1:2, exposure_input = c(FALSE, TRUE)), function(sample, exposure_input) {
  set.seed(sample)
  train <- policies[sample(which(policies$split != "test"), 20000), ]
  formula <- ClaimTotal ~ s(VehPower, k = 5) + s(VehAge) + s(DrivAge) + s(BonusMalus) + s(Density, k = 5) + Area +
    VehGas + s(VehBrand, bs = "re") + s(Region, bs = "re") + offset(log(Exposure))
  if (exposure_input) formula <- stats::update(formula, ~ . + s(Exposure))
  additive <- timed(gam(formula, tw(), train, method = "REML", select = TRUE))
  power <- additive$value$family$getTheta(TRUE)
  runs <- lapply(models, function(model) timed(model(train, c(inputs, if (exposure_input) "Exposure"), power)))
  runs$gam <- list(value = function(rows) stats::predict(additive$value, rows, type = "response"), cpu = additive$cpu)
  data.frame(
    model = names(runs), power, cpu = vapply(runs, `[[`, 1, "cpu"),
    total = vapply(runs, function(run) sum(run$value(train)) / sum(train$ClaimTotal), 1),
    deviance = vapply(runs, function(run) mean(Tweedie(power)$dev.resids(test$ClaimTotal, c(run$value(test)), 1)), 1)
  )
})
