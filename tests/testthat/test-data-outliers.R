plans <- function(corporate = 8, rows = 200) {
  local_seed(1)
  data <- data.frame(plan = rep(c("basic", "corporate"), c(rows - corporate, corporate)), x = rnorm(rows))
  data$y <- ifelse(data$plan == "corporate", 1000, 50) + rnorm(rows, sd = 10)
  data
}

# The rows that the flexible family would censor.
censored_rows <- function(data, formula = y ~ ., ...) {
  fit <- suppressWarnings(
    quick_fit(formula, data, ..., hidden = 1, method = method_mcmc(1, 1, 1, 1), verbose = FALSE),
    classes = "bayesmlp_stray_response"
  )
  which(is_censored(fit$rows$observed))
}

test_that("a dear plan is predicted at its price, and a slip among either plan's rows does no harm", {
  data <- plans()
  both <- data.frame(plan = c("basic", "corporate"), x = 0)
  fit_to <- function(rows) quick_fit(y ~ ., rows, hidden = 10, method = method_mcmc(2, 150, 50))
  expect_prices <- function(fit) expect_lt(max(abs(predict(fit, both) / c(50, 1000) - 1)), 0.1)
  expect_prices(expect_silent(fit_to(data)))
  for (row in c(3, 200)) {
    expect_warning(fit <- fit_to(transform(data, y = replace(y, row, 9999))), paste0("1 row .", row, "."))
    expect_prices(fit)
  }
})

test_that("values that a level, a range, a group, a missing input or a trend explains are not outliers", {
  data <- plans()
  dear <- data$plan == "corporate"
  local_seed(2)
  explaining <- list(
    code = 1 + dear, threshold = runif(200) + dear, band = replace(c(runif(96), 2 + runif(104)), dear, 1 + runif(8)),
    absent = replace(rnorm(200), dear, NA), region = replace(sample(letters[1:9], 200, TRUE), dear, "a")
  )
  for (name in names(explaining)) {
    rows <- transform(data, plan = explaining[[name]])
    expect_length(censored_rows(rows), 0)
    # In a row whose value lies next to the dear rows', a code could be one of them.
    row <- order(rows$plan)[60]
    expect_identical(censored_rows(transform(rows, y = replace(y, row, -9999))), row, label = name)
  }
  expect_length(censored_rows(transform(data, g = replace(1:200 %/% 8, dear, 99)), y ~ x + (1 | g)), 0)
  for (count in c(1, 2, 30)) expect_length(censored_rows(plans(count)), 0)
  firms <- transform(data, x = c(exp(x[-1] / 3), 500))
  expect_length(censored_rows(transform(firms, y = 20 * x + rnorm(200)), y ~ x), 0)
  # A row of codes follows no trend.
  expect_identical(censored_rows(transform(firms, y = replace(5 + rnorm(200), 200, 500)), y ~ x), 200L)

  for (family in c("gaussian", "gamma")) expect_silent(quick_fit(abs(y) ~ ., data, family = family, method = "laplace"))
})

test_that("slips that fall on rows at random seldom pass for explained", {
  local_seed(1)
  model <- specification(quick_fit(
    y ~ ., data.frame(y = rnorm(200), matrix(rnorm(1000), 200), f = gl(4, 50), k = rpois(200, 3)), hidden = 0,
    method = "laplace"
  ))
  missed <- replicate(100, {
    slips <- sample(200, sample(5, 1))
    model$rows$observed$targets[slips] <- 9999
    !setequal(which(outlying_responses(model)), slips)
  })
  # At most 2% should, and more than 9 in 100 would then happen once in 30,000 runs.
  expect_lte(sum(missed), 9)
})

test_that("weights and copies of rows give the same outliers", {
  data <- transform(plans(), y = replace(y, 3, 9999), w = rep(c(1, 0, 3, 2), 50))
  copies <- rep(1:200, data$w)
  expect_identical(censored_rows(data, y ~ plan + x, weights = w), 3L)
  expect_identical(censored_rows(data[copies, ], y ~ plan + x), which(copies == 3))
})

test_that("a long tail is seldom taken for outliers, and codes and slips are", {
  local_seed(1)
  flags <- function(values, ...) is_outlier(values, rep(1, length(values)), ...)
  samples <- list(
    function() exp(2 * rnorm(100)), function() rt(500, 2), function() rnbinom(200, 0.3, mu = 5),
    function() rnbinom(2000, 0.2, mu = 1)
  )
  # The rule allows under 1%, and 16 in 500 would then happen once in 16,000 runs.
  for (sample in samples) expect_lt(sum(replicate(500, any(flags(sample())))), 16)
  expect_identical(which(flags(c(rep(1:5, 100), rep(-999, 20), 99))), 501:521)
  expect_identical(which(flags(c(48, 55, 41, 50, 62, 57, 44, 52, 9999))), 9L)
  expect_identical(which(flags(c(qnorm(ppoints(180)), rep(999, 20), 1e9), rare_share)), 201L)
})
