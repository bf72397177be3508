# Samples in stretches, and decides after each whether to stop, run longer or add chains. The decisions read nothing but
# the draws, so a seed gives one result.
#
# Lengths are in draws of warm-up. A stretch has the `chains` that there will be, and the span `from`, `to` of their
# lengths after warm-up over which draws are kept.

first_chains <- 4L

# For each of them. Chains with a metric from the descent stay far apart, so draws from one of them add little.
usual_draws <- c(scaled = 250L, rotated = 100L)

most_chains <- 40L

# The predictions' Monte Carlo error, over their posterior SD, at which they are precise enough.
wanted_error <- 0.16

# Multiples of the first stretch. By default, R-hat alone is worth the first. An error that is too large is worth the
# second, but no more rows x weights x steps than the budget.
rhat_effort <- 1.6
error_effort <- 10
work_budget <- 2e12

# Chains with a metric from the descent always differ, and their warm-up and steps are already cut to suit the rows.
rotated_effort <- 3

sample_in_stretches <- function(model, run) {
  chooses <- "draws" %in% model$method$chosen
  count <- if ("chains" %in% model$method$chosen) first_chains else model$method$chains
  problem <- chain_problem(model)
  settings <- chain_settings(model, problem)
  if (chooses) settings$draws <- usual_draws[[1 + settings$rotated]]
  model$method[c("chains", "draws")] <- list(count, settings$draws)
  check_draw_memory(model, settings$draws)
  total <- as.numeric(count) * settings$draws
  first <- list(chains = count, from = 0, to = settings$draws * if (chooses) 0.5 else 1, label = "Sampling")
  saved <- resume_sampling(model, problem, settings, run, list(chains = list(), stretch = first))
  repeat {
    stretch <- saved$stretch
    draws <- as.integer(total / stretch$chains)
    saved$chains <- run_stretch(problem, settings, saved, draws, run)
    model$method[c("chains", "draws")] <- list(stretch$chains, draws)
    settings$pace <- (stretch$to - stretch$from) / draws
    result <- mcmc_result(model, saved$chains, settings, run)
    saved$history <- rbind(saved$history, stretch_record(draft_fit(model, result), stretch))
    saved$effort <- saved$effort %||% model$method$effort %||% default_effort(draft_fit(model, result), stretch)
    saved$stretch <- if (chooses) next_stretch(saved$history, model$method, saved$effort)
    saved$turns <- NULL
    if (is.null(saved$stretch)) break
  }
  result$chains$stretches <- saved$history
  c(result, list(method = model$method))
}

# The chains at the end of the `saved` stretch, with so many `draws` each. It adds either chains or length.
run_stretch <- function(problem, settings, saved, draws, run) {
  stretch <- saved$stretch
  chains <- saved$chains
  last <- utils::tail(saved$history, 1)
  settings$pace <- (stretch$to - stretch$from) / draws
  # continue_sampling() counts its stages up from one.
  settings$stage <- -NROW(saved$history)
  if (stretch$chains > length(chains)) {
    settings$draws <- draws + as.integer(round(stretch$from / settings$pace))
    tasks <- numbered_tasks(stretch$chains)[seq(length(chains) + 1, stretch$chains)]
    added <- run_chains(problem, settings, tasks, saved, run)
    firsts <- rep(c(1, settings$draws - draws + 1), c(length(chains), length(added)))
    return(Map(c(chains, added), firsts, f = function(chain, first) {
      replace(chain, "draws", list(thinned(chain$draws, draws, first)))
    }))
  }
  settings[c("warmup", "draws")] <- list(0L, as.integer(round((stretch$to - last$to) / settings$pace)))
  later <- run_chains(problem, settings, resumed_tasks(lapply(chains, `[[`, "state")), saved, run)
  Map(chains, later, f = function(chain, turn) {
    replace(after_draws(thinned(chain$draws, draws - settings$draws), turn), "warmup", chain$warmup)
  })
}

# A row of the history. `scales` is above 1 if they would bring a warning, and `spent` is the length of all chains.
stretch_record <- function(fit, stretch) {
  diagnostics <- fit$chains$diagnostics
  data.frame(
    stretch[c("chains", "from", "to")], rhat = diagnostics$table$rhat[1], error = diagnostics$error,
    scales = excess_scale_error(diagnostics), drifts = is_drifting(fit), spent = sum(fit$chains$warmup + stretch$to)
  )
}

# From the fit after its first `stretch`.
default_effort <- function(fit, stretch) {
  chains <- fit$chains
  steps <- sum(chains$warmup + stretch$to) * mean(chains$statistics$steps) / chains$moves$pace
  work <- steps * nrow(fit$rows$frame) * nrow(fit$parameters)
  allowed <- if (chains$moves$rotated) rotated_effort else max(work_budget / work, 2)
  min(allowed, error_effort)
}

# NULL to stop.
next_stretch <- function(history, method, effort) {
  last <- history[nrow(history), ]
  scales_differ <- isTRUE(last$scales > 1) & method$rhat < differing_rhat
  if (!isTRUE(last$rhat > method$rhat | scales_differ)) {
    return(NULL)
  }
  span <- last$to - last$from
  # How many times as many draws the errors ask for.
  growth <- max(last$error / wanted_error, 1.2 * last$scales * scales_differ, 1, na.rm = TRUE)^2
  # A drift slows down without end, and further chains would have to follow it. So it is followed once, if that leaves
  # enough for them.
  further <- if ("chains" %in% method$chosen) growth else 1
  if (last$drifts && last$from == 0 && affordable_length(history, effort / further) >= 2 * span) {
    return(replace(longer_stretch(history, 2 * span, effort, "until the chains stop drifting"), "from", last$to))
  }
  rhat_stretch(history, method$rhat, method$effort %||% min(effort, rhat_effort)) %||%
    if (growth > 1) error_stretch(history, method, growth, effort)
}

# What is left of the `effort` for each chain.
affordable_length <- function(history, effort) {
  last <- history[nrow(history), ]
  (effort * history$spent[1] - last$spent) / last$chains
}

longer_stretch <- function(history, wanted, effort, reason) {
  last <- history[nrow(history), ]
  span <- last$to - last$from
  added <- min(max(1.1 * wanted, span / 2), 2 * span, affordable_length(history, effort))
  list(chains = last$chains, from = last$from, to = last$to + added, label = paste("Running longer,", reason))
}

# Where chains mix, the excess of R-hat falls as one over their length. NULL if that cannot reach the `rhat`.
rhat_stretch <- function(history, rhat, effort) {
  last <- history[nrow(history), ]
  span <- last$to - last$from
  needed <- span * ((last$rhat - 1) / (rhat - 1) - 1)
  if (isTRUE(needed > 0) && rhat_falls(history) && max(needed, span / 2) <= affordable_length(history, effort)) {
    longer_stretch(history, needed, effort, sprintf("for R-hat to fall from %.3f to %.3f", last$rhat, rhat))
  }
}

# Longer chains if they mix, and otherwise more. NULL if the `effort` buys neither.
error_stretch <- function(history, method, growth, effort) {
  last <- history[nrow(history), ]
  span <- last$to - last$from
  reason <- if (isTRUE(last$error > wanted_error)) {
    sprintf("for the Monte Carlo error to fall from %.0f%% to %.0f%%", 100 * last$error, 100 * wanted_error)
  } else {
    "for the chains to agree about the noise and the terms"
  }
  affordable <- affordable_length(history, effort)
  mixes <- isTRUE(last$rhat <= differing_rhat && rhat_falls(history))
  if (!mixes && "chains" %in% method$chosen) {
    more_chains(last, method$chains * method$draws, growth, affordable, reason)
  } else if (affordable >= span / 2) {
    longer_stretch(history, span * (growth - 1), effort, reason)
  }
}

# Whether the last lengthening, if any, cut R-hat's excess at least as the root of the length would.
rhat_falls <- function(history) {
  both <- utils::tail(history, 2)
  growth <- exp(diff(log(both$to - both$from)))
  nrow(both) == 1 || growth == 1 || both$rhat[2] - 1 <= (both$rhat[1] - 1) / sqrt(growth)
}

# The squared error falls as one over the chains' number, however far apart they have settled. They share the `draws`
# equally. NULL if none can be had.
more_chains <- function(last, draws, growth, affordable, reason) {
  most <- last$chains * (1 + affordable * last$chains / last$spent)
  counts <- Filter(function(count) count > last$chains && draws %% count == 0, seq_len(min(most, most_chains)))
  if (length(counts) > 0) {
    count <- c(counts[counts >= last$chains * growth], max(counts))[1]
    label <- cli::pluralize("Adding {count - last$chains} chain{?s}, {reason}")
    list(chains = count, from = last$from, to = last$to, label = as.character(label))
  }
}
