# The evidence of an MCMC fit, along a ladder of powers of the likelihood. See src/inference/mcmc/tempering.h.

# Their spread gives the standard error.
ladder_chains <- 4L

# Between rungs, the log of the tempered likelihood changes by this many of its standard deviations, but the power by
# at most that factor.
rung_spacing <- 0.7
widest_rung <- 3
most_rungs <- 1000

# The ladder ends where this share of the prior's draws would be effective as importance samples.
least_prior_share <- 0.05

# Of the effort, for the pass that chooses the rungs.
pilot_share <- 0.08

# With a larger standard error, a Bayes factor would be unsure by more than a factor of 7. The effort's limit keeps
# the counts of moves within integers.
most_evidence_error <- 1
most_evidence_effort <- 10000

sampled_evidence <- function(fit, effort, run) {
  check_has_evidence(fit)
  if (has_identified_weights(fit)) effort <- 6 * effort
  problem <- core_problem(fit)
  show <- progress_shower(run, "Estimating the evidence")
  references <- reference_priors(fit)
  settings <- c(references, list(seed = fit$seed, stage = -1000L, draws = as.integer(ceiling(200 * effort))))
  prior <- do.call(rbind, dispatch_tasks(
    "prior", problem, settings, numbered_tasks(8), run, function(fraction) show(0)
  ))
  foot <- ladder_foot(prior)
  budget <- effort * sampled_steps(fit) / ladder_chains / rung_steps(fit)
  # The log-likelihood's SD, times the power, falls from the fit's to under 1. That tells about how many rungs there
  # are.
  sd <- stats::median(apply(matrix(fit$chains$log_likelihood, fit$method$draws), 2, stats::sd))
  expected <- 5 - log(foot$power) * (sd + 1) / 2 / rung_spacing
  step <- rung_sampler(fit, problem, references, run, function(moves) show(min(moves / budget, 0.99)))
  # The rungs have moves of their own, whichever kind the fit had.
  states <- lapply(fit$chains$states, function(state) state[!names(state) %in% c("momenta", "log_factor")])
  pilot <- pilot_ladder(step, rep_len(states, ladder_chains), foot$power, pilot_share * budget / expected)
  moves <- (budget - pilot[[1]]$spent) / 2 * rung_shares(pilot)
  climb <- function(start, rungs) {
    Reduce(function(last, k) step(last, pilot[[k]]$power, moves[k]), rungs, start, accumulate = TRUE)[-1]
  }
  up <- climb(pilot[[1]], seq_along(pilot))
  down <- climb(up[[length(up)]], rev(seq_along(pilot)))
  path <- ladder_estimate(ladder_ratios(rev(down)), ladder_ratios(up))
  se <- sqrt(path$se^2 + foot$se^2)
  if (!isTRUE(se <= most_evidence_error)) {
    refuse_evidence(paste("its standard error would be", signif(se, 2)))
  }
  structure(path$value + foot$value + references$constant + fit$chains$log_likelihood_constant, se = se)
}

# For each of the family's parameters, the `shape` and `rate` of a gamma that is a little wider than its posterior. The
# `constant` is what the core leaves out of the log of their own priors' ratio to those.
reference_priors <- function(fit) {
  table <- fit_parameter_table(fit)
  references <- table[c("shape", "rate")]
  own <- which(table$shape > 0 & !table$moves)
  excess <- fit$family_parameters[own, , drop = FALSE] - table$least[own]
  references$rate[own] <- rowMeans(excess) / (2 * apply(excess, 1, stats::var))
  references$shape[own] <- references$rate[own] * rowMeans(excess)
  constant <- function(gamma) sum(gamma$shape[own] * log(gamma$rate[own]) - lgamma(gamma$shape[own]))
  c(references, constant = constant(table) - constant(references))
}

check_has_evidence <- function(fit) {
  if (any(has_missing(fit$rows))) {
    refuse(c(
      "The evidence needs complete predictors, since imputations have no probability of their own.",
      i = "Compare models by {.fn loo::kfold}, or fit them all to the same complete rows."
    ))
  }
  if (fit$chains$moves$rotated && length(fit$network$hidden) > 1) {
    refuse(c(
      "The evidence cannot be estimated, since with two layers and so many rows the chains do not mix.",
      i = "Compare models by {.fn loo::kfold}."
    ))
  }
  if (is_unreliable(fit)) refuse_evidence("the fit's own chains have not converged")
}

refuse_evidence <- function(reason) {
  refuse(c(
    "The evidence cannot be estimated well enough: {reason}.",
    i = "A larger {.arg effort}, longer chains or fewer {.arg hidden} units may do. Or compare models by
         {.fn loo::kfold}."
  ))
}

# The lowest rung's `power`, and the log `value` of its normalising constant, from the `prior`'s independent draws.
ladder_foot <- function(prior) {
  colnames(prior) <- c("log_likelihood", "log_factor")
  prior[is.na(prior[, 1]), 1] <- -Inf
  log_weights <- function(power) prior[, "log_factor"] + power * prior[, "log_likelihood"]
  share <- function(logs) 1 / mean(exp(2 * (logs - log_mean_exp(rbind(logs)))))
  powers <- 2^-(0:80)
  shares <- vapply(powers, function(power) share(log_weights(power)), 1)
  # The factor alone can rule out most draws.
  power <- powers[which(shares >= min(least_prior_share, shares[length(shares)] / 2))[1]]
  if (is.na(power)) refuse_evidence("the likelihood overflows at nearly all of the prior's draws")
  logs <- rbind(log_weights(power), prior[, "log_factor"])
  means <- log_mean_exp(logs)
  list(
    power = power, value = means[1] - means[2],
    se = stats::sd(exp(logs[1, ] - means[1]) - exp(logs[2, ] - means[2])) / sqrt(nrow(prior))
  )
}

# A draw is one Hamiltonian move of so many steps, since its log-likelihood costs nothing more.
rung_steps <- function(fit) {
  if (has_identified_weights(fit)) 12L else 48L
}

# The fit's own leapfrog steps, and what a small one's other work is worth in them. One that did not record them is
# taken to have had the usual 48 for each draw.
sampled_steps <- function(fit) {
  chains <- fit$chains
  each <- mean(replace(chains$statistics$steps, is.na(chains$statistics$steps), 48)) / chains$moves$pace
  other <- min(1e5, 6e8 / nrow(fit$rows$frame) / nrow(fit$parameters) / fit$network$outputs^2)
  # A run that stopped as soon as its predictions allowed is too short for an evidence.
  pace <- max(chains$moves$pace, if ("draws" %in% fit$method$chosen) 1)
  each * sum(chains$warmup + fit$method$draws * pace) + other
}

# A function from the `last` rung to one at that `power`, after so many `moves` of each chain. A rung has the chains'
# `states`, their log-likelihoods as `values`, its `number` and the moves `spent` so far.
rung_sampler <- function(fit, problem, references, run, show) {
  constants <- family_definition(fit$family)$constants
  function(last, power, moves) {
    moves <- max(moves, 10)
    settings <- c(references, list(
      steps = rung_steps(fit), power = power, warmup = as.integer(sqrt(2 * moves)),
      draws = as.integer(moves - sqrt(2 * moves)), seed = fit$seed, stage = -1001L - last$number
    ))
    # A penalty on the outputs is part of the prior, so the power must leave it as it is.
    response <- replace(fit$response, "penalty", (fit$response$penalty %||% 1) / power)
    if (!is.null(constants)) problem$constants <- constants(response, fit$scaling)
    results <- dispatch_tasks(
      "rung", problem, settings, resumed_tasks(last$states), run,
      function(fraction) show(last$spent + fraction * moves)
    )
    list(
      power = power, states = lapply(results, `[[`, "state"), number = last$number + 1L, spent = last$spent + moves,
      values = matrix(field_of(results, "log_likelihood"), ncol = ladder_chains)
    )
  }
}

# Rungs from the `lowest` power up, found on a quick way down from the posterior.
pilot_ladder <- function(step, states, lowest, moves) {
  rungs <- list(step(list(states = states, number = 0L, spent = 0), 1, moves))
  while ((last <- rungs[[1]])$power > lowest) {
    if (length(rungs) > most_rungs) refuse_evidence("the posterior is too far from the prior")
    sd <- last$power * min(stats::sd(last$values), 2 * sqrt(mean(apply(last$values, 2, stats::var))))
    rungs <- c(list(step(last, max(last$power / min(1 + rung_spacing / sd, widest_rung), lowest), moves)), rungs)
  }
  rungs
}

# The rungs' shares of the effort, in proportion to their errors (Neyman 1934). Those are largest where the network
# first finds its signal, which chains on the way up do a few rungs later.
rung_shares <- function(rungs) {
  errors <- apply(ladder_ratios(rungs), 2, stats::var)
  near <- function(rung) errors[intersect(rung + -4:1, seq_along(errors))]
  errors <- sqrt(vapply(seq_along(rungs), function(rung) mean(near(rung)), 1))
  # A quick pass tells them only roughly, so half is spread evenly.
  (prop.table(errors) + 1 / length(errors)) / 2
}

# chains x steps: the log ratios of the normalising constants of neighbouring `rungs`, whose powers rise.
ladder_ratios <- function(rungs) {
  vapply(seq_along(rungs)[-1], function(upper) {
    half <- (rungs[[upper]]$power - rungs[[upper - 1]]$power) / 2
    log_mean_exp(half * t(rungs[[upper - 1]]$values)) - log_mean_exp(-half * t(rungs[[upper]]$values))
  }, numeric(ladder_chains))
}

# The chains' totals give a standard error that misses nothing but is rough. The steps' give a precise one that misses
# what lasts from rung to rung.
ladder_estimate <- function(down, up) {
  variance <- function(ratios) {
    max(stats::var(rowSums(ratios)), sum(apply(ratios, 2, stats::var))) / ladder_chains
  }
  totals <- c(sum(down), sum(up)) / ladder_chains
  # Lag biases the two in opposite ways, and the truth could lie anywhere between them.
  list(value = mean(totals), se = sqrt((variance(down) + variance(up)) / 4 + diff(totals)^2 / 12))
}
