# A default fit on concrete: beside nnet, on one core and two, and beside the calls that follow it.
source("harness.R")

record("mcmc-time", cases(split = 1:5), function(split) {
  rows <- uci_split("concrete", split)
  set.seed(split)
  scaled <- standardised(rows)$train
  peer <- timed(nnet::nnet(y ~ ., scaled, size = 50, linout = TRUE, maxit = 500, trace = FALSE))
  one <- timed(fit_noting_warnings(y ~ ., rows$train, seed = split, cores = 1))
  two <- timed(fit_noting_warnings(y ~ ., rows$train, seed = split, cores = 2))
  after <- timed({
    predict(two$value, rows$train, interval = "prediction")
    summary(two$value)
  })
  data.frame(
    nnet_cpu = peer$cpu, cpu = two$cpu, times_nnet = two$cpu / peer$cpu,
    one_core = one$elapsed, two_cores = two$elapsed, speed_up = one$elapsed / two$elapsed,
    predict_and_summary_share = after$cpu / two$cpu
  )
})
