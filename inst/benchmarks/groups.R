# Groups' intercepts: held-out scores beside lme4.
source("harness.R")

# The effect of x is curved, and the groups differ by more than the noise.
simulate_groups <- function(groups, each, family = "gaussian", intercepts = stats::rnorm(groups, 0, 0.7)) {
  size <- groups * each
  data <- data.frame(g = gl(groups, each), x = stats::runif(size, -2, 2), z = stats::rnorm(size))
  link <- 1.5 * sin(2 * data$x) + 0.5 * data$z + intercepts[data$g]
  data$y <- if (family == "gaussian") link + stats::rnorm(size, 0, 0.5) else stats::rbinom(size, 1, stats::plogis(link))
  data
}

lme4_loss <- function(formula, train, test, family) {
  if (family == "binomial") {
    chance <- predict(lme4::glmer(formula, train, stats::binomial), test, type = "response")
    return(-mean(stats::dbinom(test$y, 1, chance, log = TRUE)))
  }
  model <- lme4::lmer(formula, train)
  variances <- c(attr(lme4::ranef(model, condVar = TRUE)$g, "postVar"))[test$g] + sigma(model)^2
  -mean(stats::dnorm(test$y, predict(model, test), sqrt(variances), log = TRUE))
}

if (has_peer("lme4")) {
  record("groups", cases(family = c("gaussian", "binomial"), seed = 1:3), function(family, seed) {
    set.seed(seed)
    intercepts <- stats::rnorm(150, 0, 0.7)
    train <- simulate_groups(150, 6, family, intercepts)
    test <- simulate_groups(150, 20, family, intercepts)
    unseen <- transform(simulate_groups(3000, 1, family), g = paste("new", g))
    fit_by <- function(method) {
      fit_noting_warnings(y ~ x + z + (1 | g), train, family = family, method = method, seed = seed)
    }
    fit <- fit_by("mcmc")
    bounds <- if (family == "gaussian") predict(fit, unseen, interval = "prediction", level = 0.9)
    data.frame(
      mcmc = -mean(log_predictive(fit, test)),
      laplace = -mean(log_predictive(fit_by("laplace"), test)),
      lme4 = lme4_loss(y ~ x + z + (1 | g), train, test, family),
      lme4_spline = lme4_loss(y ~ splines::ns(x, 6) + z + (1 | g), train, test, family),
      unseen_coverage = if (is.null(bounds)) NA else mean(unseen$y > bounds[, "lwr"] & unseen$y < bounds[, "upr"])
    )
  })
}
