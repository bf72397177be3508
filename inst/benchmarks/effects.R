# How often the 95% intervals of summary()'s table cover the true average effects, by the plain call on 400 rows and
# on 20,000.
source("harness.R")

# Each has two inputs that may correlate, a yes or no, a skewed amount, and an input with no effect.
links <- list(
  linear = function(rows) with(rows, 0.6 * a - 0.3 * b + 0.5 * flag + 0.2 * amount),
  curved = function(rows) with(rows, sin(1.5 * a) + 0.3 * b^2 - 0.3 * b + flag * (0.5 + 0.4 * a) + 0.4 * log(amount))
)

# For each, how to draw the response, and its true mean. Times are Weibull, and two in five are censored.
weibull_survival <- function(time, link) exp(-outer(exp(link), time^1.5))
responses <- list(
  number = list(draw = function(link) stats::rnorm(length(link), link), mean = function(link, horizon) link),
  binary = list(
    draw = function(link) stats::runif(length(link)) < stats::plogis(1.5 * link - 1),
    mean = function(link, horizon) stats::plogis(1.5 * link - 1)
  ),
  censored = list(
    draw = function(link) {
      times <- (stats::rexp(length(link)) / exp(link))^(1 / 1.5)
      ends <- stats::runif(length(link), 0, 1.8)
      survival::Surv(pmin(times, ends), times <= ends)
    },
    mean = function(link, horizon) horizon * rowMeans(weibull_survival(horizon * (1:400 - 0.5) / 400, link))
  )
)

simulated <- function(shape, response, correlation, seed, size) {
  set.seed(seed)
  rows <- data.frame(a = stats::rnorm(size), flag = stats::rbinom(size, 1, 0.4), amount = stats::rlnorm(size, 0, 0.8))
  rows$b <- correlation * rows$a + round(sqrt(1 - correlation^2), 2) * stats::rnorm(size)
  rows$useless <- stats::rnorm(size)
  rows$y <- responses[[response]]$draw(links[[shape]](rows))
  rows
}

# nolint start: object_usage_linter.
measure <- function(shape, response, correlation, seed, size = 400) {
  rows <- simulated(shape, response, correlation, seed, size)
  fit <- fit_noting_warnings(y ~ ., rows, seed = seed)
  result <- summary(fit)
  effects <- result$effects
  average <- function(term, value) {
    mean(responses[[response]]$mean(links[[shape]](replace(rows, term, value)), result$horizon))
  }
  truth <- with(effects, (mapply(average, term, to) - mapply(average, term, from)) / (to - from))
  with(effects, data.frame(
    term, covers = lower < truth & truth < upper, error = 3.92 * (estimate - truth) / (upper - lower),
    warned = fit$warned
  ))
}
# nolint end

small <- cases(shape = names(links), response = names(responses), correlation = c(0, 0.5), seed = 1:40)
record("effects", small, measure)
large <- cases(shape = names(links), response = c("number", "binary"), correlation = 0.5, seed = 1:20, size = 20000)
record("effects-many-rows", large, measure)
