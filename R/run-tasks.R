# Runs chains, modes, starts and folds, and keeps the user informed.

# `distribute` lets the tasks go to the workers of a future plan.
run_options <- function(cores, verbose, quiet = FALSE, distribute = FALSE) {
  list(cores = check_cores(cores), verbose = check_flag(verbose), quiet = quiet, distribute = distribute)
}

# A shorter wait is not worth a message.
long_fit_seconds <- 300

# A result for each of the `tasks`, which depends on nothing but the first four arguments. The kinds of task are those
# of src/r_tasks.cpp.
run_tasks <- function(kind, problem, settings, tasks, run, label) {
  show <- progress_shower(run, label)
  dispatch_tasks(kind, problem, settings, tasks, run, show)
}

dispatch_tasks <- function(kind, problem, settings, tasks, run, show) {
  collect_garbage(length(problem$x), full = TRUE)
  if (run$distribute && has_plan()) {
    return(run_on_workers(kind, problem, settings, tasks, show))
  }
  core_tasks(kind, problem, settings, tasks, run$cores, show)
}

# A function of the share that is done. Any progress bar ends with the `frame`.
progress_shower <- function(run, label, frame = parent.frame()) {
  if (run$verbose) {
    bar <- cli::cli_progress_bar(
      label,
      total = 1000,
      format = "{cli::pb_name}{cli::pb_bar} {cli::pb_percent} | time left: {cli::pb_eta}", .envir = frame
    )
  }
  announce <- long_fit_announcer(run, label)
  function(fraction) {
    if (run$verbose) cli::cli_progress_update(id = bar, set = min(999, floor(1000 * fraction)))
    announce(fraction)
  }
}

# Scripts show no progress bar, so they are told once if the wait will be long.
long_fit_announcer <- function(run, label) {
  started <- proc.time()
  announced <- run$verbose
  function(fraction) {
    elapsed <- seconds_since(started)[["elapsed"]]
    if (!announced && elapsed > 5 && fraction > 0 && elapsed / fraction > long_fit_seconds) {
      announced <<- TRUE
      tell(run, c(
        "{sub(',.*', '', label)} will take about {round(elapsed / fraction / 60)} minutes.",
        i = "More {.arg cores} or fewer {.arg hidden} units would shorten it."
      ))
    }
  }
}

field_of <- function(results, name) {
  unlist(lapply(results, `[[`, name))
}

# Of chains, modes, starts or decays.
most_tasks <- 1000

numbered_tasks <- function(count) {
  lapply(seq_len(count), function(index) list(index = index))
}

seconds_since <- function(started) {
  time <- proc.time() - started
  c(elapsed = time[["elapsed"]], cpu = time[["user.self"]] + time[["sys.self"]])
}
