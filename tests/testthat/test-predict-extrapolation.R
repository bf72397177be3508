data <- with_seed(
  1, transform(sine_data(200), y = y + x, rate = exp(rnorm(200)), when = as.Date("2020-01-01") + 1:200)
)

test_that("predict() names the inputs that matter and lie far out, once", {
  for (method in names(quick_methods)) {
    fit <- quick_fit(y ~ x + z, data, method = method)
    warnings <- capture_warnings(predict(fit, data.frame(x = c(0, 9, -9), z = 30)))
    expect_match(warnings, "^`x` lies far outside.*2 rows .2 and 3")
    expect_length(warnings, 1)
    expect_no_warning(predict(fit, data.frame(x = c(2.5, NA), z = 30)))
  }
  expect_warning(predict(fit, data.frame(x = 9, z = 0), type = "link"), class = "bayesmlp_extrapolation")
  trend <- quick_fit(I(y + as.numeric(when) / 50) ~ poly(x, 2) + when, data)
  expect_warning(predict(trend, data.frame(x = 7, when = as.Date("2022-01-01"))), "poly.x, 2.. and .when. lie far")
})

test_that("rows like the training rows pass in silence, with long tails too, and so do linear terms", {
  fit <- quick_fit(I(y + log(rate)) ~ linear(x) + rate, data)
  expect_no_warning(predict(fit, data.frame(x = 50, rate = 1)))
  local_seed(1)
  for (size in c(50, 5000)) expect_no_warning(predict(fit, data.frame(x = 0, rate = exp(rnorm(size)))))
  expect_warning(predict(fit, data.frame(x = 0, rate = 1e5)), "`rate` lies far")
})

test_that("plots show where the data are", {
  rows <- transform(data, on = 0 + (z > 0), near = x + z / 5)
  effects <- plot(quick_fit(y ~ x + on, rows), "effects")
  expect_identical(effects$data$value[effects$data$variable == "on"], c("0", "1"))
  rug <- Filter(function(layer) inherits(layer$geom, "GeomRug"), effects$layers)[[1]]$data
  expect_equal(cor(rug$x, rows$x), 1)
  map <- plot(quick_fit(y > 0 ~ x + near, rows))$data
  expect_true(all(is.na(map$fit[abs(map$x - map$y) > 1.5])))
  expect_false(anyNA(map$fit[abs(map$x - map$y) < 0.1 & abs(map$x) < 1.8]))
})
