# Samples in rounds, until the Monte Carlo error of predictions is small enough. The decisions read nothing but the
# draws, so a seed gives one result.
#
# Lengths are in draws of warm-up. A round's `plan` has the `chains` that there will be, and the span `from`, `to` of
# their lengths after warm-up over which draws are kept.

# Four can show that chains differ, and fill most laptops' cores. With forty, each keeps only 25 draws.
first_chains <- 4L
most_chains <- 40L

# For each of the first chains. Those with a metric from the descent stay far apart, so their draws add little.
usual_draws <- c(scaled = 250L, rotated = 50L)

# The first round's length. A linear model's steps cost little, and its coefficients are read more closely.
first_spans <- c(linear = 125, scaled = 90, rotated = 30)

# Even independent draws leave an error of one over their root. Below this one, more than the usual draws are kept.
finest_usual_error <- 0.05

sample_in_rounds <- function(model, run) {
  chooses <- "draws" %in% model$method$chosen
  count <- if ("chains" %in% model$method$chosen) first_chains else model$method$chains
  problem <- chain_problem(model)
  problem$withheld <- which(core_rows(model, c(model$rows, list(withheld = withheld_rows(model))))$withheld)
  settings <- chain_settings(model, problem)
  span <- settings$draws
  if (chooses) {
    geometry <- if (settings$rotated) "rotated" else "scaled"
    settings$draws <- as.integer(usual_draws[[geometry]] * ceiling((finest_usual_error / model$method$error)^2))
    span <- first_spans[[if (length(model$network$hidden) == 0) "linear" else geometry]]
  }
  model$method[c("chains", "draws")] <- list(count, settings$draws)
  check_draw_memory(model, settings$draws)
  total <- as.numeric(count) * settings$draws
  first <- list(chains = count, from = 0, to = span, label = "Sampling")
  saved <- resume_sampling(model, problem, settings, run, list(chains = list(), plan = first))
  repeat {
    plan <- saved$plan
    draws <- as.integer(total / plan$chains)
    saved$chains <- run_round(problem, settings, saved, draws, run)
    model$method[c("chains", "draws")] <- list(plan$chains, draws)
    settings$pace <- (plan$to - plan$from) / draws
    result <- mcmc_result(model, saved$chains, settings, run)
    saved$history <- rbind(saved$history, round_record(draft_fit(model, result), plan, saved$history))
    saved$effort <- saved$effort %||% model$method$effort %||% default_effort(draft_fit(model, result), plan)
    method <- replace(model$method, "error", if (averages_chains(draft_fit(model, result))) Inf else model$method$error)
    saved$plan <- if (chooses) next_round(saved$history, method, saved$effort, total)
    saved$turns <- NULL
    if (is.null(saved$plan)) break
  }
  result$chains$stretches <- saved$history
  c(result, list(method = model$method))
}

# The chains at the end of the `saved` round, with so many `draws` each. It adds either chains or length.
run_round <- function(problem, settings, saved, draws, run) {
  plan <- saved$plan
  chains <- saved$chains
  last <- utils::tail(saved$history, 1)
  settings$pace <- (plan$to - plan$from) / draws
  # continue_sampling() counts its stages up from one.
  settings$stage <- -NROW(saved$history)
  if (plan$chains > length(chains)) {
    settings$draws <- draws
    added <- run_chains(problem, settings, further_tasks(problem, chains, plan$chains), saved, run)
    return(c(lapply(chains, function(chain) replace(chain, "draws", list(thinned(chain$draws, draws)))), added))
  }
  settings[c("warmup", "draws")] <- list(0L, as.integer(round((plan$to - last$to) / settings$pace)))
  later <- run_chains(problem, settings, resumed_tasks(lapply(chains, `[[`, "state")), saved, run)
  Map(chains, later, f = function(chain, turn) {
    replace(after_draws(thinned(chain$draws, draws - settings$draws), turn), "warmup", chain$warmup)
  })
}

# Tasks that bring the `chains` to a `count`. An input starts at the scale that the task's founder has learned for it,
# if that is wider than usual. The strong inputs are then fitted at once, while the others can still show what is left.
# An input that the founder has switched off must not start so, or every chain would miss what the founder missed.
further_tasks <- function(problem, chains, count) {
  of_inputs <- problem$prior$labels$kind == "input"
  lapply(numbered_tasks(count)[seq(length(chains) + 1, count)], function(task) {
    if (length(chains) > 0) {
      task$state <- list(most_precisions = ifelse(of_inputs, chains[[founder_of(task$index)]]$state$precisions, Inf))
    }
    task
  })
}

founder_of <- function(chain) {
  (chain - 1) %% first_chains + 1
}

# For each of a fit's chains, the one whose scales it was given, which may be itself.
chain_founders <- function(fit) {
  chains <- seq_len(fit$method$chains)
  if ("chains" %in% fit$method$chosen) founder_of(chains) else chains
}

# A row to follow the `history`. `scales` is above 1 if they would bring a warning. `spent` is the length of all chains,
# of which further ones skip any draws that were dropped.
round_record <- function(fit, plan, history) {
  diagnostics <- fit$chains$diagnostics
  dropped <- plan$from * c(history$chains[history$from == plan$from], plan$chains)[1]
  data.frame(
    plan[c("chains", "from", "to")], rhat = diagnostics$table$rhat[1], error = diagnostics$error,
    scales = excess_scale_error(diagnostics), drifts = is_drifting(fit),
    spent = sum(fit$chains$warmup + plan$to - plan$from) + dropped
  )
}

# At the usual error, sampling may cost so many times its first round, but no more rows x weights x steps than the
# budget, unless that leaves less than the least.
effort_range <- c(3, 16)
work_budget <- 6e11

# From the fit after its first round, whose `plan` is given. A smaller error is allowed as much more as it needs.
default_effort <- function(fit, plan) {
  chains <- fit$chains
  steps <- sum(chains$warmup + plan$to) * mean(chains$statistics$steps) / chains$moves$pace
  work <- steps * nrow(fit$rows$frame) * nrow(fit$parameters)
  # A long descent makes any fit slow.
  allowed <- if (chains$moves$rotated) 0 else work_budget / work
  min(max(allowed, effort_range[1]), effort_range[2]) * max(1, usual_error() / fit$method$error)^2
}

usual_error <- function() {
  formals(method_mcmc)$error
}

# Above this median R-hat, a longer run would have to be many times as long.
apart_rhat <- 1.25

# The next round, or NULL to stop. Its chains share the `draws` equally.
next_round <- function(history, method, effort, draws) {
  last <- history[nrow(history), ]
  # How many times as many draws each condition asks for. The excess of R-hat falls as one over the chains' length.
  asked <- c(error = (last$error / method$error)^2, scales = last$scales^2, rhat = (last$rhat - 1) / (method$rhat - 1))
  if (!any(asked > 1, na.rm = TRUE)) {
    return(NULL)
  }
  reason <- switch(names(which.max(asked)),
    error = sprintf("for the Monte Carlo error to fall from %.0f%% to %.0f%%", 100 * last$error, 100 * method$error),
    scales = "for the chains to agree about the noise and the terms",
    rhat = sprintf("for R-hat to fall from %.3f to %.3f", last$rhat, method$rhat)
  )
  # The estimates are rough, and a round that just falls short costs another.
  growth <- max(2, 1.2 * asked, na.rm = TRUE)
  span <- last$to - last$from
  left <- effort * history$spent[1] - last$spent
  longer <- function(added, from, why) {
    list(chains = last$chains, from = from, to = last$to + added, label = paste("Running longer,", why))
  }
  # More chains lower the errors, but not R-hat.
  chain_growth <- max(asked[c("error", "scales")])
  apart <- isTRUE(chain_growth > 1 && (last$rhat > apart_rhat || !length_helps(history)))
  adds_chains <- apart && "chains" %in% method$chosen && last$chains < most_chains
  # A drift slows down without end. So it is followed once, if that leaves enough for any further chains.
  needed <- (last$spent + 2 * span * last$chains) * if (adds_chains) chain_growth else 1
  if (last$drifts && last$from == 0 && needed <= last$spent + left) {
    return(longer(2 * span, last$to, "until the chains stop drifting"))
  }
  added <- min(span * min(growth - 1, 3), left / last$chains)
  if (adds_chains) more_chains(last, draws, chain_growth, left, reason) else if (added >= span / 4) {
    longer(added, last$from, reason)
  }
}

# Whether each lengthening so far cut the squared error at least as the root of the length would.
length_helps <- function(history) {
  growth <- diff(log(history$to - history$from))
  all((-2 * diff(log(history$error)) >= growth / 2)[growth > 0 & diff(history$from) == 0])
}

# The squared error falls as one over the chains' number, however far apart they have settled. They share the `draws`
# equally. NULL if the effort that is `left` buys none.
more_chains <- function(last, draws, growth, left, reason) {
  most <- min(last$chains * (1 + left / last$spent), most_chains)
  counts <- Filter(function(count) count > last$chains && draws %% count == 0, seq_len(most))
  if (length(counts) > 0) {
    count <- c(counts[counts >= last$chains * max(growth, 1.2)], max(counts))[1]
    label <- cli::pluralize("Adding {count - last$chains} chain{?s}, {reason}")
    list(chains = count, from = last$from, to = last$to, label = as.character(label))
  }
}
