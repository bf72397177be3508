data <- sine_data()

test_that("with no hidden layer it is ridge regression", {
  expected <- ridge(scale(cars_x), scale(mtcars$mpg), 0.05)
  for (optimizer in c("lbfgs", "cg")) {
    fit <- bayesmlp(cars_x, mtcars$mpg, hidden = 0, method = method_map(0.05, optimizer = optimizer))
    expect_equal(unname(coef(as_network(fit))), expected, tolerance = 1e-6)
    expect_equal(fit$starts$energy, rep(mean(residuals(fit)^2) / var(mtcars$mpg) + 0.05 * sum(expected^2), 4))
  }
})

test_that("with no decay either, it is glm()", {
  fit <- bayesmlp(am ~ wt, mtcars, hidden = 0, method = method_map(0), standardize = FALSE)
  peer <- glm(am ~ wt, binomial, mtcars)
  expect_equal(unname(coef(fit)), unname(coef(peer)), tolerance = 1e-5)
  expect_equal(AIC(fit), AIC(peer))
})

test_that("the cross-validation curve is ridge regression's, scaled within each fold", {
  decays <- 10^(0:-3)
  folds <- rep(1:4, c(5, 8, 9, 10))
  errors <- sapply(decays, function(decay) {
    sapply(1:4, function(k) {
      x <- scale(cars_x[folds != k, ])
      y <- mtcars$mpg[folds != k]
      new <- scale(cars_x[folds == k, ], attr(x, "scaled:center"), attr(x, "scaled:scale"))
      predicted <- mean(y) + sd(y) * cbind(1, new) %*% ridge(x, scale(y), decay)
      mean((predicted - mtcars$mpg[folds == k])^2)
    })
  })
  loss <- colSums(errors * tabulate(folds)) / 32
  se <- sqrt(colSums(sweep(errors, 2, loss)^2 * tabulate(folds)) / 32 / 3)
  fit_by <- function(rule) quick_fit(cars_x, mtcars$mpg, hidden = 0, method = method_map(decays, folds, rule = rule))
  fit <- fit_by("min")
  expect_equal(fit$cv, data.frame(decay = decays, loss = loss, se = se), tolerance = 1e-6)
  expect_equal(c(fit$parameters), ridge(scale(cars_x), scale(mtcars$mpg), decays[which.min(loss)]), tolerance = 1e-6)
  expect_identical(fit_by("1se")$decay, max(decays[loss <= min(loss) + se[which.min(loss)]]))
  expect_equal(ggplot2::layer_data(plot(fit, type = "cv"), 2)$ymax, loss + se, tolerance = 1e-6)
})

test_that("the curve does not flatter a decay that is too weak", {
  skip_if_not(slow_tests(), "a slow test")
  folds <- rep(1:4, 50)
  decays <- 10^(0:-5) / 200
  fit_to <- function(rows, ...) quick_fit(y ~ x, rows, hidden = 20, method = method_map(..., starts = 1))
  ratios <- sapply(1:15, function(seed) {
    rows <- sine_data(200, seed)
    errors <- sapply(1:4, function(k) {
      predict_far(fit_to(rows[folds != k, ], min(decays)), rows[folds == k, ]) - rows$y[folds == k]
    })
    fit_to(rows, decays, folds)$cv$loss[6] / mean(errors^2)
  })
  # It is about 1.1. Folds that stop early overfit less than fresh fits do, and give about 0.65.
  expect_gt(median(ratios), 0.85)
})

test_that("folds are stratified, and ids follow their rows past missing values", {
  fit <- quick_fit(Species ~ ., iris, hidden = 0, method = method_map(c(0.1, 0.01), folds = 5))
  expect_true(all(table(fit$folds, iris$Species) == 10))
  holed <- replace(data, cbind(2, 1), NA)
  fit <- quick_fit(y ~ x, holed, method = method_map(c(0.1, 0.01), folds = rep(1:4, 20)), na.action = na.omit)
  expect_identical(fit$folds, rep(1:4, 20)[-2])
})

test_that("the defaults fit an easy problem well, and in silence", {
  rows <- sine_data(200)
  expect_silent(fit <- bayesmlp(y ~ x, rows, method = "map", seed = shifted(1)))
  expect_lt(sqrt(mean((predict(fit) - sin(2 * rows$x))^2)), 0.1)
})

test_that("annealing never ends above the minimum that its start leads to, and often far below", {
  x <- seq(-1, 1, length.out = 100)
  energies <- sapply(c(FALSE, TRUE), function(anneal) {
    quick_fit(x, sin(9 * x), hidden = 5, method = method_map(1e-7, anneal = anneal, starts = 40))$starts$energy
  })
  ratios <- energies[, 2] / energies[, 1]
  expect_lte(max(ratios), 1 + 1e-9)
  # About a third of the starts are halved.
  expect_gte(sum(ratios < 0.5), 2)
})

test_that("flipping and reordering units changes nothing", {
  local_seed(1)
  net <- mlp_network(3, 4)
  first <- matrix(coef(net)[1:16], 4)
  order <- c(3, 1, 4, 2)
  signs <- c(-1, 1, -1, -1)
  twin <- mlp_network(3, 4, parameters = c(
    sweep(first, 2, signs, "*")[, order], coef(net)[17], (coef(net)[18:21] * signs)[order]
  ))
  x <- matrix(rnorm(30), 10)
  expect_equal(mlp_forward(twin, x), mlp_forward(net, x))
})

test_that("identity activations give the linear model", {
  fit <- bayesmlp(cars_x, mtcars$mpg, hidden = c(3, 2), activation = "identity", method = method_map(0),
                  seed = shifted(1))
  expect_equal(unname(predict(fit)), unname(fitted(lm(mtcars$mpg ~ cars_x))), tolerance = 1e-5)
})

test_that("robust losses resist outliers, and have no density", {
  spoilt <- transform(data, y = y + 8 * (1:80 %% 10 == 0))
  error <- function(fit) sqrt(mean((predict(fit) - sin(2 * data$x))^2))
  expect_gt(error(quick_fit(y ~ x, spoilt, method = method_map(1e-4))), 0.7)
  for (loss in list("absolute", "huber", function(r) log1p((r / 0.3)^2))) {
    fit <- quick_fit(y ~ x, spoilt, method = method_map(c(1e-3, 1e-4), folds = 3, loss = loss))
    # Least squares is off by 0.8.
    expect_lt(error(fit), 0.35)
    expect_error(log_predictive(fit), "no predictive density")
    expect_error(simulate(fit), "no predictive density")
  }
  # The loss is rounded at its corner, so the result may lie anywhere near the middle value. The mean is 0.8 away.
  centre <- predict(quick_fit(y ~ 1, spoilt[-1, ], hidden = 0, method = method_map(0, loss = "absolute")))[[1]]
  expect_lt(abs(centre - median(spoilt$y[-1])), 0.01)
})

test_that("a tabulated loss follows the user's function in any norm, and so does its gradient", {
  loss <- function(r) r^2 / (1 + r)
  for (norm in c(1, 2, 3.5, Inf)) {
    case <- Find(function(case) case$net$outputs > 1, lapply(3:12, random_case, "gaussian", rows = 17))
    problem <- c(do.call(network_problem, case), list(loss = loss_table(loss, norm)))
    expected <- function(w) {
      residuals <- abs(plain_link(case$net, case$x, w) + (case$offset %||% 0) - case$y)
      sizes <- if (norm == Inf) apply(residuals, 1, max) else rowSums(residuals^norm)^(1 / norm)
      sum((case$weights %||% 1) * loss(sizes))
    }
    result <- core_gradient(problem, coef(case$net), FALSE)
    expect_gt(case$net$outputs, 1)
    expect_equal(result$error, expected(coef(case$net)), tolerance = 1e-7)
    expect_equal(result$gradient, numerical_derivative(expected, coef(case$net)), tolerance = 1e-5)
  }
  expect_error(method_map(loss = sin), "non-decreasing")
  expect_error(method_map(loss = log), "finite")
})

test_that("trouble is kept in the fit, and brings one warning", {
  method <- method_map(c(10, 1), folds = 3, iterations = 1)
  # So poor a fit may also fail the check of its residuals.
  local_binding("misfit_sentences", function(fit) NULL)
  warnings <- capture_warnings(fit <- bayesmlp(y ~ x, data, method = method, seed = shifted(1)))
  expect_length(warnings, 1)
  expect_match(gsub("\\s+", " ", warnings), "iteration limit.*on the grid")
  expect_identical(fit$starts$status, rep("iteration limit", 4))
  expect_error(
    suppressWarnings(bayesmlp(y ~ x, transform(data, y = 1e200 * y), method = method_map(1), standardize = FALSE)),
    "overflowed"
  )
})

test_that("what it cannot give names a method that can", {
  fit <- quick_fit(y ~ x, data, method = "map")
  expect_error(predict(fit, interval = "confidence"), "laplace")
  expect_error(predict(fit, summary = FALSE), "laplace")
  expect_error(bayesmlp(y ~ x, data, prior = prior_normal(), method = "map"), "decay")
  expect_error(bayesmlp(y > 0 ~ x, data, method = method_map(loss = "huber")), "gaussian")
})
