# The evidence from MCMC with 8 units and 200 rows: its standard error, and its CPU time over the fit's.
source("harness.R")

record("evidence", cases(seed = 1:3, family = c("gaussian", "binomial", "flexible")), function(seed, family) {
  set.seed(seed)
  data <- data.frame(x = stats::runif(200, -2, 2), z = stats::rnorm(200))
  link <- 1.5 * sin(2 * data$x) + data$z / 2
  data$y <- if (family == "binomial") stats::runif(200) < stats::plogis(2 * link) else stats::rnorm(200, link, 0.5)
  fit <- timed(fit_noting_warnings(y ~ x + z, data, hidden = 8, family = family, seed = seed))
  run <- timed(tryCatch(evidence(fit$value), bayesmlp_error = function(refusal) structure(NA_real_, se = NA_real_)))
  data.frame(evidence = c(run$value), se = attr(run$value, "se"), times_cpu = run$cpu / fit$cpu)
})
