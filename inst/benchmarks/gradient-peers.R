# One double-precision error and gradient at 927 x 8 x 50, each called from R.
source("harness.R")

rows <- standardised(uci_split("concrete", 1))$train
x <- as.matrix(rows[1:8])
set.seed(1)
net <- mlp_network(8, 50)
w <- unname(coef(net))
calls <- list(bayesmlp = function() mlp_gradient(net, x, rows$y))

if (has_peer("rstan")) {
  model <- rstan::sampling(compile_stan("network.stan"), chains = 0, data = list(
    cases = nrow(x), inputs = 8, units = 50, x = cbind(1, x), y = rows$y, scales = rep(1, 501),
    sigma = 1
  ))
  calls$rstan <- function() rstan::grad_log_prob(model, w)
  stopifnot(all.equal(-c(calls$rstan()) - w, unname(calls$bayesmlp())))
}

record("gradient-peers", cases(instructions = bayesmlp:::core_instruction_sets()), function(instructions) {
  bayesmlp:::core_use_instruction_set(instructions)
  problem <- bayesmlp:::network_problem(net, x, rows$y)
  calls$kernel <- function() bayesmlp:::core_gradient(problem, w, FALSE, 100)
  microseconds <- 1e6 * seconds_each(calls)
  data.frame(
    rstan = microseconds["rstan"], from_r = microseconds["bayesmlp"],
    kernel = microseconds["kernel"] / 100,
    times_rstan_from_r = microseconds["rstan"] / microseconds["bayesmlp"],
    times_rstan_kernel = 100 * microseconds["rstan"] / microseconds["kernel"]
  )
})
