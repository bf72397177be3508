geoms <- function(plot) {
  ggplot2::ggplot_build(plot)
  unname(vapply(plot$layers, function(layer) class(layer$geom)[1], ""))
}

test_that("one input shows the fit and the bands that predict() gives", {
  data <- sine_data()
  fit <- quick_fit(y ~ x, data)
  plot <- plot(fit, level = 0.8)
  expect_identical(geoms(plot), c("GeomRibbon", "GeomRibbon", "GeomPoint", "GeomLine"))
  band <- ggplot2::layer_data(plot, 1)
  bounds <- predict(fit, data.frame(x = band$x), interval = "prediction", level = 0.8)
  expect_equal(band$ymax, unname(bounds[, "upr"]))
})

test_that("the default view follows the inputs and the family", {
  expect_true("GeomRaster" %in% geoms(plot(quick_fit(Species ~ Sepal.Length + Petal.Width, iris))))
  expect_true("GeomAbline" %in% geoms(plot(quick_fit(cbind(mpg, qsec) ~ wt + hp, mtcars))))
  expect_true("GeomLinerange" %in% geoms(plot(quick_fit(mpg ~ factor(cyl), mtcars))))
  expect_identical(plot(quick_fit(Species ~ ., iris))$labels$x, "Probability of each class")
  expect_true("GeomRibbon" %in% geoms(plot(quick_fit(am ~ wt, mtcars))))
})

test_that("column names stay text", {
  data <- stats::setNames(sine_data()[c("x", "y")], c("dose {mg}", "stop('no')"))
  plot <- plot(quick_fit(`stop('no')` ~ `dose {mg}`, data))
  expect_identical(c(plot$labels$x, plot$labels$y), names(data))
})

test_that("the trace has a line for each chain and quantity", {
  fit <- quick_fit(y ~ x, sine_data(), family = "gaussian")
  lines <- ggplot2::layer_data(plot(fit, type = "trace"))
  expect_identical(nrow(unique(lines[c("PANEL", "group")])), 8L)
  expect_equal(lines$y[lines$PANEL == 1], fit$chains$log_likelihood)
})

test_that("new rows are drawn against their predictions", {
  fit <- quick_fit(mpg ~ wt, mtcars[1:24, ])
  points <- ggplot2::layer_data(plot(fit, newdata = mtcars[25:32, ]), 3)
  expect_equal(points$x, unname(predict(fit, mtcars[25:32, ])))
  expect_equal(points$y, mtcars$mpg[25:32])
})

test_that("a sure classifier has no unsure bin in its reliability diagram", {
  data <- data.frame(x = c(seq(-3, -2, length.out = 25), seq(2, 3, length.out = 25)), y = gl(2, 25))
  bins <- ggplot2::layer_data(plot(quick_fit(y ~ x, data, hidden = 0), type = "calibration"), 2)
  expect_setequal(bins$y, 0:1)
})

test_that("long labels are cut in the middle", {
  expect_identical(abbreviate_labels(c("short", "Neighborhood_North")), c("short", "Neighb.._North"))
})

test_that("tenths of the prediction show the observed means, and a skewed variable has a log axis", {
  rows <- transform(mixed_data(200), size = exp(2 * x))
  fit <- quick_fit(number ~ size + z, rows)
  tenths <- ceiling(rank(fitted(fit)) / 20)
  expect_equal(plot(fit, "deciles")$data$observed, c(tapply(rows$number, tenths, mean)), ignore_attr = TRUE)
  curve <- plot(fit, "effects", terms = "size")$data
  expect_identical(levels(curve$variable), "size (log scale)")
  expect_equal(cor(curve$x, log(as.numeric(curve$value))), 1, tolerance = 1e-6)
  for (response in c("yes", "grade", "cbind(number, other)")) {
    expect_true("GeomLinerange" %in% geoms(plot(quick_fit(reformulate("x", response), rows), "deciles")))
  }
})

test_that("a survival fit is drawn against Kaplan-Meier", {
  skip_if_not_installed("survival")
  rows <- mixed_data(200)
  fit <- quick_fit(survival::Surv(amount, event) ~ x + z, rows)
  risks <- 1 - predict(fit, type = "survival", times = 0.3)[, 1]
  highest <- survival::survfit(survival::Surv(amount, event) ~ 1, rows[rank(risks) > 180, ])
  last <- tail(plot(fit, "deciles", times = 0.3)$data, 1)
  expect_equal(last$fit, mean(risks[rank(risks) > 180]))
  expect_equal(last$observed, 1 - summary(highest, times = 0.3, extend = TRUE)$surv)
  expect_identical(geoms(plot(fit))[1:3], c("GeomRibbon", "GeomStep", "GeomLine"))
  expect_identical(unlist(plot(fit)$labels[c("x", "y")]), c(x = "amount", y = "Probability of surviving"))
})
