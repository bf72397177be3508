# How the Laplace method trains on rows with missing inputs.

# rows x imputations, from a short run of the sampler.
draw_imputations <- function(model, run) {
  if (!any(has_missing(model$rows))) {
    return(matrix(1, nrow(model$rows$frame), fractional_copies))
  }
  model$method <- method_mcmc(chains = fractional_copies, warmup = warmup_range[1], draws = 1)
  problem <- chain_problem(model)
  settings <- chain_settings(model, problem)
  chains <- run_tasks("chain", problem, settings, numbered_tasks(fractional_copies), run, "Imputing")
  likely_imputations(draft_fit(model, drawn_networks(model, chains)), model$rows, run$cores)
}

# rows x imputations: imputations that are drawn given the responses, each under one of the fit's networks.
likely_imputations <- function(fit, rows, cores) {
  networks <- rep_len(seq_len(ncol(fit$parameters)), fractional_copies)
  chosen <- over_blocks(fit, rows, function(mixture, block) {
    size <- nrow(block$frame)
    densities <- log_likelihoods(mixture, block$observed, family_definition(fit$family))
    densities <- array(densities, c(size, length(densities) / size / fractional_copies, fractional_copies))
    matrix(nrow = size, vapply(seq_len(fractional_copies), function(copy) {
      log_weights <- pmax(matrix(densities[, , copy], size), -1e300)
      weights <- exp(log_weights - log_mean_exp(log_weights))
      reached <- weights %*% upper.tri(diag(ncol(weights)), diag = TRUE) / rowSums(weights)
      pmin(1 + rowSums(reached < (copy - 0.5) / fractional_copies), ncol(weights))
    }, numeric(size)))
  }, cores, components = networks, outputs = network_outputs, crossed = TRUE)
  # Each row's imputations were taken in its own order.
  turns <- row_turns(design_matrix(fit$design, rows$frame, fit$scaling$x))
  (chosen - 1 + turns) %% imputation_count + 1
}

# A mode cannot integrate over the missing values. So the Laplace method has several copies of such a row, each
# with an imputation that was drawn given its response: the fractional imputation of Kim (2011).
fractional_copies <- 3L

fractional_rows <- function(fit, rows) {
  copies <- ifelse(has_missing(rows), fractional_copies, 1)
  rows <- copied_rows(rows, copies)
  filled_rows(fit, rows, rows$imputations[cbind(seq_along(rows$weights), sequence(copies))])
}

imputes <- function(fit) {
  !is.null(fit$imputer) && isTRUE(method_definition(fit$method)$imputes)
}
