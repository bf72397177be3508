# What a factor of 200 levels adds to the CPU time of a fit to 2000 rows of 8 numeric inputs.
source("harness.R")

methods <- list(mcmc = method_mcmc(chains = 1, draws = 250), laplace = method_laplace(), map = method_map(decay = 1e-4))
models <- data.frame(method = c("mcmc", "laplace", "laplace", "map"), hidden = c(NA, NA, 20, NA))
record("factors", models, function(method, hidden) {
  set.seed(1)
  plain <- friedman(2000)
  level <- factor(sample(200, 2000, replace = TRUE))
  cpu <- vapply(list(plain, transform(plain, level = level, y = y + stats::rnorm(200)[level])), function(data) {
    units <- if (!is.na(hidden)) hidden
    timed(fit_noting_warnings(y ~ ., data, hidden = units, method = methods[[method]], seed = 1))$cpu
  }, 1)
  data.frame(without = cpu[1], with = cpu[2], ratio = cpu[2] / cpu[1])
})
