# Each fixture is a list of a `fit`, saved by a released version, its `newdata`, and what it gave then; or a list of
# such.

fixtures <- unlist(recursive = FALSE, lapply(dir(test_path("fixtures"), "[.]rds$"), function(file) {
  saved <- readRDS(test_path("fixtures", file))
  if (is.null(saved$fit)) stats::setNames(saved, paste(file, names(saved))) else stats::setNames(list(saved), file)
}))

quietly <- function(value) suppressWarnings(value, classes = "bayesmlp_warning")

for (name in names(fixtures)) {
  saved <- fixtures[[name]]
  fit <- saved$fit

  test_that(paste(name, "still predicts the same"), {
    if (!is.null(fit$response$censoring)) skip_if_not_installed("survival")
    interval <- c(available_intervals(fit), "none")[1]
    expect_equal(quietly(predict(fit, saved$newdata, interval = interval)), saved$predictions)
    if (has_density(fit)) expect_equal(quietly(log_predictive(fit, saved$newdata)), saved$log_predictive)
    if (!is.null(saved$noise)) {
      # The saved figures are those at the first imputation of each missing input.
      opened <- open_fit(fit)
      opened$rows <- filled_rows(opened, opened$rows, 1)
      expect_equal(noise_table(opened)[row.names(saved$noise), , drop = FALSE], saved$noise)
    }
    if (!is.null(saved$log_likelihood)) expect_equal(logLik(fit), saved$log_likelihood)
  })

  if (!name %in% some_of(names(fixtures), 4)) next
  test_that(paste(name, "has a summary, and goes on from where it stopped"), {
    if (!is.null(fit$response$censoring)) skip_if_not_installed("survival")
    expect_output(print(if (is_slim(fit)) fit else summary(fit)), "Convergence")
    if (is_slim(fit) || fit$method$name != "mcmc" && (has_monotone(fit) || has_groups(fit))) {
      expect_error(retrain(fit), "slim|monotone|groups")
      changed <- open_fit(fit, slim = TRUE)
    } else if (fit$method$name != "mcmc") {
      # With no row added or dropped, a mode stays where it is.
      changed <- quietly(retrain(fit))
      expect_equal(quietly(predict(changed, saved$newdata)), quietly(predict(fit, saved$newdata)), tolerance = 0.01)
    } else {
      changed <- quietly(continue_sampling(fit, 100))
      old <- rep(seq_len(changed$method$draws) <= fit$method$draws, fit$method$chains)
      weights <- if (fit$format_version < 3) fit$parameters else unname(coef_draws(fit))
      expect_equal(unname(coef_draws(changed, old)), weights)
      expect_equal(changed$chains$log_likelihood[old], fit$chains$log_likelihood)
      # A state that had been misread would not move, or would start from somewhere far less likely.
      # One fixture's warm-up was so short that version 0.3.0 too goes on at a rate of 0.03 to 0.3, by the seed.
      least <- if (name == "format-2-every-family.rds heteroscedastic groups") 0.01 else 0.1
      expect_gt(mean(changed$chains$statistics$acceptance[!old]), least)
      first <- changed$chains$log_likelihood[!old & c(FALSE, old[-length(old)])]
      expect_gt(min(first), min(fit$chains$log_likelihood) - 3 * sd(fit$chains$log_likelihood))
    }
    expect_identical(changed$format_version, format_version)
  })
}

test_that("every method and family has a fixture, and a fit from a later format is refused", {
  expect_setequal(vapply(fixtures, function(saved) saved$fit$family$name, ""), names(family_definitions()))
  expect_true(all(file.exists(test_path("fixtures", paste0("format-1-", names(method_definitions()), ".rds")))))
  fit <- readRDS(test_path("fixtures", "format-1-map.rds"))$fit
  fit$format_version <- format_version + 1L
  expect_error(predict(fit), "later version")
})

test_that("every function that takes a fit migrates it first", {
  calls <- list(
    coef, sigma, fitted, residuals, nobs, logLik, summary, relevance, as_network, as_draws, as.array, tidy, glance,
    augment, log_predictive, function(fit) capture.output(print(fit)), function(fit) simulate(fit, seed = shifted(1)),
    function(fit) plot(fit, type = "trace")$data, function(fit) compare_fits(fit, newdata = mtcars),
    posterior_epred.bayesmlp, log_lik.bayesmlp, get_predict.bayesmlp,
    function(fit) with_seed(1, posterior_predict.bayesmlp(fit))
  )
  old <- readRDS(test_path("fixtures", "format-1-student.rds"))$fit
  for (call in calls) expect_equal(call(old), call(open_fit(old)))
})

test_that("each step runs only for the formats that need it", {
  laplace <- Filter(function(saved) saved$fit$format_version == 5 && !is.null(saved$fit$modes), fixtures)
  expect_gt(length(laplace), 0)
  current <- Filter(function(saved) saved$fit$format_version == format_version, fixtures)
  expect_gt(length(current), 0)
  local_binding("format_version", format_version + 1L)
  for (saved in c(laplace, current)) {
    expected <- unclass(saved$fit)
    if (expected$format_version == 5 && expected$family$name == "flexible") expected$response$bend_reach <- Inf
    expect_identical(unclass(open_fit(saved$fit))[names(expected)][-1], expected[-1])
  }
})

test_that("a migrated chain carries on from its own state", {
  old <- readRDS(test_path("fixtures", "format-1-student.rds"))$fit
  longer <- suppressWarnings(continue_sampling(old, 5), classes = "bayesmlp_convergence")
  earlier <- c(1:15, 21:35)
  expect_equal(longer$family_parameters[, earlier], rbind(old$sigma^-2, old$df))
  expect_equal(longer$chains$log_likelihood[earlier], old$chains$log_likelihood)
  expect_equal(longer$chains$log_likelihood[17], c(logLik(longer, which = 17)))
})

test_that("a fit from before `error` was a setting is fitted again by today's rule", {
  old <- Filter(function(saved) saved$fit$format_version == 5 && !is.null(saved$fit$chains), fixtures)[[1]]$fit
  expect_identical(open_fit(old)$method[c("rhat", "error")], method_mcmc()[c("rhat", "error")])
  old$method$rhat <- 1.002
  expect_identical(open_fit(old)$method$rhat, 1.002)
})
