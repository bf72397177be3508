# What an MCMC fit tells its user of its chains: how large their Monte Carlo error is, and what would reduce it.

# Of the predictions' posterior SD. Two seeds' means then differ by over a quarter of it.
tolerable_error <- 0.2

# Above this median R-hat, the chains are not samples of one distribution.
differing_rhat <- 1.1

least_acceptance <- function(fit) {
  min(colMeans(matrix(fit$chains$statistics$acceptance, fit$method$draws)))
}

# The error of the noise and the terms' parameters, over what can be tolerated, if some R-hat shows that it is real.
excess_scale_error <- function(diagnostics) {
  isTRUE(max(diagnostics$table$rhat) > differing_rhat) * diagnostics$scale_error / 0.125
}

# "unknown", "stuck", "predictions" or "scales"; or NULL if nothing is wrong.
chain_fault <- function(fit) {
  diagnostics <- fit$chains$diagnostics
  rhat <- diagnostics$table$rhat
  faults <- c(
    unknown = anyNA(c(rhat, diagnostics$error)), stuck = least_acceptance(fit) < 0.1,
    predictions = diagnostics$error > tolerable_error,
    scales = excess_scale_error(diagnostics) > 1
  )
  if (any(faults, na.rm = TRUE)) names(which(faults))[1]
}

is_unreliable <- function(fit) {
  !is.null(chain_fault(fit))
}

convergence_sentences <- function(fit) {
  fault <- chain_fault(fit) %||% "none"
  if (fault == "unknown") {
    return(paste("the chains are too short or too still to tell their error.", sampling_advice(fit, "Fit")))
  }
  diagnostics <- fit$chains$diagnostics
  rhat <- diagnostics$table$rhat[1]
  divergent <- sum(is_divergent(fit), na.rm = TRUE)
  notes <- c(
    sprintf("median R-hat %.2f", rhat),
    if (divergent > 0) cli::pluralize("{divergent} draw{?s} had a divergence")
  )
  size <- sprintf(
    "the Monte Carlo error of predictions is %.0f%% of their posterior SD (%s)%s.",
    100 * diagnostics$error, paste(notes, collapse = "; "),
    if (rhat > differing_rhat) ", and they average chains that differ, which is not the exact posterior" else ""
  )
  slowest <- slowest_quantity(diagnostics$table)
  paste(size, switch(fault,
    stuck = sampling_advice(fit, "A chain rejected nearly all of its moves, so fit"),
    predictions = sampling_advice(fit, "They will change with the seed, so fit"),
    scales = sampling_advice(fit, "The chains disagree about the noise or a term's parameters, so fit"),
    none = paste0("That is small enough for most uses", if (!is.null(slowest)) paste(", but", slowest), ".")
  ))
}

# In words, the quantity that has mixed worst, unless all have mixed well.
slowest_quantity <- function(table) {
  if (max(table$rhat) <= 1.05 && isTRUE(min(table$ess) >= 100)) {
    return(NULL)
  }
  row <- if (max(table$rhat) > 1.05) which.max(table$rhat) else which.min(replace(table$ess, is.na(table$ess), 0))
  name <- sub("^predictions.*", "the slowest prediction", row.names(table)[row])
  unmixed <- table$rhat[row] > differing_rhat
  state <- if (unmixed) "has not mixed, so its interval is unreliable" else "has a rough interval"
  sprintf("%s %s (R-hat %.2f, ESS %.0f)", name, state, table$rhat[row], table$ess[row])
}

# Chains that have settled apart gain from their number, and all others from their length.
sampling_advice <- function(fit, opening) {
  diagnostics <- fit$chains$diagnostics
  chains <- fit$method$chains
  warmup <- max(fit$chains$warmup)
  span <- fit$method$draws * fit$chains$moves$pace
  growth <- min(16, max(2, ceiling((diagnostics$error / wanted_error)^2), na.rm = TRUE))
  settings <- if (warmup < warmup_range[1] || span < min(usual_draws) / 2) {
    "method_mcmc(), whose chains run for as long as they need"
  } else if (least_acceptance(fit) < 0.1 || is_drifting(fit)) {
    sprintf("method_mcmc(warmup = %d), for the chains to settle first", 4 * warmup)
  } else if (isTRUE(diagnostics$table$rhat[1] > differing_rhat)) {
    sprintf(
      "method_mcmc(chains = %d, draws = %.0f), since more chains help more than longer ones", growth * chains, span
    )
  } else {
    sprintf(
      "method_mcmc(chains = %d, draws = %.0f)%s", chains, growth * span,
      if (is_survey(fit)) "" else ", or use continue_sampling()"
    )
  }
  paste0(opening, " again with method = ", settings, ".")
}
