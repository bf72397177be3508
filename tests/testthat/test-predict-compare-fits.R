train <- sine_data()
test <- sine_data(200, seed = 2)
network <- quick_fit(y ~ x, train, method = "laplace")
linear <- quick_fit(y ~ x + z, train, hidden = 0, na.action = na.omit)

test_that("scores are those of the rows that every fit can score", {
  holed <- test
  holed$z[1] <- NA
  result <- compare_fits(linear, curve = network, newdata = holed, level = 0.8)
  scores <- cbind(log_predictive(linear, test[-1, ]), log_predictive(network, test[-1, ]))
  bounds <- predict(network, test[-1, ], interval = "prediction", level = 0.8)
  expect_identical(result$model, c("linear", "curve"))
  expect_equal(result$log_score, colMeans(scores))
  expect_equal(result$difference_se, c(sd(scores[, 1] - scores[, 2]) / sqrt(199), 0))
  expect_equal(result$coverage[2], mean(test$y[-1] > bounds[, 2] & test$y[-1] < bounds[, 3]))
  expect_equal(result$width[2], mean(bounds[, 3] - bounds[, 2]))
  expect_output(print(result), "199 held-out rows, with 80% intervals")
  expect_equal(ggplot2::layer_data(plot(result), 3)$x[1:2], result$log_score)
})

test_that("what a fit cannot give is NA, and different responses are refused", {
  robust <- quick_fit(y ~ x, train, method = method_map(0.001, loss = "huber"))
  result <- compare_fits(robust, network, newdata = test)
  expect_identical(is.na(result$log_score + result$coverage), c(TRUE, FALSE))
  expect_equal(result$error[1], sqrt(mean((predict(robust, test) - test$y)^2)))
  classes <- quick_fit(y > 0 ~ x, train, method = "laplace")
  expect_equal(
    compare_fits(classes, newdata = test)$error, mean((predict(classes, test) > 0.5) != (test$y > 0))
  )
  expect_error(compare_fits(classes, network, newdata = test), "different responses")
})

test_that("predictions that overflow or vanish give infinite scores, and no standard errors", {
  amounts <- transform(train, y = exp(x + y / 10))
  rising <- quick_fit(y ~ x, amounts, hidden = 0, family = "gamma")
  level <- quick_fit(y ~ 1, amounts, hidden = 0, family = "gamma")
  far <- data.frame(x = c(0, -1e6, 1e6), y = 1)
  result <- suppressWarnings(compare_fits(rising, level, newdata = far), classes = "bayesmlp_warning")
  expect_identical(
    unlist(result[1, c("log_score", "se", "difference", "difference_se", "width", "crps")], use.names = FALSE),
    c(-Inf, NA, -Inf, NA, Inf, Inf)
  )
  expect_equal(result$log_score[2], mean(log_predictive(level, far)))
  expect_identical(result$difference[2], 0)
})
