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

# On many rows, no affordable run makes the chains agree. So a small error is sought only if it is asked for.
averages_chains <- function(fit) {
  fit$chains$moves$rotated && fit$method$error >= usual_error()
}

# "unknown", "stuck", "predictions", "scales" or "coverage"; or NULL if nothing is wrong.
chain_fault <- function(fit) {
  diagnostics <- fit$chains$diagnostics
  rhat <- diagnostics$table$rhat
  faults <- c(
    unknown = anyNA(c(rhat, diagnostics$error)), stuck = least_acceptance(fit) < 0.1,
    predictions = diagnostics$error > tolerable_error && !averages_chains(fit),
    scales = excess_scale_error(diagnostics) > 1, coverage = is_miscalibrated(fit$response$calibration)
  )
  if (any(faults, na.rm = TRUE)) names(which(faults))[1]
}

is_unreliable <- function(fit) {
  !is.null(chain_fault(fit))
}

convergence_sentences <- function(fit) {
  fault <- chain_fault(fit) %||% "none"
  if (fault == "unknown") {
    cause <- "the chains are too short, or moved too little, to estimate their error."
    return(paste(cause, sampling_advice(fit, "Fit")))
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
  paste(collapse = " ", c(size, calibration_sentence(fit$response$calibration), switch(fault,
    stuck = sampling_advice(fit, "A chain rejected nearly all of its moves, so fit"),
    predictions = sampling_advice(fit, "The predictions will change with the seed, so fit"),
    scales = sampling_advice(fit, "The chains disagree about the noise or a term's parameters, so fit"),
    coverage = "So prediction intervals cannot be relied on. Try another family.",
    none = averaging_advice(fit) %||% remaining_doubts(fit, divergent)
  )))
}

averaging_advice <- function(fit) {
  if (averages_chains(fit) && fit$chains$diagnostics$table$rhat[1] > differing_rhat) {
    paste0(
      "With so many rows, chains always differ. Their differences count as uncertainty, so the intervals of effects ",
      "are approximate. To halve the error, fit again with method = method_mcmc(chains = ", 4 * fit$method$chains, ")."
    )
  }
}

# What is left to say once the predictions are precise enough. It reassures only if nothing has failed.
remaining_doubts <- function(fit, divergent) {
  table <- fit$chains$diagnostics$table
  row <- if (max(table$rhat) > 1.05) which.max(table$rhat) else which.min(replace(table$ess, is.na(table$ess), 0))
  slowest <- sprintf(
    "%s (R-hat %.2f, ESS %.0f)", quantity_in_words(fit, row.names(table)[row]), table$rhat[row], table$ess[row]
  )
  if (table$rhat[row] > differing_rhat) {
    paste0("The chains disagree about ", slowest, ". ", sampling_advice(fit, "For a result to report, fit"))
  } else if (divergent > 0) {
    "A divergence is a move that failed numerically, which can bias the draws. Check that another seed agrees."
  } else if (table$rhat[row] > 1.05 || !isTRUE(table$ess[row] >= 100)) {
    paste0("That is small enough for most uses, but the interval for ", slowest, " is imprecise.")
  } else {
    "That is small enough for most uses."
  }
}

# From a row's `name` in the table of diagnostics.
quantity_in_words <- function(fit, name) {
  kinds <- c(
    "^predictions .median." = "a typical prediction", "^predictions .worst." = "the least settled prediction",
    "^log-likelihood$" = "the training rows' log-likelihood", "^sigma" = "the size of the noise"
  )
  words <- unlist(unname(terms_with(fit, "words")))
  kinds[names(words)] <- paste(words, name)
  c(kinds[vapply(names(kinds), grepl, NA, name)], "the shape of the response's distribution")[[1]]
}

# Chains that have settled apart gain from their number, and all others from their length.
sampling_advice <- function(fit, opening) {
  diagnostics <- fit$chains$diagnostics
  chains <- fit$method$chains
  warmup <- max(fit$chains$warmup)
  span <- fit$method$draws * fit$chains$moves$pace
  growth <- min(16, max(2, ceiling((diagnostics$error / usual_error())^2), na.rm = TRUE))
  least <- if (fit$chains$moves$rotated) descent_warmup(Inf) else warmup_range[1]
  settings <- if (warmup < least || span < min(usual_draws) / 2) {
    "method_mcmc(), whose chains run for as long as they need"
  } else if (least_acceptance(fit) < 0.1 || is_drifting(fit)) {
    sprintf("method_mcmc(warmup = %d), for the chains to settle first", 4 * warmup)
  } else if (has_error_to_spare(fit)) {
    sprintf("method_mcmc(error = %s)", format(max(signif(diagnostics$error / 2, 1), 0.01)))
  } else if (isTRUE(diagnostics$table$rhat[1] > differing_rhat)) {
    sprintf(
      "method_mcmc(chains = %d, draws = %.0f), since more chains help more than longer ones", growth * chains, span
    )
  } else {
    sprintf(
      "method_mcmc(chains = %d, draws = %.0f)%s", chains, growth * span,
      if (is_adjusted(fit)) "" else ", or use continue_sampling()"
    )
  }
  paste0(opening, " again with method = ", settings, ".")
}

# Whether sampling stopped at the error that was asked for, with chains that mix. A smaller one then runs them longer.
has_error_to_spare <- function(fit) {
  diagnostics <- fit$chains$diagnostics
  "draws" %in% fit$method$chosen &&
    isTRUE(diagnostics$error <= fit$method$error && diagnostics$table$rhat[1] <= differing_rhat)
}
