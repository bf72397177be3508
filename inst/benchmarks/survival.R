# Integrated Brier scores over five folds, beside a Cox model and a survival forest.
source("harness.R")
library(survival)

# The scale bends with two inputs. A third sets the Weibull shape, so that the groups' hazards cross.
crossing <- withr::with_seed(1, {
  x <- data.frame(a = runif(800, -2, 2), b = rnorm(800), c = rnorm(800), treated = rbinom(800, 1, 0.5))
  lived <- rweibull(800, ifelse(x$treated == 1, 3, 0.8), exp(1 + sin(2 * x$a) - 0.3 * x$b^2))
  followed <- runif(800, 0, 12)
  data.frame(x, time = pmin(lived, followed), status = as.numeric(lived < followed))
})
sets <- list(gbsg = transform(gbsg, time = rfstime, rfstime = NULL, pid = NULL), veteran = veteran, crossing = crossing)

# Each gives survival probabilities as rows x times.
models <- list(
  bayesmlp = function(train, test, times) {
    fit <- fit_noting_warnings(Surv(time, status) ~ ., train, seed = 1) # nolint: object_usage_linter.
    predict(fit, test, type = "survival", times = times)
  },
  coxph = function(train, test, times) {
    t(summary(survfit(coxph(Surv(time, status) ~ ., train, model = TRUE), test), times = times, extend = TRUE)$surv)
  },
  ranger = function(train, test, times) {
    curves <- predict(ranger::ranger(Surv(time, status) ~ ., train, seed = 1), test)
    cbind(1, curves$survival)[, 1 + findInterval(times, curves$unique.death.times)]
  }
)
if (!has_peer("ranger")) models$ranger <- NULL

record("survival", cases(data = names(sets)), function(data) {
  rows <- sets[[data]]
  folds <- withr::with_seed(1, sample(rep_len(1:5, nrow(rows))))
  times <- seq(0, quantile(rows$time, 0.9), length.out = 51)[-1]
  # Rows whose state is known are weighted by the inverse of their chance of that.
  censoring <- survfit(Surv(time, 1 - status) ~ 1, rows)
  followed <- function(at, ...) c(1, censoring$surv)[1 + findInterval(at, censoring$time, ...)]
  alive <- outer(rows$time, times, ">")
  weights <- ifelse(
    alive, rep(1 / followed(times), each = nrow(rows)), rows$status / followed(rows$time, left.open = TRUE)
  )
  scores <- sapply(models, function(model) {
    predicted <- array(NA, dim(alive))
    for (fold in 1:5) predicted[folds == fold, ] <- model(rows[folds != fold, ], rows[folds == fold, ], times)
    rowMeans(weights * (alive - predicted)^2)
  })
  errors <- function(values) apply(values, 2, sd) / sqrt(nrow(values))
  data.frame(
    model = names(models), brier = colMeans(scores), se = errors(scores),
    above_bayesmlp = colMeans(scores - scores[, 1]), paired_se = errors(scores - scores[, 1])
  )
})
