rows <- transform(mixed_data(80), arm = rep(0:1, 40))

test_that("changed rows are those that the changed data would give, with products, groups and offsets", {
  formula <- count ~ poly(x, 2) + z * kind + exposure + offset(log(exposure)) + (1 | site / arm) + linear(arm)
  for (method in c("mcmc", "laplace")) {
    fit <- quick_fit(formula, rows, family = "poisson", method = method, offset = z / 2)
    means_at <- function(rows) effect_measure(fit)$of(mixture_source(fit, 1L, TRUE, 1:5, crossed = FALSE)(rows))
    changed <- what_if(fit, latent = TRUE)
    changes <- list(
      list(x = rows$x + 1), list(z = rev(rows$z), kind = rev(rows$kind)), list(exposure = 2 * rows$exposure),
      list(arm = 1 - rows$arm)
    )
    for (known in list(fit$rows, read_rows(fit, rows))) {
      for (values in changes) {
        expected <- means_at(read_rows(fit, replace(rows, names(values), values)))
        expect_equal(means_at(changed(with_drawn_inputs(fit, known, 1L), values)), expected)
      }
    }
  }
})

test_that("a missing value keeps one imputation, of which a product is made", {
  fit <- quick_fit(number ~ gappy * z + I(gappy^2 * exposure), rows)
  before <- with_drawn_inputs(fit, fit$rows, 1L)
  after <- what_if(fit)(before, list(z = rows$z + 1))
  plain <- function(rows, name) {
    column <- match(name, fit$design$columns)
    unstandardise(rows$inputs[, column], lapply(fit$scaling$x, `[`, column))
  }
  expect_identical(plain(after, "gappy"), plain(before, "gappy"))
  expect_equal(plain(after, "gappy:z"), plain(before, "gappy") * (rows$z + 1))
  expect_false(any(after$unsure))
  # Any other function of a missing value cannot follow.
  expect_identical(what_if(fit)(before, list(exposure = 2 * rows$exposure))$unsure, is.na(rows$gappy))
})

test_that("a variable's effect includes what it does through an offset", {
  fit <- quick_fit(number ~ z + offset(3 * z), rows, family = "gaussian", hidden = 0, method = method_map(0))
  expect_equal(summary(fit)$effects$estimate, coef(lm(number ~ z, rows))[["z"]], tolerance = 1e-4)
})

test_that("an offset that the change leaves undefined stays as it was, in silence", {
  spans <- transform(rows, exit = z + exposure / 10)
  fit <- quick_fit(count ~ z + x + offset(log(exit - z)), spans, family = "poisson")
  before <- with_drawn_inputs(fit, fit$rows, 1L)
  after <- expect_silent(what_if(fit)(before, list(z = rep(0.5, 80))))
  expect_identical(unname(after$unsure), spans$exit <= 0.5)
  expect_equal(c(after$offset), log(with(spans, ifelse(exit > 0.5, exit - 0.5, exit - z))))
  expect_false(anyNA(expect_silent(summary(fit))$effects$estimate))
})
