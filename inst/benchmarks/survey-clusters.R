# How often the 95% intervals of average effects cover a population's, in samples of whole clusters of 5 to 25 rows.
# Larger clusters are likelier to be drawn.
source("harness.R")

set.seed(1)
sizes <- sample(5:25, 5000, replace = TRUE)
cluster <- rep(seq_along(sizes), sizes)
by_cluster <- function(sd) stats::rnorm(length(sizes), sd = sd)[cluster]
by_row <- function(sd) stats::rnorm(length(cluster), sd = sd)
# One input varies only between clusters, one only within them, and one in both ways, with a slope that varies too.
population <- data.frame(cluster, between = by_cluster(1), within = by_row(1), both = by_cluster(0.7) + by_row(0.7))
slopes <- 0.6 + by_cluster(0.3)
population$y <- with(population, 0.5 * between + 0.5 * within + slopes * both + by_cluster(0.6) + by_row(1))
population$w <- 1 / sqrt(sizes)[cluster]
truth <- stats::coef(stats::lm(y ~ between + within + both, population))[-1]

runs <- cases(model = c("svyglm", "linear", "network"), clusters = c(15, 40), seed = 1:80)
record("survey-clusters", runs, function(model, clusters, seed) {
  set.seed(seed)
  rows <- population[cluster %in% sample(length(sizes), clusters, prob = sqrt(sizes)), ]
  formula <- y ~ between + within + both
  if (model == "svyglm") {
    if (!has_peer("survey")) {
      return(NULL)
    }
    bounds <- stats::confint(survey::svyglm(formula, survey::svydesign(~cluster, weights = ~w, data = rows)))[-1, ]
  } else {
    fit <- suppressWarnings(bayesmlp(
      formula, rows, hidden = if (model == "linear") 0, weights = survey_weights(w, cluster = cluster), seed = seed
    ))
    bounds <- as.matrix(summary(fit)$effects[c("lower", "upper")])
  }
  data.frame(
    term = names(truth), covers = bounds[, 1] < truth & truth < bounds[, 2], width = bounds[, 2] - bounds[, 1],
    error = rowMeans(bounds) - truth
  )
})
