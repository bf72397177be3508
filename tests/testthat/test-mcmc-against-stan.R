test_that("a small hierarchical posterior predicts as rstan's does", {
  skip_if_not(slow_tests(), "a slow test")
  skip_if_not_installed("rstan")
  data <- sine_data(25)
  grid <- c(-3, -1, 0, 1.5)
  code <- "
    data { vector[25] x; vector[25] y; vector[4] grid; }
    parameters {
      row_vector[3] bias; row_vector[3] first; vector[3] second; real intercept;
      real<lower = 0> output_precision; real<lower = 0> noise_precision;
    }
    model {
      bias ~ normal(0, 1); first ~ normal(0, 1); second ~ normal(0, 1); intercept ~ normal(0, 1);
      output_precision ~ gamma(0.5, 0.5 / 3);
      noise_precision ~ gamma(0.5, 0.002);
      y ~ normal(intercept + tanh(rep_matrix(bias, 25) + x * first) * second / sqrt(output_precision),
                 inv_sqrt(noise_precision));
    }
    generated quantities {
      vector[4] mu = intercept + tanh(rep_matrix(bias, 4) + grid * first) * second / sqrt(output_precision);
    }"
  # The network's symmetries give every weight a large R-hat, of which rstan warns.
  peer <- suppressWarnings(rstan::stan(
    model_code = code, data = list(x = data$x, y = data$y, grid = grid), iter = 11000, warmup = 1000,
    seed = 1, refresh = 0, control = list(adapt_delta = 0.99, max_treedepth = 12)
  ))
  theirs <- rstan::extract(peer, "mu", permuted = FALSE)
  fit <- bayesmlp(
    y ~ x, data, hidden = 3, prior = prior_normal(fixed = c("input", "hidden_bias", "output_bias")),
    method = method_mcmc(warmup = 500, draws = 10000, steps = 360), standardize = FALSE, seed = 1
  )
  ours <- array(predict(fit, data.frame(x = grid), summary = FALSE), dim(theirs))
  for (statistic in c("mean", "sd")) {
    error <- getExportedValue("posterior", paste0("mcse_", statistic))
    gaps <- apply(ours, 3, statistic) - apply(theirs, 3, statistic)
    expect_lt(max(abs(gaps) / sqrt(apply(ours, 3, error)^2 + apply(theirs, 3, error)^2)), 4)
  }
})
