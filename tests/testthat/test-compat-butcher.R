fit <- quick_fit(number ~ x + kind + (1 | site), transform(mixed_data(), site = factor(site)))
new <- mixed_data(5, seed = 2)

test_that("butcher gives the slim fit, also within a parsnip one", {
  skip_if_not_installed("butcher")
  expect_equal(predict(butcher::butcher(fit), new), predict(slim(fit), new))
  skip_if_not_installed("parsnip")
  model <- parsnip::set_engine(parsnip::mlp("regression", hidden_units = 3), "bayesmlp", method = "laplace", seed = shifted(1))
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
