fit <- quick_fit(number ~ x + kind + (1 | site), transform(mixed_data(), site = factor(site)))
new <- mixed_data(5, seed = 2)

test_that("butcher gives the slim fit, also within a parsnip one", {
  skip_if_not_installed("butcher")
  local_quick_choice()
  expect_equal(predict(butcher::butcher(fit), new), predict(slim(fit), new))
  skip_if_not_installed("parsnip")
  model <- parsnip::mlp("regression", hidden_units = 3) |>
    parsnip::set_engine("bayesmlp", method = "laplace", seed = shifted(1))
  wrapped <- parsnip::fit(model, y ~ x, sine_data())
  small <- butcher::butcher(wrapped)
  expect_true(is_slim(small$fit))
  expect_equal(predict(small, sine_data(), type = "pred_int"), predict(wrapped, sine_data(), type = "pred_int"),
               tolerance = 0.05)
})

test_that("vetiver holds the slim fit, and serves its predictions", {
  skip_if_not_installed("vetiver")
  served <- vetiver::vetiver_model(fit, "example")
  expect_named(served$prototype, c("x", "kind", "site"), ignore.order = TRUE)
  expect_equal(predict(served, new), predict(slim(fit), new))
  body <- data.frame(x = c(0.5, NA), kind = "b", site = c("A", "unseen"))
  expect_equal(vetiver::handler_predict(served)(list(body = body))$.pred, unname(predict(slim(fit), body)))
  expect_named(vetiver::handler_predict(served, interval = "prediction")(list(body = body)), c("fit", "lwr", "upr"))
})

test_that("vetiver's prototype has every column that is needed, and its reply a row for each row", {
  skip_if_not_installed("vetiver")
  sloped <- quick_fit(count ~ x + (z | site), mixed_data(), family = "poisson", offset = log(exposure), hidden = 0)
  served <- vetiver::vetiver_model(sloped, "example")
  expect_named(served$prototype, c("x", "z", "site", "exposure"), ignore.order = TRUE)
  reply <- function(model, ...) vetiver::handler_predict(model, ...)(list(body = new))
  expected <- predict(slim(sloped), new, se.fit = TRUE)
  expect_equal(reply(served, se.fit = TRUE), data.frame(.pred = unname(expected$fit), .se = unname(expected$se.fit)))
  classes <- vetiver::vetiver_model(quick_fit(grade ~ x, mixed_data()), "example")
  expect_identical(dim(reply(classes, se.fit = TRUE, interval = "confidence")), c(5L, 12L))
})

test_that("the file that vetiver writes starts an API in a fresh R", {
  for (package in c("vetiver", "pins", "plumber", "callr")) skip_if_not_installed(package)
  board <- pins::board_folder(withr::local_tempdir())
  path <- withr::local_tempfile(fileext = ".R")
  suppressMessages(vetiver::vetiver_pin_write(board, vetiver::vetiver_model(fit, "example")))
  vetiver::vetiver_write_plumber(board, "example", file = path)
  body <- data.frame(x = c(0.5, 1), kind = "b", site = c("A", "unseen"))
  reply <- callr::r(args = list(path, body), function(path, body) {
    plumber::plumb(path)$routes$predict$getFunc()(list(body = body))
  })
  expect_equal(reply$.pred, unname(predict(slim(fit), body)))
})
