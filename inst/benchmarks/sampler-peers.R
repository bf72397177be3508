# Effective samples of held-out predictions per CPU second, warm-up included, under prior_normal()
# with its learned scales and noise. Each sampler runs four chains of 1000 draws after its usual warm-up.
# Stan's compilation is not counted. The problem is small, since NUTS would take hours on a larger one.
source("harness.R")
use_one_core()

units <- 10
motorcycle <- data.frame(times = MASS::mcycle$times, y = MASS::mcycle$accel)
problems <- list(
  mcycle = standardised(split(motorcycle, ifelse(seq_len(nrow(motorcycle)) %% 5 == 0, "test", "train")))
)
inputs_of <- function(rows) cbind(1, as.matrix(rows[names(rows) != "y"]))
stan_model <- if (has_peer("rstan")) compile_stan("learned-scales.stan")

# Each gives its CPU seconds and its predictions, as draws x rows, chain after chain.
samplers <- list(
  bayesmlp = function(rows, seed) {
    fit <- fit_noting_warnings( # nolint: object_usage_linter.
      y ~ ., rows$train, hidden = units, family = "gaussian", prior = prior_normal(),
      method = method_mcmc(warmup = 80, draws = 1000), standardize = FALSE, seed = seed, cores = 1
    )
    list(cpu = fit$time[["cpu"]], predictions = predict(fit, rows$test, summary = FALSE))
  },
  rstan = function(rows, seed) {
    if (is.null(stan_model)) {
      return(NULL)
    }
    data <- list(
      cases = nrow(rows$train), inputs = ncol(rows$train) - 1, units = units, x = inputs_of(rows$train),
      y = rows$train$y, held_out = nrow(rows$test), new_x = inputs_of(rows$test)
    )
    run <- timed(rstan::sampling(stan_model, data, seed = seed, refresh = 0, cores = 1)) # nolint: object_usage_linter.
    list(cpu = run$cpu, predictions = as.matrix(run$value, "prediction"))
  }
)

runs <- cases(sampler = names(samplers), data = names(problems), seed = 1)
record("sampler-peers", runs, function(sampler, data, seed) {
  run <- samplers[[sampler]](problems[[data]], seed)
  if (is.null(run)) {
    return(NULL)
  }
  across_rows <- function(diagnostic) median(apply(run$predictions, 2, function(x) diagnostic(matrix(x, ncol = 4))))
  ess <- across_rows(posterior::ess_bulk)
  data.frame(
    rmse = problems[[data]]$scale * rmse(colMeans(run$predictions), problems[[data]]$test$y), cpu = run$cpu,
    rhat = across_rows(posterior::rhat), ess = ess, ess_per_second = ess / run$cpu
  )
})
