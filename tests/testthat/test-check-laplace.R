# The Laplace approximation where the data are few, or the link is curved.

laplace <- function(...) bayesmlp(..., method = "laplace", seed = shifted(1))
textbook <- function(...) bayesmlp(..., method = method_laplace(textbook = TRUE), seed = shifted(1))

test_that("too few rows for the parameters bring a warning that names MCMC, which the summary repeats", {
  local_seed(1)
  for (rows in c(3, 5)) {
    for (family in c("gaussian", "student", "heteroscedastic")) {
      expect_warning(fit <- laplace(y ~ x, sine_data(rows), family = family), "too few.*mcmc")
    }
    expect_warning(laplace(y ~ x, sine_data(rows), hidden = 0), "too few.*mcmc")
  }
  expect_match(summary(fit)$verdict, "too few")
  # The noise is so small that a network needs a parameter for each input.
  x <- matrix(rnorm(24 * 12), 24)
  expect_warning(textbook(x, rowSums(x) + rnorm(24, 0, 0.1), hidden = 2), "too few.*mcmc")
  # A line leaves 12 of these rows over, which is too few only if the noise is taken as known.
  line <- data.frame(x = 1:14, y = 1:14 + rnorm(14))
  expect_warning(textbook(y ~ x, line, hidden = 0), "too few.*mcmc")
  expect_null(too_few_rows(quick_fit(y ~ x, line, hidden = 0, method = "laplace")))
  # Five residuals, each nine times over, may well look skewed.
  expect_null(too_few_rows(quick_fit(y ~ x, sine_data(5), weights = rep(9, 5), hidden = 0, method = "laplace")))
  expect_silent(laplace(y ~ x, sine_data(5), family = family_gaussian(0.2), hidden = 0))
  expect_silent(laplace(y ~ x, sine_data(40)))
})

test_that("rare events are expected as often as they happen, and the textbook method warns that they are not", {
  local_seed(1)
  x <- matrix(rnorm(6000), 3000)
  rare <- rank(x[, 1]) %in% c(2700, 2950, 2995)
  classes <- ifelse(rare, "c", c("a", "b")[1 + (x[, 1] + rnorm(3000) > 0)])
  totals <- expect_silent(c(
    sum(fitted(laplace(x, rare))), sum(1 - fitted(laplace(x, !rare))), sum(fitted(laplace(x, classes))[, "c"])
  ))
  # The total's posterior SD is about the root of the count, and a vague prior adds half an event.
  expect_lt(max(abs(totals - 3.5)), sqrt(3) / 2)
  # Events that are nearly separable leave the posterior furthest from a Gaussian.
  expect_warning(fit <- textbook(x, rank(x[, 1]) %in% c(2997, 2999, 3000)), "underconfident.*defaults")
  expect_gt(sum(fitted(fit)), 3 + 2 * sqrt(3))
})

test_that("the means of counts stay on the data's scale, or are held there with a warning", {
  ozone <- na.omit(airquality[1:4])
  held_out <- seq_len(nrow(ozone)) %% 4 == 0
  local_seed(1)
  spread <- transform(sine_data(110), Ozone = rnbinom(110, 0.3, mu = exp(3 + x)), y = NULL)
  for (data in list(ozone, spread)) {
    for (method in some_of(c("laplace", "mcmc"), 2, ncol(data))) {
      for (family in c("poisson", "negative_binomial")) {
        fit <- quick_fit(Ozone ~ ., data[!held_out, ], family = family, method = method, hidden = 20)
        warnings <- capture_warnings(means <- predict(fit, data[held_out, ]))
        # Poisson's family, on counts that vary more, can be sure of a mean far beyond the data.
        sure <- predict_far(fit, data[held_out, ], type = "link", interval = "confidence", level = 0.9)[, "lwr"]
        expect_lt(max(means / pmax(max(data$Ozone), exp(sure))), 4)
        link <- predict(fit, data[held_out, ], type = "link", se.fit = TRUE)
        if (max(link$fit + link$se.fit^2 / 2) > log(10 * max(data$Ozone))) {
          expect_match(warnings, "too wide to give a mean")
        }
      }
    }
  }
})

test_that("a count that is sure to lie beyond the data is not held back", {
  growth <- data.frame(x = 1:20, y = round(exp(1 + 1:20 / 4)))
  expected <- predict(glm(y ~ x, poisson, growth), data.frame(x = 40), type = "response")
  for (method in c("laplace", "mcmc")) {
    fit <- quick_fit(y ~ linear(x), growth, family = "poisson", hidden = 0, method = method)
    expect_equal(expect_silent(predict(fit, data.frame(x = 40))), expected, tolerance = 0.1)
  }
})

test_that("a likelihood that is much narrower than the posterior is integrated exactly", {
  local_seed(1)
  data <- transform(sine_data(30), k = rbinom(30, 2000, plogis(sin(2 * x))), count = rpois(30, 1e4 * exp(sin(2 * x))))
  new <- data.frame(x = c(0, 2.5, 3), k = c(1000, 500, 700), count = c(1e4, 4000, 7000))
  cases <- list(
    list(cbind(k, 2000 - k) ~ x, "binomial", function(link, i) dbinom(new$k[i], 2000, plogis(link))),
    list(count ~ x, "poisson", function(link, i) dpois(new$count[i], exp(link)))
  )
  for (case in cases) {
    fit <- quick_fit(case[[1]], data, family = case[[2]], method = method_laplace(modes = 1))
    link <- predict(fit, new, type = "link", se.fit = TRUE)
    grid <- seq(-15, 15, by = 1e-4)
    expected <- sapply(1:3, function(i) log(1e-4 * sum(case[[3]](grid, i) * dnorm(grid, link$fit[i], link$se.fit[i]))))
    expect_equal(unname(log_predictive(fit, new)), expected, tolerance = 1e-3)
  }
})

test_that("classes that separate well bring a warning from the textbook method alone", {
  expect_warning(textbook(Species ~ ., iris), "underconfident.*mcmc")
  expect_silent(laplace(Species ~ ., iris))
  expect_silent(textbook(type ~ ., MASS::Pima.tr))
})

test_that("a mode that has missed the signal is left out", {
  found <- run_laplace
  local_binding("run_laplace", function(...) {
    results <- found(...)
    results[[2]]$weights[] <- 0
    results
  })
  rows <- sine_data(200)
  fit <- laplace(y ~ x + z, rows)
  expect_identical(nrow(fit$modes), 3L)
  expect_identical(nrow(predict(fit, summary = FALSE)), 1002L)
  expect_lt(sd(predict(fit) - sin(2 * rows$x)), 0.1)
})

test_that("noise that may vary does not take over a signal that the Gaussian family finds", {
  local_seed(1)
  rows <- data.frame(matrix(runif(1200 * 16, -1, 1), 1200))
  truth <- rows$X1 * cos(2.4 * rows$X2)
  rows$y <- truth + rnorm(1200, sd = 0.1)
  fit <- laplace(y ~ ., rows[1:800, ], family = "flexible", hidden = 10)
  # A mode that has missed it has an error of 0.35.
  expect_lt(sd(predict(fit, rows[-(1:800), ]) - truth[-(1:800)]), 0.1)
})

test_that("a flexible fit's transformation is unsure by as much as MCMC finds", {
  local_seed(1)
  rows <- transform(sine_data(300), y = exp(x / 2 + rnorm(300, sd = 0.3)))
  widths <- vapply(list("laplace", method_mcmc(draws = 500)), function(method) {
    fit <- quick_fit(y ~ x, rows, hidden = 0, family = "flexible", method = method)
    sd(predict(fit, data.frame(x = 0), summary = FALSE))
  }, 1)
  # The ratio is 0.96 with an SD of 0.04, and with the transformation held fixed it is 0.77.
  expect_gt(widths[1] / widths[2], 0.82)
  expect_lt(widths[1] / widths[2], 1.2)
})

test_that("a skewed response that no input explains is predicted about as well as by its mean, or with a warning", {
  for (seed in 1:4) {
    local_seed(seed)
    data <- data.frame(matrix(rnorm(6000), 1000), y = exp(rnorm(1000, sd = 2)))
    train <- 1:200
    warnings <- capture_warnings(fit <- laplace(y ~ ., data[train, ]))
    ratio <- mean((predict(fit, data[-train, ]) - data$y[-train])^2) / mean((mean(data$y[train]) - data$y[-train])^2)
    expect_true(ratio < 1.05 || length(warnings) > 0)
  }
})

test_that("a network whose mean is less sure between the rows than the response is brings a warning", {
  local_seed(1)
  data <- data.frame(matrix(rnorm(180), 60))
  data$y <- sin(2 * data$X1) + data$X2 * data$X3 + rnorm(60, sd = 0.1)
  fit <- quick_fit(y ~ ., data, method = "laplace", hidden = 8)
  expect_null(follows_noise(fit))
  rows <- probe_rows(fit, 100)$frame
  variance <- mean(predict_far(fit, rows, se.fit = TRUE)$se.fit^2)
  verdict <- function(ratio) {
    local_binding("summarise_rows", function(...) sqrt(ratio * var(data$y) / variance) * summarise(...))
    laplace_problems(fit)
  }
  summarise <- summarise_rows
  expect_match(verdict(1.1), "follows single rows", all = FALSE)
  expect_false(any(grepl("follows single rows", verdict(0.9))))
})
