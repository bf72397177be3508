sine_data <- function(rows = 80, seed = 1) {
  local_seed(seed)
  data <- data.frame(x = stats::runif(rows, -2, 2), z = stats::rnorm(rows))
  data$y <- sin(2 * data$x) + stats::rnorm(rows, 0, 0.2)
  data
}

quick_methods <- list(
  mcmc = method_mcmc(chains = 2, warmup = 40, draws = 40, steps = 30),
  laplace = method_laplace(modes = 2),
  map = method_map(decay = c(1e-2, 1e-3), folds = 3, starts = 2)
)

# A small fit for tests of everything but mixing and the check of fit, which have tests of their own. Those two take
# longer than such a fit, so they are cut short, unless the fit is to be `diagnosed` or the slow tests are on.
quick_fit <- function(..., hidden = 5, method = "mcmc", seed = 1, diagnosed = slow_tests()) {
  if (is.character(method)) method <- quick_methods[[method]]
  for (check in c("misfit_sentences", "shared_errors")[!diagnosed]) local_binding(check, function(...) NULL)
  # The stopping rule reads them.
  if (!diagnosed && length(method$chosen) == 0) local_binding("monitored_predictions", 4)
  suppressWarnings(
    bayesmlp(..., hidden = hidden, method = method, seed = shifted(seed)),
    classes = c("bayesmlp_convergence", "bayesmlp_misfit")
  )
}

# Replaces one of the package's objects until the caller ends.
local_binding <- function(name, value, frame = parent.frame()) {
  before <- utils::getFromNamespace(name, "bayesmlp")
  utils::assignInNamespace(name, value, "bayesmlp")
  withr::defer(utils::assignInNamespace(name, before, "bayesmlp"), frame)
}

# slim() chooses its draws by fewer responses, but for the slow tests.
local_quick_choice <- function(frame = parent.frame()) {
  if (!slow_tests()) local_binding("simulated_responses", 500, frame)
}

without_misfit <- function(code) {
  suppressWarnings(code, classes = "bayesmlp_misfit")
}

predict_far <- function(...) {
  suppressWarnings(stats::predict(...), classes = "bayesmlp_extrapolation")
}

numbers_in <- function(object) {
  rapply(list(unclass(object)), function(value) if (is.numeric(value)) as.numeric(value), how = "unlist")
}

expect_same_fit <- function(a, b, ...) {
  testthat::expect_equal(unname(a$parameters), unname(b$parameters), ...)
}

slow_tests <- function() {
  identical(Sys.getenv("BAYESMLP_SLOW_TESTS"), "true")
}

# All the `cases` in the slow tests. Otherwise one in `step`, from a place that moves with the `turn` and the seeds.
some_of <- function(cases, step, turn = 0) {
  if (slow_tests()) cases else cases[(seq_along(cases) + turn + shifted(0) / 10000) %% step == 0]
}

# The quick methods that a family takes; but for the slow tests, only one, of which each family has its own.
methods_for <- function(family, turn = 0) {
  methods <- setdiff(names(quick_methods), if (family == "flexible") "map")
  some_of(methods, length(methods), turn + match(family, names(family_definitions())))
}

# The posterior of linear regression with prior precision alpha and known noise.
linear_posterior <- function(x, y, alpha, sigma) {
  x <- cbind(1, x)
  covariance <- solve(diag(alpha, ncol(x)) + crossprod(x) / sigma^2)
  list(mean = c(covariance %*% crossprod(x, y)) / sigma^2, covariance = unname(covariance))
}

# Friedman's first function, and an additive one with the same inputs.
friedman_mean <- function(x, additive = FALSE) {
  first <- if (additive) 5 * sin(pi * x[, 1]) + 4 * x[, 2]^2 else 10 * sin(pi * x[, 1] * x[, 2])
  first + 20 * (x[, 3] - 0.5)^2 + 10 * x[, 4] + 5 * x[, 5]
}

friedman_data <- function(rows, additive = FALSE, seed = 1) {
  local_seed(seed)
  x <- matrix(stats::runif(10 * rows), rows, dimnames = list(NULL, paste0("x", 1:10)))
  data.frame(x, y = friedman_mean(x, additive) + stats::rnorm(rows))
}

# Rows with a response for each family, and a column of each other kind.
mixed_data <- function(rows = 90, seed = 1) {
  local_seed(seed)
  data <- data.frame(
    x = stats::rnorm(rows), z = stats::runif(rows), kind = factor(sample(c("a", "b", "c"), rows, TRUE)),
    site = sample(LETTERS[1:8], rows, TRUE), exposure = stats::runif(rows, 1, 3), copies = sample(3, rows, TRUE)
  )
  link <- data$x * data$z + (data$kind == "b") + match(data$site, LETTERS) / 8 - 1
  noisy <- function() link + stats::rnorm(rows, sd = 0.5)
  data$gappy <- replace(data$x, seq(2, rows, by = 6), NA)
  data$number <- noisy()
  data$other <- 10 * noisy()
  data$amount <- exp(noisy())
  data$count <- stats::rnbinom(rows, 3, mu = data$exposure * exp(link))
  data$yes <- noisy() > 0
  data$also <- noisy() > 0.3
  data$wins <- stats::rbinom(rows, 6, stats::plogis(link))
  data$grade <- cut(noisy(), c(-Inf, -0.4, 0.4, Inf), c("low", "mid", "high"), ordered_result = TRUE)
  data$event <- stats::runif(rows) < 0.75
  data
}

family_responses <- c(
  gaussian = "cbind(number, other)", binomial = "cbind(wins, 6 - wins)", multilabel = "cbind(yes, also)",
  categorical = "grade", student = "number", heteroscedastic = "number", poisson = "count",
  negative_binomial = "count", zero_inflated = "count", gamma = "amount", tweedie = "I(amount * yes)",
  ordinal = "grade", flexible = "amount"
)

skip_without_marginaleffects <- function(frame = parent.frame()) {
  testthat::skip_if_not_installed("marginaleffects")
  testthat::skip_if_not_installed("collapse", "2.0.18")
  # marginaleffects 1.0.0 expects `%||%` to be in base, which it is only from R 4.4.
  withr::local_environment(list2env(list(`%||%` = rlang::`%||%`)), .local_envir = frame)
}
