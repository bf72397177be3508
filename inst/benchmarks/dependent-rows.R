# The gp() term, on series, on a map, on a panel and on near-duplicates, each beside the plain call.
source("harness.R")
source("suite-data.R")

# nolint start: object_usage_linter.

read_dependent <- function(name) utils::read.csv(data_file("dependent", paste0(name, ".csv.gz")))
quiet_fit <- function(...) suppressMessages(fit_noting_warnings(..., seed = 1, verbose = FALSE))
advised <- function(fit) c(fit$design$shared_errors$term, "")[1]
figures <- function(...) data.frame(measure = names(c(...)), value = c(...))

# Series of 100 rows with no trend, whose errors are an autoregression.
series <- function(formula, correlation) {
  set.seed(1)
  do.call(figures, as.list(rowMeans(replicate(100, {
    data <- data.frame(t = 1:100, y = c(stats::filter(stats::rnorm(150), correlation, "recursive"))[-(1:50)])
    fit <- quiet_fit(formula, data)
    effect <- summary(fit)$effects
    band <- predict(fit, data, interval = "confidence", re.form = NA)
    c(
      false_findings = effect$lower > 0 || effect$upper < 0 || effect$probability > 0.95,
      coverage = mean(band[, 2] < 0 & band[, 3] > 0), advised = nzchar(advised(fit)), warned = fit$warned
    )
  }))))
}

ovary <- function(formula) {
  data <- transform(as.data.frame(nlme::Ovary), s = sin(2 * pi * Time), c = cos(2 * pi * Time))
  peer <- nlme::intervals(nlme::lme(follicles ~ s + c, data, ~ 1 | Mare, nlme::corCAR1(form = ~Time)))$fixed[-1, ]
  effects <- summary(quiet_fit(formula, data))$effects
  do.call(figures, as.list(c(width = (effects$upper - effects$lower) / (peer[, "upper"] - peer[, "lower"]))))
}

house <- function(formula) {
  parts <- split(read_dependent("house")[-9], read_dependent("house")$split)
  run <- timed(quiet_fit(formula, parts$train))
  scores <- lapply(parts[c("interpolation", "extrapolation")], function(test) {
    limits <- suppressWarnings(predict(run$value, test, interval = "prediction", level = 0.9))
    y <- test$log_price
    c(rmse = rmse(limits[, 1], y), coverage = mean(y > limits[, 2] & y < limits[, 3]))
  })
  figures(unlist(scores), cpu = run$cpu, advised = nzchar(advised(run$value)), warned = run$value$warned)
}

wages <- function(formula) {
  data <- read_dependent("wages")
  data[c("ind_code", "occ_code", "race")] <- lapply(data[c("ind_code", "occ_code", "race")], factor)
  parts <- split(data[names(data) != "fold"], data$fold == 1)
  run <- timed(quiet_fit(formula, parts[["FALSE"]]))
  error <- rmse(suppressWarnings(predict(run$value, parts[["TRUE"]])), parts[["TRUE"]]$ln_wage)^2
  figures(error = error, cpu = run$cpu, advised = nzchar(advised(run$value)), warned = run$value$warned)
}

# The same number of sweeps at each size. Memory is the fit's own, which is mostly its draws.
growth <- function(formula, rows) {
  set.seed(1)
  data <- data.frame(x = stats::rnorm(rows), lon = stats::runif(rows), lat = stats::runif(rows))
  data$y <- with(data, x + sin(20 * lon) * cos(30 * lat) + stats::rnorm(rows))
  method <- method_mcmc(chains = 2, draws = 100, warmup = 100, steps = 8)
  run <- timed(quiet_fit(formula, data, hidden = 0, method = method))
  figures(cpu = run$cpu, megabytes = as.numeric(utils::object.size(run$value)) / 1e6)
}

# nolint end

problems <- list(
  independent = function(gp) if (!gp) series(y ~ t, 0),
  series = function(gp) series(if (gp) y ~ t + gp(t) else y ~ t, 0.7),
  ovary = function(gp) {
    ovary(stats::reformulate(c("linear(s)", "linear(c)", "(1 | Mare)", if (gp) "gp(Time, by = Mare)"), "follicles"))
  },
  house = function(gp) house(if (gp) log_price ~ . + gp(long, lat) else log_price ~ .),
  wages = function(gp) {
    wages(stats::reformulate(c(".", "year", "(1 | idcode)", if (gp) "gp(year, by = idcode)"), "ln_wage"))
  },
  rows_2000 = function(gp) if (gp) growth(y ~ x + gp(lon, lat), 2000),
  rows_20000 = function(gp) if (gp) growth(y ~ x + gp(lon, lat), 20000)
)
record("dependent-rows", cases(gp = c(FALSE, TRUE), problem = names(problems)), function(gp, problem) {
  problems[[problem]](gp)
})

# Both splits of each table on which plain-call.R was advised to add gp(.).
plain <- utils::read.csv(file.path("results", "plain-call.csv"))
record("near-duplicates", cases(split = 1:2, data = unique(plain$data[plain$advised])), function(split, data) {
  rows <- suite_split(data, split)
  run <- timed(suppressMessages(fit_noting_warnings(y ~ . + gp(.), rows$train, seed = split, verbose = FALSE)))
  data.frame(suppressWarnings(suite_scores(run$value, rows$test)), cpu = run$cpu, warned = run$value$warned)
})
