linear_data <- with_seed(1, {
  data <- data.frame(a = rnorm(600), b = runif(600, 0, 1000), noise = rnorm(600), group = gl(3, 200))
  transform(data, y = 3 * a + b / 300 + 2.5 * (group == 2) + rnorm(600, sd = 0.3))
})

test_that("in a linear model, relevance is each term's standard deviation", {
  expected <- with(linear_data, c(sd(3 * a), sd(2.5 * (group == 2)), sd(b / 300), 0) / sd(y))
  for (method in names(quick_methods)) {
    table <- relevance(quick_fit(y ~ ., linear_data, hidden = 0, method = method))
    expect_identical(table$term, c("a", "group", "b", "noise"))
    expect_equal(table$estimate, expected, tolerance = 0.05)
    expect_identical(table$lower <= table$estimate & table$estimate <= table$upper, rep(method != "map" || NA, 4))
  }
})

test_that("it finds terms that act only together, whatever the seed", {
  data <- transform(linear_data, y = a * (b - 500) / 300 + sin(1:600) / 10)
  tables <- lapply(1:2, function(seed) relevance(quick_fit(y ~ ., data, method = "laplace", seed = seed)))
  expect_setequal(tables[[1]]$term[1:2], c("a", "b"))
  expect_equal(tables[[1]]$estimate, tables[[2]]$estimate, tolerance = 0.05)
  expect_lt(tables[[1]]$upper[3], 0.05)
})

test_that("effects are in the data's units, for numbers and labels together", {
  fit <- quick_fit(y ~ ., linear_data, hidden = 0, method = "laplace")
  effects <- plot(fit, type = "effects")$data
  slope <- coef(lm(estimate ~ as.numeric(value), effects[effects$variable == "b", ]))[[2]]
  expect_equal(slope, 1 / 300, tolerance = 0.05)
  expect_equal(diff(effects$estimate[effects$variable == "group"]), c(2.5, -2.5), tolerance = 0.05)
  expect_true(all(effects$lower < effects$estimate & effects$estimate < effects$upper))
  expect_equal(range(ggplot2::layer_data(plot(fit, type = "effects", terms = "b"))$x), range(linear_data$b))
  expect_equal(rev(sort(ggplot2::layer_data(plot(fit, type = "relevance"), 2)$x)), relevance(fit)$estimate)
  expect_error(plot(fit, terms = "b"), "does not use")
})

test_that("calibration plots count what predict() gives", {
  train <- sine_data()
  test <- sine_data(300, seed = 2)
  fit <- quick_fit(y ~ x, train)
  table <- plot(fit, type = "calibration", newdata = test)$data
  bounds <- predict(fit, test, interval = "prediction", level = 0.5)
  expect_equal(table$observed[table$nominal == 0.5], mean(test$y >= bounds[, 2] & test$y <= bounds[, 3]))

  classes <- quick_fit(y > 0 ~ x, train, method = "map")
  table <- plot(classes, type = "calibration", newdata = test)$data
  lowest <- order(predict(classes, test))[1:30]
  expect_equal(table$nominal[1], mean(predict(classes, test)[lowest]))
  expect_equal(table$observed[1], mean(test$y[lowest] > 0))
})
