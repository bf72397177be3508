skip_if_not_installed("DHARMa")
data <- mixed_data(300)

residuals_of <- function(fit, ...) suppressWarnings(DHARMa::simulateResiduals(fit, ...))

test_that("DHARMa finds over-dispersion under Poisson's family, and none under the right one", {
  local_seed(1)
  data$count <- rnbinom(300, 1, mu = exp(2 + data$x / 2))
  dispersion <- vapply(c("poisson", "negative_binomial"), function(family) {
    fit <- quick_fit(count ~ x, data, family = family, hidden = 0)
    made <- DHARMa::createDHARMa(as.matrix(simulate(fit, 250)), data$count, fitted(fit), integerResponse = TRUE)
    vapply(list(made, residuals_of(fit)), function(one) DHARMa::testDispersion(one, plot = FALSE)$p.value, 1)
  }, numeric(2))
  expect_true(all(dispersion[, "poisson"] < 0.01 & dispersion[, "negative_binomial"] > 0.05))
})

test_that("residuals of other responses are uniform, with groups and missing values", {
  responses <- c(binomial = "yes", family_responses[c("binomial", "ordinal", "flexible", "student")])
  for (i in seq_along(responses)) {
    formula <- reformulate(c("gappy", "z", "kind", "(1 | site)"), responses[[i]])
    action <- if (i == 1) na.exclude else na.pass
    fit <- suppressMessages(quick_fit(formula, data, family = names(responses)[i], na.action = action))
    residuals <- residuals_of(fit)
    expect_length(residuals$fittedResiduals, nobs(fit))
    expect_gt(suppressWarnings(DHARMa::testUniformity(residuals, plot = FALSE))$p.value, 0.01)
  }
})

test_that("unconditional replicates have new groups", {
  fit <- quick_fit(I(number + 9 * (site > "D")) ~ x + (1 | site), data, hidden = 0)
  spread <- function(...) mean(apply(DHARMa::getSimulations(fit, 50, ...), 1, sd))
  expect_gt(spread(simulateREs = "unconditional"), 3 * spread())
})

test_that("what DHARMa cannot take is refused by name", {
  expect_error(residuals_of(quick_fit(kind ~ x, data)), "have an order")
  expect_error(residuals_of(quick_fit(cbind(number, other) ~ x, data)), "one response column")
  expect_error(residuals_of(quick_fit(number ~ x, data, weights = copies)), "without weights")
  expect_error(residuals_of(quick_fit(survival::Surv(amount, event) ~ x, data)), "uncensored")
  expect_error(residuals_of(quick_fit(number ~ x, data), refit = TRUE), "no refitting")
})

test_that("DHARMa sees whole numbers where there are any", {
  whole <- function(...) residuals_of(quick_fit(..., data = data))$integerResponse
  expect_true(whole(count ~ x, family = "negative_binomial"))
  expect_true(whole(count ~ x, family = "flexible"))
  expect_true(whole(grade ~ x, family = "ordinal"))
  expect_false(whole(amount ~ x, family = "flexible"))
})

test_that("DHARMa gets the training rows, whatever the workspace holds", {
  skip_if_not_installed("DHARMa", "0.5.0")
  fit <- quick_fit(number ~ gappy + kind, data, verbose = FALSE)
  expected <- data[!is.na(data$gappy), c("gappy", "kind", "number")]
  data <- cars
  expect_equal(getExportedValue("DHARMa", "getData")(fit), expected)
})
