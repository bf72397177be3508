# For the default shapes: one error and gradient beside JAX,
# and a whole leapfrog step beside JAX's single-precision gradient.
source("harness.R")
use_one_core()
native <- c(CXXFLAGS = "-march=native", CXX14FLAGS = "-march=native", CXX17FLAGS = "-march=native")
withr::with_makevars(native, Rcpp::sourceCpp("peak.cpp"), assignment = "+=")

shapes <- data.frame(
  rows = c(927, 927, 927, 927, 3900, 927), inputs = 8, hidden = c("40", "132", "200", "32 16", "64 64", "24 16"),
  outputs = c(1, 1, 1, 1, 1, 10)
)

# Seconds for a leapfrog step of all the weights, with its share of the Gibbs and accept steps.
leapfrog_timer <- function(x, y, hidden) {
  method <- method_mcmc(chains = 1, warmup = 1, draws = 1, steps = 48)
  # The error that JAX is given.
  family <- if (is.numeric(y)) "gaussian"
  fit <- suppressWarnings(
    bayesmlp(x, y, hidden = hidden, family = family, prior = prior_normal(), method = method, seed = 1)
  )
  problem <- bayesmlp:::core_problem(fit)
  draws <- ceiling(3e6 / nrow(x) / length(coef(fit))) + 3
  settings <- list(
    warmup = 0L, descent = 0L, rotated = FALSE, draws = draws, steps = 0L, pace = 1, seed = 1L
  )
  tasks <- list(list(index = 1L, state = fit$chains$states[[1]]))
  list(steps = 48 * draws, run = function() bayesmlp:::core_tasks("chain", problem, settings, tasks, 1L, identity))
}

record("kernels", shapes, function(rows, inputs, hidden, outputs) {
  set.seed(1)
  hidden <- scan(text = hidden, quiet = TRUE)
  x <- matrix(rnorm(rows * inputs), rows)
  y <- if (outputs == 1) rnorm(rows) else gl(outputs, 1, rows)
  net <- mlp_network(inputs, hidden, outputs, if (outputs == 1) "gaussian" else "categorical")
  problem <- bayesmlp:::network_problem(net, x, y)
  repeats <- ceiling(5e7 / rows / length(coef(net)))
  leapfrog <- leapfrog_timer(x, y, hidden)
  # A multiply and an add for each weight forward, for its derivative, and past the first layer backward.
  flops <- rows * (6 * length(coef(net)) - 2 * (inputs + 1) * hidden[1])

  sets <- bayesmlp:::core_use_instruction_set("")
  # A shared machine's speed drifts, so JAX and we take turns, and each turn gives its own ratios.
  turns <- replicate(5, simplify = "array", {
    jax <- 1e6 * c(run_python("jax", "gradient.py", rows, inputs, outputs, hidden), NA, NA)
    peak <- multiply_add(1e6)[1] / seconds_each(list(function() multiply_add(1e6)), rounds = 3) / 1e9
    t(sapply(rev(sets), function(instructions) {
      bayesmlp:::core_use_instruction_set(instructions)
      us <- 1e6 / c(repeats, repeats, leapfrog$steps) * seconds_each(rounds = 3, seconds = 0.005, list(
        double = function() bayesmlp:::core_gradient(problem, coef(net), FALSE, repeats),
        single = function() bayesmlp:::core_gradient(problem, coef(net), TRUE, repeats),
        leapfrog = leapfrog$run
      ))
      c(
        us, jax_double = jax[1], jax_single = jax[2], times_jax_double = jax[1] / us[["double"]],
        leapfrog_times_jax_single = jax[2] / us[["leapfrog"]], peak_gflops = peak,
        share_of_peak = flops / us[["double"]] / 1e3 / peak
      )
    }))
  })
  data.frame(instructions = rev(sets), apply(turns, 1:2, median))
})
