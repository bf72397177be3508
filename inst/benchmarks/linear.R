# linear(): the coverage of a coefficient beside a curved confounder, and a forecast beside lm().
source("harness.R")

record("linear-coverage", cases(method = c("mcmc", "laplace")), function(method) {
  runs <- vapply(1:100, function(seed) {
    set.seed(seed)
    z <- stats::runif(200, -2, 2)
    x <- sin(2 * z) + stats::rnorm(200, sd = 0.7)
    data <- data.frame(x, z, y = x / 2 + 2 * sin(2 * z) + z^2 / 2 + stats::rnorm(200))
    fit <- fit_noting_warnings(y ~ linear(x) + z, data, method = method, seed = seed)
    ours <- fixef(fit, 0.9)
    covers <- function(ends) ends[[1]] < 0.5 && ends[[2]] > 0.5
    peer <- function(formula) covers(stats::confint(stats::lm(formula, data), "x", 0.9))
    c(
      coverage = covers(ours[3:4]), bias = ours$estimate - 0.5, warned = fit$warned, cpu = fit$time[["cpu"]],
      lm_coverage = peer(y ~ x + z), true_form_coverage = peer(y ~ x + sin(2 * z) + I(z^2))
    )
  }, numeric(6))
  data.frame(t(rowMeans(runs)))
})

air <- data.frame(y = log(c(AirPassengers)), time = c(time(AirPassengers)), month = factor(cycle(AirPassengers)))
record("linear-forecast", cases(method = c("mcmc", "laplace", "map")), function(method) {
  error <- function(fit) rmse(predict(fit, air[121:144, ]), air$y[121:144])
  ours <- function(formula) error(fit_noting_warnings(formula, air[1:120, ], method = method, seed = 1))
  data.frame(
    linear = ours(y ~ month + linear(time)), network = ours(y ~ month + time),
    lm = error(stats::lm(y ~ month + time, air[1:120, ]))
  )
})
