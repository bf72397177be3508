# The Laplace approximation at its defaults: on the suite, also with the flexible family, and beside MCMC on 15 rows.
source("harness.R")
source("suite-data.R")

runs <- rbind(
  cases(split = 1:2, data = suite$name, family = "default"),
  cases(split = 1:2, data = suite$name[suite$task == "regression"], family = "flexible")
)
record("laplace", runs, function(split, data, family) {
  rows <- suite_split(data, split)
  run <- timed(fit_noting_warnings(
    y ~ ., rows$train, family = if (family != "default") family, method = "laplace", seed = split, verbose = FALSE
  ))
  withr::local_options(warn = -1)
  data.frame(suite_scores(run$value, rows$test), warned = run$value$warned, cpu = run$cpu)
})

truths <- list(line = function(x) x[, 1] - x[, 2] / 2, curve = function(x) sin(2 * x[, 1]) + x[, 2] / 2)

methods <- list(mcmc = "mcmc", laplace = "laplace", textbook = method_laplace(textbook = TRUE))

record("laplace-few-rows", cases(truth = names(truths), method = names(methods)), function(truth, method) {
  coverage <- vapply(1:60, function(seed) {
    set.seed(seed)
    x <- matrix(stats::rnorm(3 * 215), ncol = 3)
    data <- data.frame(x, y = stats::rnorm(215, truths[[truth]](x), 0.3))
    fit <- fit_noting_warnings(y ~ ., data[1:15, ], method = methods[[method]], seed = seed)
    suppressWarnings(suite_scores(fit, data[-(1:15), ]))$coverage
  }, 1)
  data.frame(coverage = mean(coverage), se = stats::sd(coverage) / sqrt(length(coverage)))
})
