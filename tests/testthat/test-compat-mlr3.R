skip_if_not_installed("mlr3", "1.0.0")
data <- mixed_data()

test_that("the learner for numbers gives the plain fit's predictions and standard errors", {
  task <- mlr3::as_task_regr(data[c("number", "gappy", "kind", "copies")], "number")
  task$set_col_roles("copies", "weights_learner")
  learner <- mlr3::lrn("regr.bayesmlp", hidden = 3, method = "laplace", seed = shifted(1), predict_type = "se")
  predicted <- suppressWarnings(learner$train(task))$predict(task)
  fit <- quick_fit(number ~ gappy + kind, data, hidden = 3, method = method_laplace(), weights = copies)
  expected <- predict(fit, data, se.fit = TRUE)
  expect_equal(predicted$response, expected$fit, ignore_attr = TRUE)
  expect_equal(predicted$se, expected$se.fit, ignore_attr = TRUE)
})

test_that("the learner for classes keeps their labels, whichever is positive and if one is absent", {
  learner <- mlr3::lrn("classif.bayesmlp", hidden = 0, method = "laplace", seed = shifted(1), predict_type = "prob")
  two <- droplevels(iris[51:150, ])
  for (positive in levels(two$Species)) {
    task <- mlr3::as_task_classif(two, "Species", positive = positive)
    expect_lt(learner$train(task)$predict(task)$score(), 0.1)
  }
  task <- mlr3::tsk("iris")
  probabilities <- suppressWarnings(learner$train(task, 51:150)$predict(task))$prob
  expect_equal(unname(probabilities[, "setosa"]), numeric(150))
  expect_equal(unname(rowSums(probabilities)), rep(1, 150))
  learner$predict_type <- "response"
  expect_lt(mlr3::resample(task, learner, mlr3::rsmp("cv", folds = 2))$aggregate(), 0.1)
})

test_that("the learners take dates, and pass mlr3's own tests", {
  dated <- mlr3::as_task_regr(data.frame(y = data$number, day = as.Date("2020-01-01") + round(100 * data$x)), "y")
  learner <- mlr3::lrn("regr.bayesmlp", hidden = 0, method = "map")
  expect_equal(learner$train(dated)$predict(dated)$response, unname(fitted(lm(y ~ day, dated$data()))), tolerance = 0.1)

  skip_if_not(slow_tests(), "a slow test")
  withr::local_package("mlr3")
  withr::local_package("checkmate")
  helpers <- new.env(parent = globalenv())
  for (path in dir(system.file("testthat", package = "mlr3"), full.names = TRUE)) sys.source(path, helpers)
  local_seed(1)
  for (id in c("regr.bayesmlp", "classif.bayesmlp")) {
    learner <- mlr3::lrn(id, hidden = 2, method = "laplace")
    expect_true(suppressWarnings(helpers$run_autotest(learner)))
  }
})
