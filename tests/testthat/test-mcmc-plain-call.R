# Simulation-based calibration of the sampler that users run: the plain call's family, network, prior and stopping rule.
#
# That model takes its scales and knots from the data, and its prior is too wide to simulate from. So the truth is drawn
# from the posterior given half of the rows, and the other half's responses from that truth. If the sampler is right,
# the truth is then like any draw from the posterior given all rows (Sailynoja, Schmitt, Burkner and Vehtari 2025).

test_that("the plain call's draws are calibrated", {
  local_seed(1)
  data <- sine_data(24)
  data$y <- data$y + rnorm(24, sd = 0.4)
  plain <- suppressWarnings(bayesmlp(y ~ x + z, data, seed = shifted(1)), classes = "bayesmlp_warning")
  expect_identical(c(plain$family$name, plain$prior$name), c("flexible", "sparse"))

  later <- 13:24
  fit_with <- function(bounds, method, seed) {
    model <- replace(specification(plain), c("method", "seed"), list(method, seed))
    model$rows$observed$bounds[later, ] <- bounds
    suppressWarnings(fit_model(model, run_options(2, FALSE)), classes = "bayesmlp_warning")
  }
  replicates <- if (slow_tests()) 400 else 12
  # A row that is censored on both sides says nothing. So many steps make the draws independent.
  first <- fit_with(rep(c(-Inf, Inf), each = 12), method_mcmc(4, 100, replicates / 4, 2000), shifted(2))
  rows <- slice_rows(plain$rows, later)
  responses <- simulate_rows(first, rows, seq_len(replicates), 1L)
  means_of <- function(fit) predict_draws(fit, rows, list(type = "response", cores = 1L), NULL)
  truths <- means_of(first)

  # As normal scores, the truth's ranks by its distance from the draws' mean and by its log-likelihood. The last is the
  # first again, for draws that are a third as far apart as they should be.
  scores <- sapply(seq_len(replicates), function(r) {
    fit <- fit_with(responses[[r]], method_mcmc(), shifted(2 + r))
    means <- means_of(fit)
    distances <- function(values) colSums(((t(values) - colMeans(means)) / apply(means, 2, sd))^2)
    score <- function(truth, draws) qnorm((sum(draws < truth) + runif(1)) / (length(draws) + 1))
    truth <- distances(truths[r, , drop = FALSE])
    c(
      score(truth, distances(means)), score(log_likelihood(first, r, fit$rows), fit$chains$log_likelihood),
      score(truth, distances(means) / 9)
    )
  })
  # Each of these four is passed by chance once in 10,000 times.
  expect_lt(max(abs(rowSums(scores[1:2, ]))) / sqrt(replicates), qnorm(1 - 5e-5))
  expect_lt(max(rowSums(scores[1:2, ]^2)), qchisq(1 - 1e-4, replicates))
  expect_gt(sum(scores[3, ]) / sqrt(replicates), qnorm(1 - 5e-5))
})
