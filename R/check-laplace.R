# Whether the data are enough for a Gaussian around a mode, with the noise and scales taken as known.

# Each fitted share of the rows needs this many left over. In simulations, 90% intervals often covered less
# than 80% with fewer.
spare_rows_needed <- data.frame(share = c(0, 0.4, 0.7), rows = c(15, 100, Inf))

too_few_rows <- function(fit) {
  estimates_noise <- learned_count(fit) > 0 || mean_count(fit$network) < fit$network$outputs
  rows <- sum(case_weights(fit$rows))
  used <- mean(fit$modes$effective_parameters) / mean_count(fit$network)
  short <- any(used >= spare_rows_needed$share * rows & rows - used < spare_rows_needed$rows)
  if (short && (estimates_noise || !has_identified_weights(fit))) {
    paste(
      format(rows), "rows are too few for the Laplace approximation with", round(used, 1),
      "effective parameters, so its uncertainty may be far out; use method = \"mcmc\"."
    )
  }
}

# What the Gaussian adds to each mean's total over the training rows, as it passes through a curved link.
# The exact posterior's totals stay about where the mode's are.
excess_totals <- function(fit, cores) {
  definition <- family_definition(fit$family)
  if (definition$link %in% c("identity", "learned")) {
    return(NULL)
  }
  excess <- over_blocks(fit, slice_rows(fit$rows, representative_rows(fit, 200)), function(mixture, block) {
    posterior_mean(mixture, definition) - average_components(component_means(mixture, definition))
  }, cores)
  sum(case_weights(fit$rows)) * colMeans(excess)
}

too_few_events <- function(fit) {
  if (is.null(fit$excess_totals)) {
    return(NULL)
  }
  weights <- case_weights(fit$rows)
  totals <- colSums(weights * fit$rows$observed$targets)
  rarer <- if (has_classes(fit)) pmin(totals, sum(weights) - totals) else totals
  # An error is told if it passes both a count's standard deviation and a quarter of the count.
  errors <- abs(fit$excess_totals) / pmax(sqrt(rarer + 1), rarer / 4)
  worst <- which.max(errors)
  if (errors[worst] > 1) {
    paste0(
      "The Laplace approximation is too wide for these data: it expects a total of about ",
      format(signif(totals[worst] + fit$excess_totals[worst], 3)), " for `", fit$response$means[worst],
      "`, where they have ", format(totals[worst]), "; use method = \"mcmc\"."
    )
  }
}

# Three signs of a poor fit, each NA where it does not apply:
#   underconfidence  what the Gaussian takes from the probability of a training row's likeliest class, on average
#   noise_gap        the standard deviation over the modes of the noise's logarithm
#   uncertainty      the predictive variance at rows that the fit has not seen, over the response's own
diagnose_laplace <- function(fit, cores) {
  diagnostics <- c(underconfidence = NA, noise_gap = NA, uncertainty = NA)
  definition <- family_definition(fit$family)
  if (length(fit$network$hidden) == 0) {
    return(diagnostics)
  }
  if (has_classes(fit)) {
    labels <- has_support(fit, c("trials", "binary"))
    certainty <- function(p) if (labels) pmax(p, 1 - p) else apply(p, 1, max)
    rows <- slice_rows(fit$rows, representative_rows(fit, 200))
    diagnostics[["underconfidence"]] <- mean(over_blocks(fit, rows, function(mixture, block) {
      certainty(average_components(component_means(mixture, definition))) -
        certainty(posterior_mean(mixture, definition))
    }, cores))
  } else if (has_sigma(fit) && learned_count(fit) > 0 && definition$link == "identity") {
    sigma <- named_parameters(fit)$sigma
    diagnostics[["noise_gap"]] <- max(apply(log(sigma), 1, stats::sd))
    unsure <- colMeans(over_blocks(fit, probe_rows(fit, 200), function(mixture, block) {
      average_components(output_variances(mixture) + (mixture$mean - c(average_components(mixture$mean)))^2)
    }, cores))
    response <- weighted_moments(fit$rows$observed$targets - (fit$rows$offset %||% 0), case_weights(fit$rows))
    diagnostics[["uncertainty"]] <- max((unsure + rowMeans(sigma^2)) / response$scale^2)
  }
  diagnostics
}

diagnostic_sentences <- function(fit) {
  passes <- function(name, limit) isTRUE(fit$diagnostics[name] > limit)
  found <- c(
    if (passes("underconfidence", 0.05)) "The classes separate so well that the approximation is underconfident",
    if (passes("noise_gap", 0.25)) "The modes disagree about the noise, so some may have missed the signal",
    if (passes("uncertainty", 1.2)) "The fit is so unsure that it may predict worse than the response's mean"
  )
  if (length(found) > 0) paste0(found, "; use method = \"mcmc\".")
}
