skip_if_not_installed("parsnip")
data <- sine_data()

specification <- function(mode, ...) {
  parsnip::set_engine(parsnip::mlp(mode, ...), "bayesmlp", method = "laplace", seed = shifted(1))
}

test_that("regression predictions and intervals are the fit's own", {
  model <- parsnip::fit(specification("regression", hidden_units = 4), y ~ x, data)
  expected <- unname(predict(
    bayesmlp(y ~ x, data, hidden = 4, method = "laplace", seed = shifted(1)), data, interval = "prediction", level = 0.8
  ))
  expect_equal(predict(model, data)$.pred, expected[, 1])
  bounds <- predict(model, data, type = "pred_int", level = 0.8)
  expect_equal(cbind(bounds$.pred_lower, bounds$.pred_upper), expected[, 2:3])
  expect_gt(predict(model, data[1, ], type = "conf_int", level = 0.8)$.pred_lower, expected[1, 2])
  expect_error(parsnip::fit(specification("regression", epochs = 5), y ~ x, data), "epochs")
})

test_that("classification has a column for every level", {
  for (rows in list(1:150, 51:150)) {
    model <- parsnip::fit(specification("classification", hidden_units = 2), Species ~ ., iris[rows, ])
    probabilities <- predict(model, iris[rows, ], type = "prob")
    expect_named(probabilities, paste0(".pred_", levels(iris$Species)))
    expect_identical(max.col(probabilities), as.integer(predict(model, iris[rows, ])$.pred_class))
    bounds <- predict(model, iris[71, ], type = "conf_int")
    middle <- probabilities$.pred_versicolor[rows == 71]
    expect_true(bounds$.pred_lower_versicolor < middle && middle < bounds$.pred_upper_versicolor)
  }
})

test_that("it can be tuned in a workflow", {
  for (package in c("workflows", "tune", "rsample")) skip_if_not_installed(package)
  local_seed(1)
  workflow <- workflows::workflow(y ~ x, specification("regression", hidden_units = tune::tune()))
  tuned <- tune::tune_grid(workflow, rsample::vfold_cv(data, 2), grid = data.frame(hidden_units = c(1, 4)))
  expect_equal(tune::select_best(tuned, metric = "rmse")$hidden_units, 4)
})

test_that("activation can be tuned on the default grid, and takes dials' names", {
  for (package in c("workflows", "tune", "rsample")) skip_if_not_installed(package)
  local_seed(1)
  workflow <- workflows::workflow(y ~ x, specification("regression", hidden_units = 3, activation = tune::tune()))
  tuned <- suppressMessages(tune::tune_grid(workflow, rsample::vfold_cv(data, 2)))
  scores <- tune::show_best(tuned, metric = "rmse", n = 20)
  expect_setequal(scores$activation, activations)
  expect_true(all(scores$n == 2))
  named <- function(activation) parsnip::fit(specification("regression", activation = activation), y ~ x, data)$fit
  expect_identical(named("sigmoid")$network$activation, "logistic")
  expect_identical(named("linear")$network$activation, "identity")
})

test_that("a class with an empty name has its column", {
  data$class <- factor(c("", "b", "c")[findInterval(data$x, c(-2, -1, 1))])
  model <- parsnip::fit(specification("classification", hidden_units = 2), class ~ x, data)
  probabilities <- predict(model, data, type = "prob")
  expect_named(probabilities, c(".pred_", ".pred_b", ".pred_c"))
  expect_identical(max.col(probabilities), as.integer(predict(model, data)$.pred_class))
})

test_that("a fit taken out of parsnip can be updated", {
  fit <- parsnip::extract_fit_engine(parsnip::fit(specification("regression", hidden_units = 4), y ~ x, data))
  expect_same_fit(update(fit, hidden = 2), bayesmlp(y ~ x, data, hidden = 2, method = "laplace", seed = shifted(1)))
})

test_that("importance weights warn that weights are frequencies", {
  fit_with <- function(weights) {
    parsnip::fit(specification("regression", hidden_units = 0), y ~ x, data, case_weights = weights)
  }
  warnings <- capture_warnings(fit_with(parsnip::importance_weights(1:80 / 800)))
  expect_match(warnings, "frequencies", all = FALSE)
  expect_equal(unname(weights(fit_with(parsnip::frequency_weights(rep(1:2, 40)))$fit)), rep(1:2, 40))
})

test_that("quantile predictions are the fit's own, in either mode", {
  skip_if_not_installed("parsnip", "1.3.0")
  levels <- c(0.1, 0.5, 0.95)
  model <- parsnip::fit(specification("regression", hidden_units = 4), y ~ x, data)
  quantiles <- predict(model, data[1:3, ], type = "quantile", quantile_levels = levels)$.pred_quantile
  expect_equal(as.matrix(quantiles), unname(predict(model$fit, data[1:3, ], type = "quantile", probs = levels)))

  model <- specification("unknown", hidden_units = 4) |>
    parsnip::set_mode("quantile regression", quantile_levels = levels) |>
    parsnip::fit(y ~ x, data)
  expect_identical(model$fit$family$name, "flexible")
  quantiles <- predict(model, data[1, ])$.pred_quantile
  expect_identical(hardhat::extract_quantile_levels(quantiles), levels)
  expect_equal(as.matrix(quantiles), unname(predict(model$fit, data[1, ], type = "quantile", probs = levels)))
})

test_that("the cores that are given hold for predictions too", {
  used <- NULL
  original <- core_values
  local_binding("core_values", function(problem, networks, layer, cores, ...) {
    used <<- c(used, cores)
    original(problem, networks, layer, cores, ...)
  })
  model <- parsnip::set_engine(parsnip::mlp("regression", hidden_units = 3), "bayesmlp", method = "map", cores = 3)
  fit <- suppressWarnings(parsnip::fit(model, y ~ x, sine_data()))
  used <- NULL
  predict(fit, sine_data())
  expect_identical(unique(used), 3L)

  used <- NULL
  rows <- transform(sine_data(), arm = z > 0)
  effect <- suppressWarnings(treatment_effect(y ~ x, rows, "arm", hidden = 2, method = quick_methods$map, cores = 1))
  predict(effect, rows, cores = 1)
  expect_identical(unique(used), 1L)
})
