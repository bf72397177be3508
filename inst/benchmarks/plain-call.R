# bayesmlp(y ~ ., data) on the suite's tables as they are. The first split has a second seed, to show how far the
# predictions depend on it.
source("harness.R")
source("suite-data.R")

# The posterior means and variances at some test rows.
moments_of <- function(fit, test) {
  draws <- predict(fit, utils::head(test, 300), summary = FALSE)
  draws <- matrix(draws, nrow(draws))
  list(mean = colMeans(draws), variance = apply(draws, 2, stats::var))
}

seed_gap <- function(a, b) {
  sqrt(mean((a$mean - b$mean)^2 / (a$variance + b$variance), na.rm = TRUE))
}

# The median over the first rows.
held_out_rhat <- function(fit, test) {
  draws <- predict(fit, utils::head(test, 200), summary = FALSE)
  by_chain <- function(values) posterior::rhat(matrix(values, ncol = fit$method$chains))
  stats::median(apply(matrix(draws, nrow(draws)), 2, by_chain), na.rm = TRUE)
}

first_seed <- new.env()

runs <- rbind(cases(seed = 1:2, data = suite$name, split = 1), cases(seed = 2, data = suite$name, split = 2))
record("plain-call", runs[3:1], function(split, data, seed) {
  rows <- suite_split(data, split)
  run <- timed(fit_noting_warnings(y ~ ., rows$train, seed = seed, verbose = FALSE))
  fit <- run$value
  withr::local_options(warn = -1)
  if (seed == 1) first_seed[[data]] <- moments_of(fit, rows$test)
  second <- seed != split
  if (second) saveRDS(fit, kept_fit_path(data))
  data.frame(
    if (second) no_scores else suite_scores(fit, rows$test),
    gap = if (second) seed_gap(moments_of(fit, rows$test), first_seed[[data]]) else NA,
    own_gap = fit$chains$diagnostics$error, rhat = held_out_rhat(fit, rows$test), warned = fit$warned, cpu = run$cpu,
    hidden = paste(fit$network$hidden, collapse = " "), chains = fit$method$chains,
    advised = identical(fit$design$shared_errors$term, "gp(.)"),
    effort = with(fit$chains$stretches, max(spent) / spent[1])
  )
})
