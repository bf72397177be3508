# Judges MCMC chains by what they predict. Weights cannot be compared: each network has many twins.

monitored_predictions <- 60

# Returns the diagnostics `table`, some predictions' `traces`, and the chains' `disagreement`.
diagnose_chains <- function(fit, cores) {
  predictions <- monitor_predictions(fit, probe_rows(fit, ceiling(monitored_predictions / fit$network$outputs)), cores)
  by_chain <- function(values) matrix(values, ncol = fit$method$chains)
  diagnose <- function(values) {
    chains <- by_chain(values)
    # posterior warns when it caps an ESS that exceeds the draws, which is no fault of the chains.
    c(rhat = posterior::rhat(chains), ess = suppressWarnings(posterior::ess_bulk(chains)))
  }
  each <- apply(predictions$link, 1, diagnose)
  scalars <- scalar_draws(fit)
  table <- data.frame(rbind(
    "predictions (median)" = apply(each, 1, stats::median),
    "predictions (worst)" = c(max(each["rhat", ]), min(each["ess", ])),
    t(apply(scalars, 1, diagnose))
  ))
  gaps <- half_chain_sd(predictions$mean, fit$method$chains) / predictions$sd
  learns_noise <- !has_classes(fit) && (learned_count(fit) > 0 || mean_count(fit$network) < fit$network$outputs)
  noise_gap <- if (learns_noise) noise_disagreement(fit, predictions$log_noise)
  noise_gap <- max(0, noise_gap, from_terms(fit, "disagreement"))
  list(table = table, disagreement = c(predictions = sqrt(mean(gaps^2)), noise = noise_gap))
}

# Where the network gives each row its noise, chains can agree on the average and still differ row by row.
noise_disagreement <- function(fit, log_noise) {
  if (mean_count(fit$network) == fit$network$outputs) {
    return(half_chain_sd(colMeans(log_noise), fit$method$chains))
  }
  sqrt(mean(half_chain_sd(matrix(log_noise, nrow(log_noise)), fit$method$chains)^2))
}

# The log-likelihood, the family's learned parameters and the terms' own, a named row each.
scalar_draws <- function(fit) {
  rbind(
    "log-likelihood" = fit$chains$log_likelihood, learned_parameters(fit), from_terms(fit, "scalars", combine = rbind)
  )
}

# Draws at some rows, as (rows x outputs) x draws, with the predictive `sd`
# and, as rows x outputs x draws, the `log_noise` of a new observation.
monitor_predictions <- function(fit, rows, cores) {
  definition <- family_definition(fit$family)
  # Imputations that changed from draw to draw would hide the chains' differences.
  mixture <- mixture_source(fit, cores)(filled_rows(fit, rows, 1))
  mean <- component_means(mixture, definition)
  noise <- definition$variance(mixture, mean)
  variance <- noise + (mean - c(average_components(mean)))^2
  # A softmax ignores a shift of all its outputs, so that shift is not watched.
  link <- if (definition$link == "softmax") log(mean) else mixture$mean
  if (definition$link == "learned") {
    # Each draw has a link scale of its own. A row that is sure to lie in a point mass has no variance.
    noise <- noise + 1e-4 * stats::median(rowMeans(noise))
    link[, 1, ] <- mean
    link[, 2, ] <- noise
  }
  flatten <- function(values) matrix(values, ncol = dim(values)[3])
  list(
    link = flatten(link), mean = flatten(mean), sd = sqrt(c(average_components(variance))),
    log_noise = log(noise) / 2
  )
}

# For each row of draws, the standard deviation of the half-chains' means. Halves reveal drift.
half_chain_sd <- function(values, chains) {
  half <- ceiling(2 * chains * seq_len(ncol(values)) / ncol(values))
  means <- rowsum(t(values), half) / c(table(half))
  apply(means, 2, stats::sd)
}

# "converged", "usable", "rough" or "unreliable". A half-chain that strays by a quarter of the predictive
# standard deviation, or whose noise is a quarter larger, would visibly move the intervals.
convergence_status <- function(fit) {
  diagnostics <- fit$chains$diagnostics
  rhat <- diagnostics$table$rhat
  typical <- rhat[1]
  acceptance <- colMeans(matrix(fit$chains$statistics$acceptance, fit$method$draws))
  if (anyNA(rhat) || typical > 1.1 || min(acceptance) < 0.1 ||
        max(rhat) > 1.1 && max(diagnostics$disagreement) > 0.25) {
    return("unreliable")
  }
  if (typical > 1.03) {
    return("rough")
  }
  enough <- isTRUE(all(diagnostics$table$ess >= 100))
  if (typical <= 1.01 && max(rhat) <= 1.05 && enough) "converged" else "usable"
}

# Stan's limit.
is_divergent <- function(fit) {
  fit$chains$statistics$energy_error > 1000
}

convergence_sentences <- function(fit) {
  diagnostics <- fit$chains$diagnostics
  table <- diagnostics$table
  slowest <- order(-table$rhat, na.last = FALSE)[1]
  figures <- sprintf(
    "Median R-hat of predictions is %.2f; the largest R-hat is %.2f, for %s, and the least ESS is %.0f.",
    table$rhat[1], table$rhat[slowest], sub("^predictions.*", "one prediction", row.names(table)[slowest]),
    min(table$ess)
  )
  divergent <- sum(is_divergent(fit), na.rm = TRUE)
  if (divergent > 0) {
    figures <- paste(figures, sprintf("A move diverged in %d of %d draws.", divergent, ncol(fit$parameters)))
  }
  gap <- sprintf(
    "Their predictions differ by %.0f%% of the predictive standard deviation.",
    100 * diagnostics$disagreement[["predictions"]]
  )
  switch(convergence_status(fit),
    converged = paste("the chains agree.", figures),
    usable = paste(
      "the chains have not fully mixed, but agree well enough to predict.", gap, figures,
      "Intervals for the noise and the scales are rough; continue_sampling() refines them."
    ),
    rough = paste(
      "the chains agree only roughly, so a longer run may predict a little better.", gap, figures,
      longer_run_advice(fit)
    ),
    unreliable = paste(
      "the chains disagree, or are too short to tell, so predictions may change with the seed.",
      gap, figures, longer_run_advice(fit)
    )
  )
}

longer_run_advice <- function(fit) {
  sprintf(
    "Run longer, with method = method_mcmc(warmup = %d, draws = %d), or use continue_sampling().",
    max(4 * max(fit$chains$warmup), warmup_range[1]),
    max(4 * fit$method$draws, formals(method_mcmc)$draws)
  )
}
