skip_if_not(slow_tests(), "a slow test")
skip_if_not_installed("rstan")

data <- sine_data(25)
grid <- c(-3, -1, 0, 1.5)

expect_like_stan <- function(code, ...) {
  # The network's symmetries give every weight a large R-hat, of which rstan warns.
  peer <- suppressWarnings(rstan::stan(
    model_code = code, data = list(x = data$x, y = data$y, grid = grid), iter = 3000, warmup = 500,
    seed = shifted(1), refresh = 0, control = list(adapt_delta = 0.99, max_treedepth = 10)
  ))
  theirs <- rstan::extract(peer, "mu", permuted = FALSE)
  method <- method_mcmc(warmup = 500, draws = 5000, steps = 360)
  fit <- bayesmlp(y ~ x, data, family = "gaussian", method = method, standardize = FALSE, seed = shifted(1), ...)
  ours <- array(predict(fit, data.frame(x = grid), summary = FALSE), c(5000, 4, length(grid)))
  for (statistic in c("mean", "sd")) {
    error <- getExportedValue("posterior", paste0("mcse_", statistic))
    differences <- apply(ours, 3, statistic) - apply(theirs, 3, statistic)
    testthat::expect_lt(max(abs(differences) / sqrt(apply(ours, 3, error)^2 + apply(theirs, 3, error)^2)), 4)
  }
  invisible(fit)
}

test_that("a small hierarchical posterior predicts as rstan's does", {
  code <- "
    data { vector[25] x; vector[25] y; vector[4] grid; }
    parameters {
      row_vector[3] bias; row_vector[3] first; vector[3] second; real intercept;
      real<lower = 0> output_precision; real<lower = 0> noise_precision;
    }
    model {
      bias ~ normal(0, 1); first ~ normal(0, 1); second ~ normal(0, 1); intercept ~ normal(0, 1);
      output_precision ~ gamma(0.5, 0.5 / 3);
      noise_precision ~ gamma(25.0 / 100, 0.002);
      y ~ normal(intercept + tanh(rep_matrix(bias, 25) + x * first) * second / sqrt(output_precision),
                 inv_sqrt(noise_precision));
    }
    generated quantities {
      vector[4] mu = intercept + tanh(rep_matrix(bias, 4) + grid * first) * second / sqrt(output_precision);
    }"
  expect_like_stan(code, hidden = 3, prior = prior_normal(fixed = c("input", "hidden_bias", "output_bias")))
})

test_that("so does the default prior's", {
  code <- "
    data { vector[25] x; vector[25] y; vector[4] grid; }
    parameters {
      row_vector[16] bias; row_vector[16] first; vector[16] second; real intercept;
      row_vector<lower = 0>[16] bias_local; row_vector<lower = 0>[16] first_local;
      real<lower = 0> input_rate; real<lower = 0> input_precision; real<lower = 0> bias_precision;
      real<lower = 0> output_precision; real<lower = 0> intercept_precision; real<lower = 0> noise_precision;
    }
    transformed parameters {
      row_vector[16] b = bias ./ sqrt(bias_local * bias_precision);
      row_vector[16] w = first ./ sqrt(first_local * input_precision);
      vector[16] v = second / sqrt(output_precision);
      real a = intercept / sqrt(intercept_precision);
    }
    model {
      bias ~ normal(0, 1); first ~ normal(0, 1); second ~ normal(0, 1); intercept ~ normal(0, 1);
      bias_local ~ gamma(1, 1); first_local ~ gamma(1, 1);
      input_rate ~ gamma(0.5, 1); input_precision ~ gamma(0.5, input_rate);
      target += -square(1 / square(1.5) / input_precision);
      bias_precision ~ gamma(0.5, 0.5); intercept_precision ~ gamma(0.5, 0.5); output_precision ~ gamma(0.5, 0.5 / 16);
      noise_precision ~ gamma(25.0 / 100, 0.002);
      y ~ normal(a + tanh(rep_matrix(b, 25) + x * w) * v, inv_sqrt(noise_precision));
    }
    generated quantities { vector[4] mu = a + tanh(rep_matrix(b, 4) + grid * w) * v; }"
  expect_like_stan(code, hidden = 16)
})
