# contributions() and interactions() beside a known function's own, and their time beside the fit's.
source("harness.R")

first_parts <- list(
  friedman = function(a, b) 10 * sin(pi * a * b), additive = function(a, b) 5 * sin(pi * a) + 4 * b^2
)
other_parts <- function(x) cbind(20 * (x[, 3] - 0.5)^2, 10 * x[, 4], 5 * x[, 5], 0 * x[, 6:10])

# terms x rows. Each of two terms gets the mean of its gain from going first and from going second.
true_shares <- function(first, x, background) {
  pair <- apply(x, 1, function(row) {
    alone <- c(mean(first(row[1], background[, 2])), mean(first(background[, 1], row[2])))
    (alone - rev(alone) + first(row[1], row[2]) - mean(first(background[, 1], background[, 2]))) / 2
  })
  rbind(pair, t(other_parts(x)) - colMeans(other_parts(background)))
}

record("explanations", cases(seed = 1:10, truth = names(first_parts)), function(seed, truth) {
  set.seed(seed)
  x <- matrix(runif(11000), ncol = 10, dimnames = list(NULL, paste0("x", 1:10)))
  train <- x[1:1000, ]
  y <- rnorm(1000, first_parts[[truth]](train[, 1], train[, 2]) + rowSums(other_parts(train)))
  fit <- fit_noting_warnings(train, y, seed = seed)
  shares <- contributions(fit, x[-(1:1000), ])
  expected <- c(true_shares(first_parts[[truth]], x[-(1:1000), ], train))
  covered <- shares$lower <= expected & expected <= shares$upper
  pairs <- interactions(fit)
  real <- truth == "friedman" & pairs$term1 == "x1" & pairs$term2 == "x2"
  data.frame(
    correlation = cor(shares$estimate, expected), coverage = mean(covered[shares$term %in% paste0("x", 1:5)]),
    first_is_real = real[1], first_over_next = pairs$estimate[1] / pairs$estimate[2],
    first_over_least_effect = pairs$estimate[1] / relevance(fit)$estimate[5], false_pairs = sum(pairs$lower[!real] > 0)
  )
})

record("explanations-time", cases(seed = 1:5), function(seed) {
  rows <- uci_split("concrete", seed)
  fit <- timed(fit_noting_warnings(y ~ ., rows$train, seed = seed))
  shares <- timed(contributions(fit$value, rows$test[1:100, ]))
  pairs <- timed(interactions(fit$value))
  data.frame(fit = fit$elapsed, t(c(contributions = shares$elapsed, interactions = pairs$elapsed) / fit$elapsed))
})
