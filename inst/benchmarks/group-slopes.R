# Slopes by group: whether intervals for the average effect can be believed, how the SDs mix, and what they cost.
source("harness.R")

# The effect of x differs between the groups, and is zero in their population.
simulate_slopes <- function(groups, each) {
  data <- data.frame(g = gl(groups, each), x = stats::rnorm(groups * each), z = stats::runif(groups * each, -2, 2))
  intercepts <- stats::rnorm(groups, 0, 0.7)
  slopes <- 0.3 * intercepts + stats::rnorm(groups, 0, 0.45)
  data$y <- sin(2 * data$z) + intercepts[data$g] + slopes[data$g] * data$x + stats::rnorm(nrow(data), 0, 0.5)
  data
}

sizes <- cases(each = c(3, 300), hidden = c("default", "0"), seed = 1:3)
record("group-slopes-mixing", sizes, function(each, hidden, seed) {
  set.seed(seed)
  data <- simulate_slopes(if (each == 3) 100 else 12, each)
  fit <- fit_noting_warnings(y ~ x + z + (x | g), data, hidden = if (hidden == "0") 0, seed = seed)
  details <- summary(fit)$details
  own <- grepl("^(sd|cor)\\[", row.names(details))
  data.frame(rhat = max(details$rhat[own]), ess = min(details$ess[own]), cpu = fit$time[["cpu"]], warned = fit$warned)
})

record("group-slopes-cost", cases(groups = 5000, each = 4), function(groups, each) {
  set.seed(1)
  data <- simulate_slopes(groups, each)
  formulas <- list(none = y ~ x + z, intercepts = y ~ x + z + (1 | g), slopes = y ~ x + z + (x | g))
  data.frame(lapply(formulas, function(formula) timed(fit_noting_warnings(formula, data, seed = 1))$cpu))
})

if (has_peer("lme4") && has_peer("marginaleffects")) {
  record("group-slopes-coverage", cases(seed = 1:100), function(seed) {
    set.seed(seed)
    data <- simulate_slopes(12, 12)
    leaves_out_zero <- function(bounds) prod(unlist(bounds)) > 0
    outside <- fixef(fit_noting_warnings(y ~ linear(x) + z + (x | g), data, seed = seed))
    inside <- fit_noting_warnings(y ~ x + z + (x | g), data, seed = seed)
    # marginaleffects warns of any argument that it does not know for a class.
    average <- suppressWarnings(marginaleffects::avg_slopes(inside, variables = "x", re.form = NA))
    reference <- suppressMessages(lme4::lmer(y ~ x + splines::ns(z, 5) + (x | g), data))
    data.frame(
      linear = leaves_out_zero(outside[c("lower", "upper")]),
      network = leaves_out_zero(average[c("conf.low", "conf.high")]),
      lme4 = leaves_out_zero(stats::confint(reference, "x", method = "Wald"))
    )
  })
}
