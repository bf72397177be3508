# Random shapes and degenerate values, through every exported function: a result without NaN, or one
# of the package's own errors.

has_nan <- function(value) {
  if (inherits(value, "ggplot")) value <- ggplot2::ggplot_build(value)$data
  if (inherits(value, "bayesmlp")) value <- value[c("parameters", "family_parameters")]
  any(rapply(list(unclass(value)), function(x) is.numeric(x) && any(is.nan(x)), how = "unlist"))
}

# For each call, whether each attempt gave a result. A function that refused everything would otherwise pass.
outcomes <- new.env()

attempt <- function(expression, case) {
  call <- deparse(substitute(expression), nlines = 1)
  label <- paste("case", case, call)
  result <- tryCatch(
    suppressMessages(suppressWarnings(expression)),
    bayesmlp_error = function(error) NULL,
    error = function(error) {
      if (!grepl("overflowed|too large to factorise", conditionMessage(error))) stop(
        label, ": ", conditionMessage(error), call. = FALSE
      )
    }
  )
  outcomes[[call]] <- c(outcomes[[call]], !is.null(result))
  if (!is.null(result)) testthat::expect_false(suppressMessages(suppressWarnings(has_nan(result))), label = label)
  result
}

pick <- function(...) list(...)[[sample.int(...length(), 1)]]

spoil <- function(values, chance) {
  if (stats::runif(1) > chance || length(values) == 0) {
    return(values)
  }
  places <- pick(1, seq_along(values), seq(1, length(values), by = 2))
  replace(values, places, pick(0, 1, -1, 1e-300, 1e12, 1e150, 1e300, NA, NaN, Inf))
}

# In the last few, the response's squares or the predicted means overflow.
cases <- if (slow_tests()) 1:1000 else c(1:15, 19, 44, 265, 481, 657, 688, 724, 869, 953, 989)

test_that("the network's functions", {
  for (seed in cases) {
    case <- random_case(seed, rows = seed %% 4 * 3)
    local_seed(seed)
    net <- case$net
    net$parameters <- spoil(net$parameters, 0.3)
    x <- spoil(case$x, 0.4)
    y <- spoil(case$y, 0.2)
    weights <- spoil(case$weights, 0.3)
    attempt(mlp_forward(net, x, spoil(case$offset, 0.3)), seed)
    attempt(mlp_error(net, x, y, weights), seed)
    attempt(mlp_gradient(net, x, y, weights), seed)
    attempt(mlp_jacobian(net, x), seed)
    attempt(mlp_hessian(net, x, y, sample(hessian_types, 1), weights), seed)
    attempt(mlp_hessian_times(net, x, y, spoil(coef(net), 0.3)), seed)
    attempt(mlp_inverse_hessian(net, x, spoil(1, 0.5)), seed)
    value <- spoil(1, 0.5)
    attempt(mlp_prior_draws(net, pick(prior_normal(), prior_student(value), prior_isotropic(value)), x), seed)
  }
})

test_that("a variance that is lost in rounding, or overflows, gives no NaN", {
  mixture <- list(mean = array(1, c(1, 1, 1)), covariance = array(-1e-18, c(1, 1, 1, 1)))
  expect_identical(c(posterior_sd(mixture, family_definition(family_gaussian()))), 0)
  data <- data.frame(y = c(1e300, sin(1:11)))
  fit <- suppressWarnings(quick_fit(y ~ 1, data, family = "heteroscedastic", method = "laplace"))
  expect_false(anyNA(simulate(fit, 20)))
})

test_that("a curvature that overflows is refused by that name, whatever its size", {
  for (curvature in list(matrix(Inf), diag(c(Inf, 1)), matrix(NaN, 3, 3))) {
    expect_error(core_eigenvalues(curvature), "curvature overflowed")
  }
  data <- data.frame(x = 1, y = I(cbind(0, 1, 0)))
  fit <- suppressWarnings(quick_fit(
    y ~ 1, data,
    hidden = 0, family = "negative_binomial", weights = 1e-300, method = method_map(0, starts = 2)
  ))
  expect_error(retrain(fit, data, weights = 1), "curvature overflowed")
})

test_that("a distribution that is all at its bound is drawn as that point mass", {
  fit <- quick_fit(y ~ 1, data.frame(y = c(0, 0, 1:10)), family = "tweedie", hidden = 0)
  fit$parameters[] <- -30
  labels <- unlist(lapply(ggplot2::ggplot_build(plot(fit, "density"))$data, `[[`, "label"))
  expect_identical(unique(trimws(labels)), "100% at 0")
})

test_that("fits and all that follows them", {
  for (seed in cases) {
    case <- random_case(seed, rows = c(1, 2, 5, 12, 30)[seed %% 5 + 1])
    local_seed(seed)
    family <- case$net$family
    data <- data.frame(spoil(case$x, 0.3), label = sample(letters[1:2], nrow(case$x), TRUE))
    data$y <- if (family == "categorical") letters[max.col(case$y)] else spoil(case$y, 0.2)
    if (family %in% c("heteroscedastic", "gamma", "poisson") && seed %% 2 == 0) {
      family <- "flexible"
      data$y <- data$y[, 1]
    } else if (family == "categorical" && seed %% 2 == 0) {
      family <- "ordinal"
      data$y <- factor(data$y)
    }
    method <- pick(
      method_mcmc(pick(1, 2), pick(1, 12), pick(1, 9), 4), method_laplace(sample(hessian_types, 1), pick(1, 2)),
      method_map(pick(0, 0.1, c(0, 1)), 2, anneal = pick(0, 2), starts = 2, iterations = 60)
    )
    fit <- attempt(bayesmlp(
      pick(y ~ ., y ~ 1, y ~ label), data, c(case$net$hidden, 0)[seq_len(max(1, length(case$net$hidden)))], family,
      method = method, activation = case$net$activation, skip = case$net$skip,
      weights = spoil(case$weights, 0.3), standardize = runif(1) < 0.8
    ), seed)
    if (is.null(fit)) next
    new <- data[sample(nrow(data), pick(0, 1, 3), TRUE), ]
    new[[1]] <- spoil(new[[1]], 0.4)
    attempt(predict(fit, new, pick("response", "link", "class", "hidden")), seed)
    attempt(predict(fit, new, interval = pick("confidence", "prediction"), se.fit = TRUE), seed)
    attempt(predict(fit, new, summary = FALSE), seed)
    attempt(predict(fit, new, "quantile"), seed)
    attempt(predict(fit, new, "survival", pick("none", "confidence"), times = c(-1, 0, 1e300)), seed)
    attempt(plot(fit, pick("density", "survival")), seed)
    attempt(log_predictive(fit, new), seed)
    attempt(simulate(fit, 2, newdata = new), seed)
    attempt(list(capture.output(fit, summary(fit)), residuals(fit), glance(fit)), seed)
    attempt(logLik(fit), seed)
    attempt(as_network(fit), seed)
    added <- function(table) table[!names(table) %in% names(new)]
    attempt(added(augment(fit, newdata = new)), seed)
    attempt(as_draws(fit), seed)
    attempt(relevance(fit), seed)
    attempt(evidence(fit), seed)
    attempt(vcov(fit), seed)
    attempt(compare_fits(fit, newdata = new), seed)
    attempt(continue_sampling(fit, 1), seed)
    attempt(prune_weights(fit, pick(0, 1, 5)), seed)
    attempt(retrain(fit, new, pick(NULL, 1), weights = rep(1, nrow(new))), seed)
    attempt(plot(fit, pick("fit", "effects", "relevance", "calibration", "trace", "cv", "spectrum", "network")), seed)
  }
})

test_that("every call gave results too", {
  successes <- vapply(as.list(outcomes), sum, 1)
  expect_gt(length(successes), 25)
  # A few cases may happen to have no fit of the method that a call needs.
  if (slow_tests()) expect_identical(names(which(successes < 3)), character()) else expect_gt(mean(successes > 0), 0.7)
})
