without_call <- function(fit) unclass(fit)[setdiff(names(fit), c("call", "time", "design"))]

short_run <- function(path, ...) method_mcmc(chains = 2, warmup = 30, draws = 20, steps = 10, checkpoint = path, ...)

test_that("a chain that stops after every draw is the same as one that never does", {
  data <- transform(sine_data(60), site = gl(6, 10), rating = cut(y, 4, ordered_result = TRUE))
  gappy <- within(data, z[1:9] <- NA)
  fits <- list(
    quick_fit(y ~ x + z, data, hidden = 20), quick_fit(rating ~ x, data, hidden = c(4, 3)),
    quick_fit(y ~ x, data, hidden = 16, family = "flexible"), quick_fit(y ~ x + (1 | site), data, hidden = 16),
    quick_fit(y ~ x + z, gappy, hidden = 16, na.action = na.pass), quick_fit(y ~ x, data, hidden = 0),
    quick_fit(y ~ x, sine_data(4000), hidden = 16, method = method_mcmc(1, 1, 1)),
    quick_fit(y ~ x + z, sine_data(4000), hidden = c(4, 3), method = method_mcmc(1, 1, 1))
  )
  for (fit in fits) {
    problem <- core_problem(fit)
    settings <- chain_settings(fit, problem)
    settings[c("warmup", "draws", "steps")] <- list(c(20L, 45L), 5L, 6L)
    settings$descent <- min(settings$descent, 30L)
    turn <- list(progress = 0)
    progress <- NULL
    while (turn$progress < 1) {
      progress <- c(progress, turn$progress)
      task <- list(index = 1L, state = turn$state)
      turns <- core_tasks("chain", problem, c(settings, seconds = 0), list(task), 1L, identity)
      turn <- after_draws(turn$draws, turns[[1]])
    }
    expect_gte(length(progress), 25)
    expect_false(is.unsorted(c(progress, 1)))
    expect_identical(turn, core_tasks("chain", problem, settings, list(list(index = 1L)), 1L, identity)[[1]])
  }
})

test_that("a checkpoint changes nothing in the fit, and remembers a seed that was drawn", {
  path <- withr::local_tempfile(pattern = "{r\u00e9 sum}")
  fit <- quick_fit(y ~ x, sine_data(), method = short_run(path), seed = NULL)
  plain <- quick_fit(y ~ x, sine_data(), method = short_run(NULL), seed = fit$seed - shifted(0))
  expect_identical(without_call(fit), without_call(plain))
  expect_message(again <- quick_fit(y ~ x, sine_data(), method = short_run(path), seed = NULL, cores = 1), "100%")
  expect_identical(without_call(again), without_call(fit))
  expect_false(file.exists(paste0(path, ".partial")))

  # Later fits of the same model must not meet the file.
  skip_if_not_installed("loo")
  before <- tools::md5sum(path)
  expect_identical(suppressWarnings(continue_sampling(fit, 5))$method$draws, 25L)
  expect_true(is.finite(suppressWarnings(kfold.bayesmlp(fit, K = 2))$estimates[1]))
  expect_identical(tools::md5sum(path), before)
})

test_that("another run's file, or a damaged one, is refused and left as it is", {
  path <- withr::local_tempfile()
  data <- sine_data()
  quick_fit(y ~ x, data, method = short_run(path))
  saved <- readBin(path, "raw", 1e7)
  expect_refused <- function(cause, formula = y ~ x, rows = data, method = short_run(path), ..., bytes = saved) {
    writeBin(bytes, path)
    expect_error(quick_fit(formula, rows, method = method, ...), cause, class = "bayesmlp_error")
    expect_identical(readBin(path, "raw", 1e7), bytes)
  }
  expect_refused("other\\sdata", rows = within(data, y[7] <- 0))
  expect_refused("other\\sdata", rows = transform(data, y = 2 * y))
  expect_refused("other\\sdata", formula = y ~ z)
  expect_refused(paste0("seed\\s", shifted(1)), seed = 2)
  expect_refused("other\\ssettings", hidden = 6)
  expect_refused("other\\ssettings", prior = prior_normal())
  expect_refused("other\\ssettings", activation = "logistic")
  expect_refused("other\\ssettings", method = method_mcmc(3, 30, 20, 10, checkpoint = path))
  expect_refused("other\\ssettings", method = method_mcmc(2, 30, 21, 10, checkpoint = path))
  for (size in c(0, 10, 40, length(saved) - 1)) expect_refused("damaged", bytes = saved[seq_len(size)])
  for (place in c(3, 30, 60, length(saved))) expect_refused("damaged", bytes = replace(saved, place, !saved[place]))
  expect_refused("not\\sa\\scheckpoint", bytes = charToRaw("x,y\n1,2\n"))

  expect_error(quick_fit(y ~ x, data, method = short_run(tempdir())), "is\\sa\\sfolder")
  expect_error(quick_fit(y ~ x, data, method = short_run(file.path(path, "a", "b"))), "does\\snot\\sexist")
  for (bad in list(1, NA_character_, "", c("a", "b"))) expect_error(short_run(bad), "path of one file")
})

test_that("a run that is killed, in the middle of a write too, resumes to the same fit", {
  skip_if_not_installed("callr")
  skip_on_cran()
  skip_on_os("windows")
  path <- withr::local_tempfile()
  method <- method_mcmc(chains = 3, warmup = 600, draws = 300, checkpoint = path)
  # The process kills itself once its second write has put out half of the bytes.
  killed_run <- function(data, method, first) {
    writes <- 0
    utils::assignInNamespace("write_parts", ns = "bayesmlp", function(path, ...) {
      bytes <- c(...)
      writes <<- writes + 1
      writeBin(if (writes == 2) bytes[seq_len(length(bytes) / 2)] else bytes, path)
      if (writes == 2) tools::pskill(Sys.getpid(), tools::SIGKILL)
    })
    utils::assignInNamespace("turn_seconds", ns = "bayesmlp", function(...) 0.02)
    bayesmlp::bayesmlp(y ~ x, data, hidden = 16, method = method, seed = first)
  }
  done <- NULL
  for (kill in 1:2) {
    expect_error(callr::r(killed_run, list(sine_data(), method, shifted(1))), "crashed|killed")
    expect_true(file.exists(paste0(path, ".partial")))
    done <- c(done, share_done(read_checkpoint(path)$turns))
  }
  expect_false(is.unsorted(c(0, done, 1), strictly = TRUE))
  expect_message(resumed <- quick_fit(y ~ x, sine_data(), hidden = 16, method = method), "Resuming")
  method$checkpoint <- NULL
  expect_identical(without_call(resumed), without_call(quick_fit(y ~ x, sine_data(), hidden = 16, method = method)))
})

test_that("the same text resumes a checkpoint whatever its encoding's mark", {
  path <- withr::local_tempfile()
  rows <- transform(sine_data(), drink = c("caf\u00e9", "tea"), g = paste0("\u00e9", 1:8))
  fit_to <- function(rows) quick_fit(y ~ drink + (1 | g), rows, method = method_mcmc(2, 20, 20, checkpoint = path))
  first <- fit_to(rows)
  marks <- list(function(text) iconv(text, "UTF-8", "latin1"), function(text) `Encoding<-`(text, "unknown"))
  for (mark in marks[c(TRUE, l10n_info()$`UTF-8`)]) {
    expect_message(resumed <- fit_to(transform(rows, drink = mark(drink), g = mark(g))), "Resuming")
    expect_same_fit(resumed, first)
  }
})

test_that("a renaming that fails is an error, with or without a warning from R", {
  folder <- withr::local_tempfile()
  dir.create(file.path(folder, "inside"), recursive = TRUE)
  expect_error(write_checkpoint(list(), folder), "could not be written")
  silent <- write_checkpoint
  environment(silent) <- list2env(list(file.rename = function(...) FALSE), parent = environment(silent))
  expect_error(silent(list(), withr::local_tempfile()), "could not be written")
})
