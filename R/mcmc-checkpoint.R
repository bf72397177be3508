# Saves chains as they run, and carries them on from the file. They take turns of limited length, after each of which
# this process writes the file, so workers never touch it.

# The sampling so far: the `start`, or what `run$checkpoint`, from open_checkpoint(), has saved of it.
resume_sampling <- function(model, problem, settings, run, start) {
  if (is.null(run$checkpoint)) {
    return(start)
  }
  path <- run$checkpoint$path
  start <- c(run_identity(model, problem, settings), start)
  if (is.null(run$checkpoint$saved)) {
    return(start)
  }
  saved <- check_same_run(run$checkpoint$saved, start, path)
  tell(run, "Resuming from {.file {path}}, with {round(100 * share_done(saved$turns))}% of round
             {NROW(saved$history) + 1} done.")
  saved
}

# As run_tasks(), for the round that comes next in the sampling that is `saved`. Any of its `turns` have begun it.
run_chains <- function(problem, settings, tasks, saved, run) {
  if (is.null(run$checkpoint)) {
    return(run_tasks("chain", problem, settings, tasks, run, saved$plan$label))
  }
  saved$turns <- saved$turns %||% lapply(tasks, function(task) list(progress = 0, state = task$state))
  before <- share_done(saved$turns)
  show <- progress_shower(run, saved$plan$label)
  started <- proc.time()
  saving <- 0
  while (length(unfinished <- which(field_of(saved$turns, "progress") < 1)) > 0) {
    settings$seconds <- turn_seconds(seconds_since(started)[["elapsed"]], saving)
    chains <- saved$turns[unfinished]
    turns <- Map(function(task, chain) list(index = task$index, state = chain$state), tasks[unfinished], chains)
    turns <- dispatch_tasks("chain", problem, settings, turns, run, identity)
    saved$turns[unfinished] <- Map(after_draws, lapply(chains, `[[`, "draws"), turns)
    saving <- system.time(write_checkpoint(saved, run$checkpoint$path), gcFirst = FALSE)[["elapsed"]]
    show((share_done(saved$turns) - before) / (1 - before))
  }
  saved$turns
}

# Little is lost to a kill, and little time to the saving.
turn_seconds <- function(elapsed, saving) {
  max(0.2, min(elapsed / 8, 120), 10 * saving)
}

share_done <- function(chains) {
  mean(field_of(chains, "progress"))
}

# All on which the chains depend.
run_identity <- function(model, problem, settings) {
  rows <- model$rows
  data <- c(lapply(rows$frame, as.vector), lapply(rows[c("weights", "offset", latent_parts)], c), rows$observed)
  list(
    version = as.character(utils::packageVersion("bayesmlp")), seed = model$seed, data = fingerprint(data),
    settings = fingerprint(c(problem, settings, model$method[c("chains", "error", "rhat", "effort", "chosen")]))
  )
}

# Of a list's values. Version 2 of the format has one form for each, after 14 bytes that name R's version.
fingerprint <- function(parts) {
  one <- function(part) cli::hash_raw_md5(replace(serialize(bare_values(part), NULL, version = 2), 1:14, as.raw(0)))
  cli::hash_md5(paste(vapply(parts, one, ""), collapse = ""))
}

# The same text may come with another mark of its encoding, and names hold text too.
bare_values <- function(part) {
  if (is.list(part)) {
    return(lapply(unname(unclass(part)), bare_values))
  }
  if (is.character(part)) charToRaw(paste(composed(part), collapse = "\n")) else as.vector(part)
}

check_same_run <- function(saved, wanted, path) {
  causes <- c(
    version = "by version {saved$version} of bayesmlp", data = "for other data, or another formula or family",
    seed = "with the seed {saved$seed}", settings = "with other settings of the model or the method"
  )
  for (part in names(causes)) {
    if (!identical(saved[[part]], wanted[[part]])) {
      refuse(c(paste0("The checkpoint {.file {path}} was made ", causes[[part]], "."), i = checkpoint_advice))
    }
  }
  saved
}
