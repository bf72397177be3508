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
  expect_identical(plot(quick_fit(Species ~ ., iris))$labels$x, "Probability")
  expect_true("GeomRibbon" %in% geoms(plot(quick_fit(am ~ wt, mtcars))))
})

test_that("column names stay text", {
  data <- stats::setNames(sine_data()[c("x", "y")], c("dose {mg}", "stop('no')"))
  plot <- plot(quick_fit(`stop('no')` ~ `dose {mg}`, data))
  expect_identical(c(plot$labels$x, plot$labels$y), names(data))
})

test_that("the trace has a line for each chain and quantity", {
  fit <- quick_fit(y ~ x, sine_data())
  lines <- ggplot2::layer_data(plot(fit, type = "trace"))
  expect_identical(nrow(unique(lines[c("PANEL", "group")])), 8L)
  expect_equal(lines$y[lines$PANEL == 1], fit$chains$log_likelihood)
})
