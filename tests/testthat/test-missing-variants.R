test_that("an unseen level is any of the known ones, each as likely", {
  data <- transform(sine_data(120), f = rep(c("a", "a", "a", "b", "c", "d"), 20), h = rep(c("u", "v"), each = 60))
  data$y <- data$y + c(a = 0, b = 1, c = 3, d = 8)[data$f]
  known <- data.frame(x = 0.5, f = c("a", "b", "c", "d"), h = "u")
  new <- data.frame(x = 0.5, f = c("new", "b", NA, "new"), h = c("u", "u", "u", "w"))
  for (method in names(quick_methods)) {
    fit <- quick_fit(y ~ x + f + h, data, method = method, family = "gaussian", na.action = na.omit)
    expect_error(predict(fit, new), "new_levels")
    predicted <- unname(predict(fit, new, new_levels = "average"))
    expect_equal(predicted[1], mean(predict(fit, known)), tolerance = if (method == "mcmc") 0.01 else 1e-8)
    expect_equal(predicted[2:3], c(predict(fit, known)[[2]], NA))
    expect_equal(predicted[4], mean(predict(fit, rbind(known, transform(known, h = "v")))), tolerance = 0.15)
    expect_equal(predict(fit, new[1, ], new_levels = "average")[[1]], predicted[1])
    scored <- rbind(cbind(new[1, ], y = 1), cbind(known, y = 1))
    densities <- exp(log_predictive(fit, scored, new_levels = "average"))
    expect_equal(densities[[1]], mean(densities[-1]), tolerance = if (method == "mcmc") 0.3 else 1e-8)
    expect_equal(compare_fits(fit, newdata = scored, new_levels = "average")$log_score, mean(log(densities)))
    expect_equal(augment(fit, newdata = new, new_levels = "average")$.fitted, predicted)
    if (method == "map") next
    bounds <- predict(fit, new[1, ], interval = "prediction", new_levels = "average")
    expect_true(bounds[, "lwr"] < predict(fit, known)[1] && bounds[, "upr"] > predict(fit, known)[4])
    draws <- predict(fit, transform(known[1:2, ], f = "new", x = 0:1), summary = FALSE, new_levels = "average")
    expect_gt(cor(draws)[1, 2], 0.95)
  }
})

test_that("probabilities are averaged, and missing values may come with unseen levels", {
  data <- transform(sine_data(150), f = rep(c("a", "b", "c"), 50))
  data$class <- data$y + 2 * (data$f == "a") > 0.5
  data$x[1:10] <- NA
  known <- data.frame(x = 0.5, f = c("a", "b", "c"))
  for (method in c("laplace", "map")) {
    fit <- quick_fit(class ~ x + f, data, method = method, na.action = na.pass)
    predicted <- predict(fit, data.frame(x = c(0.5, NA), f = "new"), new_levels = "average")
    expect_equal(predicted[[1]], mean(predict(fit, known)))
    expect_equal(predicted[[2]], mean(predict(fit, transform(known, x = NA))), tolerance = 0.15)
  }
})
