# Judges MCMC chains by what they predict. Weights cannot be compared: each network has many twins.

# Their errors are pooled, so more would cost time and hardly change the estimate.
monitored_predictions <- 60

# Returns a `table` of R-hats and ESSs, and Monte Carlo errors: the `error` of the predictions over their posterior SD,
# and the largest `scale_error` among the log noise and what the terms watch.
diagnose_chains <- function(fit, cores) {
  predictions <- monitor_predictions(fit, probe_rows(fit, ceiling(monitored_predictions / fit$network$outputs)), cores)
  by_chain <- function(values) matrix(values, ncol = fit$method$chains)
  diagnose <- function(values) {
    chains <- by_chain(values)
    # posterior warns when it caps an ESS that exceeds the draws, which is no fault of the chains.
    c(rhat = posterior::rhat(chains), ess = suppressWarnings(posterior::ess_bulk(chains)))
  }
  each <- apply(predictions$link, 1, diagnose)
  # A row that is sure to lie in a point mass has the same prediction in every draw.
  if (!all(is.na(each["rhat", ]))) each <- each[, !is.na(each["rhat", ]), drop = FALSE]
  watched <- watched_terms(fit)
  scalars <- scalar_draws(fit, watched)
  table <- data.frame(rbind(
    "predictions (median)" = apply(each, 1, stats::median),
    "predictions (worst)" = c(max(each["rhat", ]), min(each["ess", ])),
    t(apply(scalars, 1, diagnose))
  ))
  noise_gap <- if (averages_chains(fit)) {
    # Each has a noise of its own, but none should fit far worse than the others.
    half_chain_sd(t(fit$chains$log_likelihood) / sum(case_weights(fit$rows)), fit$method$chains)
  } else if (!is.null(predictions$noise) && learns_noise(fit)) {
    noise_disagreement(fit, log(predictions$noise) / 2)
  }
  list(
    table = table, error = relative_error(predictions$mean, fit$method$chains, chain_founders(fit)),
    scale_error = max(0, noise_gap, field_of(watched, "disagreement")) / sqrt(fit$method$chains)
  )
}

# For each row of draws, its mean's Monte Carlo error. The ESS misses some of what chains differ by, a few chains' means
# can agree by chance, and chains with one of the `founders` in common may be alike. So this is the largest of three
# estimates, each pooled over the rows by `pool`.
mean_errors <- function(values, chains, founders = seq_len(chains), pool = identity) {
  by_ess <- apply(values, 1, function(row) suppressWarnings(posterior::mcse_mean(matrix(row, ncol = chains))))
  means <- rowsum(t(values), rep(seq_len(chains), each = ncol(values) / chains)) / (ncol(values) / chains)
  # The cluster-robust standard error (Liang and Zeger 1986).
  by_cluster <- function(clusters) {
    totals <- rowsum(sweep(means, 2, colMeans(means)), clusters)
    sqrt(colSums(totals^2) * nrow(totals) / (nrow(totals) - 1)) / chains
  }
  pmax(pool(by_ess), pool(by_cluster(seq_len(chains))), pool(by_cluster(founders)), na.rm = TRUE)
}

# Those errors, for draws of the `fit`'s chains.
draw_errors <- function(values, fit) {
  mean_errors(values, fit$method$chains, chain_founders(fit))
}

# The root mean square of those errors over the posterior SDs. A prediction that is certain has neither.
relative_error <- function(values, chains, founders = seq_len(chains)) {
  sds <- apply(values, 1, stats::sd)
  varies <- which(sds > 0)
  if (length(varies) == 0) {
    return(NA_real_)
  }
  values <- values[varies, , drop = FALSE]
  values <- (values - rowMeans(values)) / sds[varies]
  error <- mean_errors(values, chains, founders, function(errors) sqrt(mean(errors^2, na.rm = TRUE)))
  # A seed that had made the shift would be that far from one that had not, and each has half of its square.
  sqrt(error^2 + common_drift(values, chains) / 2)
}

# The mean square of the shift that all chains made from their first halves to their second, beyond what chance would
# give. Chains that drift together agree with each other, but not with another seed's.
common_drift <- function(values, chains) {
  if (chains == 1 || ncol(values) < 2 * chains) {
    return(0)
  }
  halves <- half_chain_means(values, chains)
  shifts <- halves[2 * seq_len(chains), , drop = FALSE] - halves[2 * seq_len(chains) - 1, , drop = FALSE]
  max(0, mean(colMeans(shifts)^2 - apply(shifts, 2, stats::var) / chains))
}

# Where the network gives each row its noise, chains can agree on the average and still differ row by row.
noise_disagreement <- function(fit, log_noise) {
  if (!has_noise_output(fit)) {
    return(half_chain_sd(colMeans(log_noise), fit$method$chains))
  }
  sqrt(mean(half_chain_sd(matrix(log_noise, nrow(log_noise)), fit$method$chains)^2))
}

# The log-likelihood, the family's learned parameters and the terms' own, a named row each.
scalar_draws <- function(fit, watched = watched_terms(fit)) {
  own <- list("log-likelihood" = fit$chains$log_likelihood, learned_parameters(fit))
  do.call(rbind, c(own, unname(lapply(watched, `[[`, "values"))))
}

watched_terms <- function(fit) {
  lapply(terms_with(fit, "watched"), function(watched) watched(fit))
}

# Draws at some rows, as (rows x outputs) x draws, and for numbers, as rows x outputs x draws, the
# variance of the `noise`.
monitor_predictions <- function(fit, rows, cores) {
  definition <- family_definition(fit$family)
  # Imputations that changed from draw to draw would hide the chains' differences.
  mixture <- mixture_source(fit, cores)(filled_rows(fit, rows, 1))
  mean <- component_means(mixture, definition)
  noise <- if (!has_classes(fit)) definition$variance(mixture, mean)
  # A row that is sure to lie in a point mass has no variance.
  if (!is.null(definition$log_probability)) noise <- noise + 1e-4 * stats::median(rowMeans(noise))
  flatten <- function(values) matrix(values, ncol = dim(values)[3])
  list(link = flatten(definition$watched(mixture, mean, noise)), mean = flatten(mean), noise = noise)
}

# Whether the chains' log-likelihoods moved from their first halves to their second by more than they still wander, and
# by enough to matter to a prediction. A chain may be learning, or unlearning the noise. A steady drift makes 3.5 SDs.
is_drifting <- function(fit) {
  if (fit$method$draws < 4) {
    return(FALSE)
  }
  values <- matrix(fit$chains$log_likelihood, fit$method$draws)
  changes <- diff(matrix(half_chain_means(rbind(c(values)), fit$method$chains), 2))
  wandering <- stats::median(apply(utils::tail(values, nrow(values) / 2), 2, stats::sd))
  sqrt(mean(changes^2)) > max(2.5 * wandering, 0.02 * sum(case_weights(fit$rows)))
}

# Stan's limit.
is_divergent <- function(fit) {
  fit$chains$statistics$energy_error > 1000
}
