# One chain, mode or start on 50,000 rows, on one core and on two. It needs a machine that is otherwise idle.
source("harness.R")

set.seed(1)
data <- friedman(50000)
methods <- list(
  mcmc = method_mcmc(chains = 1, warmup = 40, draws = 125), laplace = method_laplace(modes = 1),
  map = method_map(decay = 1e-7, starts = 1)
)
record("threads", cases(method = names(methods)), function(method) {
  runs <- lapply(1:2, function(cores) {
    timed(fit_noting_warnings(y ~ ., data, method = methods[[method]], seed = 1, cores = cores))
  })
  data.frame(
    one_core = runs[[1]]$elapsed, two_cores = runs[[2]]$elapsed, ratio = runs[[1]]$elapsed / runs[[2]]$elapsed,
    same_fit = identical(runs[[1]]$value$parameters, runs[[2]]$value$parameters)
  )
})
