# What the benchmark scripts share: the data, the timers and the results files.

library(bayesmlp)

data_folder <- commandArgs(trailingOnly = TRUE)[1]

data_file <- function(...) {
  path <- file.path(data_folder, ...)
  if (!file.exists(path)) stop("Cannot find ", path, "; see README.md for the data.", call. = FALSE)
  path
}

uci_split <- function(name, split) {
  data <- utils::read.csv(data_file("uci", paste0(name, ".csv")))
  splits <- utils::read.csv(data_file("uci", paste0(name, "-test-rows.csv")))
  test <- splits$row[splits$split == split]
  list(train = data[-test, ], test = data[test, ])
}

# The peers do not standardise for themselves.
standardised <- function(split) {
  train <- scale(split$train)
  test <- scale(split$test, attr(train, "scaled:center"), attr(train, "scaled:scale"))
  list(train = data.frame(train), test = data.frame(test), scale = attr(train, "scaled:scale")[["y"]])
}

has_peer <- function(package) {
  found <- requireNamespace(package, quietly = TRUE)
  if (!found) message("Skipping ", package, ", which is not installed.")
  found
}

# With the Stan compiler's optimisations, and the C++ flags that RStan's guide advises for Linux.
compile_stan <- function(file) {
  withr::with_makevars(
    c(CXX17FLAGS = "-O3 -march=native -mtune=native"), assignment = "+=",
    rstan::stan_model(file, allow_optimizations = TRUE)
  )
}

# The value of `expression`, with its CPU seconds (over all threads) and elapsed seconds.
timed <- function(expression) {
  time <- system.time(value <- expression)
  list(value = value, cpu = time[["user.self"]] + time[["sys.self"]], elapsed = time[["elapsed"]])
}

# Seconds for one call of each function. They take turns and the quickest round counts, so that
# other load on the machine cannot favour one of them.
seconds_each <- function(functions, rounds = 9, seconds = 0.05) {
  time_calls <- function(f, calls) {
    started <- Sys.time()
    for (i in seq_len(calls)) f()
    as.numeric(Sys.time() - started, units = "secs") / calls
  }
  calls <- vapply(functions, function(f) ceiling(seconds / min(time_calls(f, 1), time_calls(f, 1))), 1)
  times <- replicate(rounds, mapply(time_calls, functions, calls))
  apply(matrix(times, length(functions), dimnames = list(names(functions), NULL)), 1, min)
}

# Also records whether the fit warned, of a misfit or of anything else, since a benchmark should not hide that.
fit_noting_warnings <- function(...) {
  warned <- FALSE
  misfit <- FALSE
  fit <- withCallingHandlers(bayesmlp(...), bayesmlp_warning = function(warning) {
    if (inherits(warning, "bayesmlp_misfit")) misfit <<- TRUE else warned <<- TRUE
    invokeRestart("muffleWarning")
  })
  fit[c("warned", "misfit")] <- list(warned, misfit)
  fit
}

rmse <- function(predicted, observed) {
  sqrt(mean((predicted - observed)^2))
}

# That of prediction intervals, as the calibration plot has it, which breaks ties at random.
coverage_of <- function(fit, test, levels = 0.9) {
  covered <- plot(fit, type = "calibration", newdata = test)$data
  (covered$hits / covered$size)[match(levels, covered$nominal)]
}

# Runs `measure` on each row of `cases`, and rewrites the results file after each.
record <- function(name, cases, measure) {
  results <- NULL
  for (i in seq_len(nrow(cases))) {
    case <- cases[i, , drop = FALSE]
    measured <- do.call(measure, case)
    if (is.null(measured)) next
    measured[] <- lapply(measured, function(column) if (is.double(column)) signif(column, 5) else column)
    results <- rbind(results, data.frame(case, measured, row.names = NULL))
    utils::write.csv(results, file.path("results", paste0(name, ".csv")), row.names = FALSE)
  }
  print(utils::tail(results, 40), digits = 4)
  invisible(results)
}

cases <- function(...) {
  expand.grid(..., stringsAsFactors = FALSE)
}

# Binds this process and those that it starts to one core, or JAX would spread over all.
use_one_core <- function() {
  if (.Platform$OS.type == "unix") invisible(parallel::mcaffinity(1))
}

# The numbers that a Python script prints, or NULL if its module is missing. Set BAYESMLP_PYTHON to
# choose the interpreter.
run_python <- function(module, script, ...) {
  python <- Sys.getenv("BAYESMLP_PYTHON", "python3")
  if (suppressWarnings(system2(python, c("-c", shQuote(paste("import", module))), stderr = FALSE)) != 0) {
    message("Skipping ", module, ", which is not installed.")
    return(NULL)
  }
  scan(text = system2(python, shQuote(c(script, ...)), stdout = TRUE), quiet = TRUE)
}

# Friedman's first function, with three useless inputs.
friedman <- function(rows) {
  x <- matrix(stats::runif(8 * rows), rows)
  mean <- 10 * sin(pi * x[, 1] * x[, 2]) + 20 * (x[, 3] - 0.5)^2 + 10 * x[, 4] + 5 * x[, 5]
  data.frame(x, y = stats::rnorm(rows, mean))
}
