# The bias and coverage of treatment_effect() in simulated studies of four awkward kinds.
source("harness.R")

# Each gives a `formula`, the `rows` with the treatment `z`, and the `truth` as a function of any horizon.
studies <- list(
  # The confounder is missing in 30% of the rows, more often among the treated.
  missing = function(size = 400) {
    rows <- data.frame(x = stats::rnorm(size), u = stats::rnorm(size))
    rows$z <- stats::rbinom(size, 1, stats::plogis(rows$x))
    rows$y <- with(rows, 1.5 * x + 0.5 * u + z + stats::rnorm(size))
    is.na(rows$x) <- stats::runif(size) < stats::plogis(-1.2 + 0.5 * rows$z + 0.5 * rows$u)
    list(formula = y ~ x + u, rows = rows, truth = function(horizon) 1)
  },
  # Half of 24 clusters are treated. `v` is constant within each.
  clusters = function(count = 24, size = 15) {
    g <- rep(seq_len(count), each = size)
    rows <- data.frame(g, x = stats::rnorm(count * size), v = stats::rnorm(count)[g], z = sample(count)[g] %% 2)
    rows$y <- with(rows, x + 0.3 * v + z + stats::rnorm(count, sd = 0.5)[g] + stats::rnorm(count * size))
    list(formula = y ~ x + v + (1 | g), rows = rows, truth = function(horizon) 1)
  },
  censored = function(size = 400) {
    rows <- data.frame(x = stats::rnorm(size), u = stats::rnorm(size))
    rows$z <- stats::rbinom(size, 1, stats::plogis(rows$x))
    rate <- function(z) exp(0.7 * rows$x + 0.3 * rows$u - 0.5 * z)
    times <- stats::rexp(size, rate(rows$z))
    ends <- stats::runif(size, 0, 3)
    rows[c("time", "event")] <- list(pmin(times, ends), times <= ends)
    restricted <- function(z, horizon) mean(-expm1(-rate(z) * horizon) / rate(z))
    list(
      formula = survival::Surv(time, event) ~ x + u, rows = rows,
      truth = function(horizon) restricted(1, horizon) - restricted(0, horizon)
    )
  },
  # Selection follows a prognosis that is hard to learn. The `oracle` is least squares on that prognosis.
  targeted = function(size = 500) {
    rows <- data.frame(matrix(stats::rnorm(6 * size), size))
    prognosis <- with(rows, 2 * tanh(X1 * X2) + X3)
    rows$z <- stats::rbinom(size, 1, 0.1 + 0.8 * stats::plogis(1.5 * prognosis))
    rows$y <- 2 * prognosis + rows$z + stats::rnorm(size)
    oracle <- stats::coef(stats::lm(y ~ z + prognosis, rows))[["z"]]
    list(formula = y ~ ., rows = rows, truth = function(horizon) 1, oracle = oracle)
  }
)

runs <- subset(cases(study = names(studies), seed = 1:100), study != "targeted" | seed <= 30)
record("treatment-studies", runs, function(study, seed) {
  set.seed(seed)
  own <- studies[[study]]()
  row <- tidy(suppressWarnings(treatment_effect(own$formula, own$rows, "z", seed = seed, verbose = FALSE)))
  truth <- own$truth(row[["horizon"]])
  data.frame(
    error = row$estimate - truth, se = row$std.error, covers = row$conf.low < truth && truth < row$conf.high,
    oracle_error = if (is.null(own$oracle)) NA else own$oracle - truth
  )
})
