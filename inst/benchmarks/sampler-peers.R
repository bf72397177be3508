# Effective samples of held-out predictions per CPU second, warm-up included, on yacht with 50 units
# and fixed scales and noise. Stan's compilation is not counted.
source("harness.R")
use_one_core()

rows <- standardised(uci_split("yacht", 1))
x <- cbind(1, as.matrix(rows$train[1:6]))
sigma <- 0.02
scales <- c(rep(c(1, rep(1 / sqrt(6), 6)), 50), 1, rep(1 / sqrt(50), 50))
peer_draws <- 100

# Each gives its CPU seconds and its weights, as draws x weights, chain after chain.
samplers <- list(
  bayesmlp = function() {
    fit <- fit_noting_warnings(
      y ~ ., rows$train, hidden = 50, prior = prior_normal(fixed = TRUE), family = family_gaussian(sigma),
      standardize = FALSE, seed = 1
    )
    list(cpu = fit$time[["cpu"]], weights = t(sapply(1:1000, function(draw) coef(fit, which = draw))))
  },
  NumPyro = function() {
    folder <- tempfile()
    dir.create(folder)
    inputs <- list(x = x, y = rows$train$y, scales = scales)
    for (name in names(inputs)) {
      utils::write.table(inputs[[name]], file.path(folder, paste0(name, ".txt")), row.names = FALSE, col.names = FALSE)
    }
    cpu <- run_python("numpyro", "sampler.py", folder, sigma, 4 * peer_draws)
    if (!is.null(cpu)) list(cpu = cpu, weights = as.matrix(utils::read.table(file.path(folder, "weights.txt"))))
  },
  rstan = function() {
    if (!has_peer("rstan")) {
      return(NULL)
    }
    model <- rstan::stan_model("network.stan")
    data <- list(cases = nrow(x), inputs = 6, units = 50, x = x, y = rows$train$y, scales = scales, sigma = sigma)
    run <- timed(rstan::sampling(model, data, iter = 2 * peer_draws, seed = 1, refresh = 0))
    list(cpu = run$cpu, weights = as.matrix(run$value)[, seq_along(scales)])
  }
)

record("sampler-peers", cases(sampler = names(samplers)), function(sampler) {
  run <- samplers[[sampler]]()
  if (is.null(run)) {
    return(NULL)
  }
  predictions <- apply(run$weights, 1, function(w) mlp_forward(mlp_network(6, 50, parameters = w), rows$test[1:6]))
  across_rows <- function(diagnostic) median(apply(predictions, 1, function(draws) diagnostic(matrix(draws, ncol = 4))))
  ess <- across_rows(posterior::ess_bulk)
  data.frame(
    draws = nrow(run$weights), cpu = run$cpu, rhat = across_rows(posterior::rhat), ess = ess,
    ess_per_second = ess / run$cpu
  )
})
