# bayesmlp(y ~ ., data) on the suite's tables as they are, beside the best of four peers. The first split has a second
# seed, to show how far the predictions depend on it.
source("harness.R")
source("suite-data.R")

peers <- utils::read.csv(data_file("suite", "peers.csv"))

best_peer <- function(name, measure) {
  own <- peers[peers$name == name, ]
  min(tapply(own[[measure]], own$peer, mean), na.rm = TRUE)
}

# The posterior means and variances at some test rows.
moments_of <- function(fit, test) {
  draws <- suppressWarnings(predict(fit, utils::head(test, 300), summary = FALSE), classes = "bayesmlp_warning")
  draws <- matrix(draws, nrow(draws))
  list(mean = colMeans(draws), variance = apply(draws, 2, stats::var))
}

seed_gap <- function(a, b) {
  sqrt(mean((a$mean - b$mean)^2 / (a$variance + b$variance), na.rm = TRUE))
}

first_seed <- new.env()

runs <- rbind(cases(seed = 1:2, data = suite$name, split = 1), cases(seed = 2, data = suite$name, split = 2))
record("plain-call", runs[3:1], function(split, data, seed) {
  rows <- plain_split(data, split)
  run <- timed(fit_noting_warnings(y ~ ., rows$train, seed = seed, verbose = FALSE))
  fit <- run$value
  moments <- if (split == 1) moments_of(fit, rows$test)
  if (seed == 1) first_seed[[data]] <- moments
  withr::local_options(warn = -1)
  y <- rows$test$y
  scores <- if (seed != split) {
    list(gap = seed_gap(moments, first_seed[[data]]))
  } else if (is.factor(y)) {
    list(loss = log_loss_of(predict(fit, rows$test), y))
  } else {
    with(compare_fits(fit, newdata = rows$test), list(loss = crps, rmse = error, coverage = coverage))
  }
  data.frame(
    utils::modifyList(list(loss = NA_real_, rmse = NA_real_, coverage = NA_real_, gap = NA_real_), scores),
    best_loss = best_peer(data, "loss"), best_rmse = if (is.factor(y)) NA else best_peer(data, "rmse"),
    own_gap = fit$chains$diagnostics$error, rhat = held_out_rhat(fit, rows$test), warned = fit$warned, cpu = run$cpu,
    hidden = paste(fit$network$hidden, collapse = " "), chains = fit$method$chains,
    effort = with(fit$chains$stretches, max(spent) / spent[1])
  )
})
