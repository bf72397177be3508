# How often 95% intervals cover a population's values, in samples of about 300 that were drawn with unequal
# probabilities.
source("harness.R")

set.seed(1)
population <- data.frame(x = stats::rnorm(1e5), z = stats::rnorm(1e5), stratum = stats::rbinom(1e5, 1, 0.5))
population$noise <- stats::rnorm(1e5)
population$y <- with(population, x + z / 2 + noise)
truth <- stats::coef(stats::lm(y ~ x + z, population))
sizes <- with(population, list(
  unrelated = 1 + 7 * stratum, predictor = exp(0.7 * x), response = stats::plogis(y) + 0.05
))

# The linear model's three coefficients, or the network's mean at five points.
points <- data.frame(x = c(-1, 0, 1, 0, 0), z = c(0, 0, 0, -1, 1))
covered <- function(bounds, values) mean(bounds[, 1] < values & values < bounds[, 2])

runs <- cases(depends_on = names(sizes), model = c("svyglm", "mcmc", "laplace", "network"))
record("survey", runs, function(depends_on, model) {
  if (model == "svyglm" && !has_peer("survey")) {
    return(NULL)
  }
  chance <- 300 * prop.table(sizes[[depends_on]])
  samples <- if (model == "network") 40 else 120
  coverage <- vapply(seq_len(samples), function(seed) {
    set.seed(seed)
    rows <- cbind(population, w = 1 / chance)[stats::runif(1e5) < chance, ]
    if (model == "svyglm") {
      design <- survey::svydesign(~1, weights = ~w, data = rows)
      return(covered(stats::confint(survey::svyglm(y ~ x + z, design)), truth))
    }
    fit_by <- function(...) suppressWarnings(bayesmlp(y ~ x + z, rows, weights = survey_weights(w), seed = seed, ...))
    if (model != "network") {
      return(covered(stats::confint(fit_by(hidden = 0, method = model)), truth))
    }
    fit <- fit_by(hidden = 20, family = "gaussian", method = method_mcmc(2, draws = 200))
    covered(predict(fit, points, interval = "confidence")[, -1], with(points, x + z / 2))
  }, 1)
  data.frame(samples, coverage = mean(coverage), se = stats::sd(coverage) / sqrt(samples))
})
