# How each method trains on rows with missing inputs. Its `gap_rows(fit, rows)` gives the rows that the core
# sees. These may have their inputs `filled`; otherwise a gap gets its mean, and MCMC goes on from there.

# A row's copies each have missing values of their own. Past this many, they share them.
most_copies <- 20

has_gaps <- function(rows) {
  lacks_any(Filter(anyNA, rows$frame))
}

core_rows <- function(fit, rows = fit$rows) {
  if (is.null(fit$gaps) || !any(has_gaps(rows))) rows else method_definition(fit$method)$gap_rows(fit, rows)
}

# Each row, shared out between so many copies.
copied_rows <- function(rows, copies) {
  rows$weights <- rows$weights / copies
  slice_rows(rows, rep(seq_along(copies), copies))
}

separate_copies <- function(fit, rows) {
  copied_rows(rows, ifelse(has_gaps(rows), pmin(pmax(round(rows$weights), 1), most_copies), 1))
}

# The core's `x` and, if the method draws them, its `gaps`.
core_inputs <- function(fit, rows, x) {
  if (is.null(fit$gaps) || !anyNA(x)) {
    return(list(x = x))
  }
  if (!method_definition(fit$method)$samples) {
    return(list(x = rows$filled %||% expected_inputs(fit, rows, x, 1L)))
  }
  found <- input_completions(fit, rows, x, 1L)
  # The core finds a wide factor by its columns' values, which must therefore be a level's.
  is_level <- found$cells[, 2] %in% field_of(fit$gaps$factors, "columns")
  list(x = replace(x, found$cells, ifelse(is_level, found$values[, 1], rowMeans(found$values))), gaps = list(
    changing = unique(found$cells[!is_level, 2]),
    rows = found$cells[, 1], columns = found$cells[, 2], values = found$values,
    trials = as.numeric(rows$observed$trials %||% rep(1, nrow(x))), units = fit$gaps$grouped$units %||% 0,
    shared = lapply(
      found$shared, function(part) replace(part, "units", list(replace(part$units, is.na(part$units), 0)))
    )
  ))
}

# The rows, with their inputs `filled` by the completion that is `chosen` for each.
filled_rows <- function(fit, rows, chosen) {
  x <- design_matrix(fit$design, rows$frame, fit$scaling$x)
  if (anyNA(x)) {
    found <- input_completions(fit, rows, x, 1L)
    x[found$cells] <- found$values[cbind(seq_len(nrow(found$cells)), rep_len(chosen, nrow(x))[found$cells[, 1]])]
    rows$filled <- x
  }
  rows
}

# A mode cannot integrate over the missing values. So the Laplace method has several copies of such a row, each
# with a completion that was drawn given its response: the fractional imputation of Kim (2011).
imputation_count <- 3L

imputes <- function(fit) {
  !is.null(fit$gaps) && isTRUE(method_definition(fit$method)$imputes)
}

imputed_rows <- function(fit, rows) {
  copies <- ifelse(has_gaps(rows), imputation_count, 1)
  rows <- copied_rows(rows, copies)
  filled_rows(fit, rows, rows$imputations[cbind(seq_along(rows$weights), sequence(copies))])
}

# rows x imputations, from a short run of the sampler.
draw_imputations <- function(model, run) {
  if (!any(has_gaps(model$rows))) {
    return(matrix(1, nrow(model$rows$frame), imputation_count))
  }
  model$method <- method_mcmc(chains = imputation_count, warmup = warmup_range[1], draws = 1)
  chains <- sample_chains(model, run, "Imputing")
  likely_completions(draft_fit(model, networks_of(model, chains)), model$rows, run$cores)
}

# rows x imputations: completions that are drawn given the responses, each under one of the fit's networks.
likely_completions <- function(fit, rows, cores) {
  networks <- rep_len(seq_len(ncol(fit$parameters)), imputation_count)
  chosen <- over_blocks(fit, rows, function(mixture, block) {
    size <- nrow(block$frame)
    densities <- family_definition(fit$family)$log_density(mixture, block$observed)
    densities <- array(densities, c(size, length(densities) / size / imputation_count, imputation_count))
    matrix(nrow = size, vapply(seq_len(imputation_count), function(copy) {
      log_weights <- pmax(matrix(densities[, , copy], size), -1e300)
      weights <- exp(log_weights - log_mean_exp(log_weights))
      reached <- weights %*% upper.tri(diag(ncol(weights)), diag = TRUE) / rowSums(weights)
      pmin(1 + rowSums(reached < (copy - 0.5) / imputation_count), ncol(weights))
    }, numeric(size)))
  }, cores, components = networks, outputs = network_outputs, crossed = TRUE)
  # Each row's completions were taken in its own order.
  turns <- row_turns(design_matrix(fit$design, rows$frame, fit$scaling$x))
  (chosen - 1 + turns) %% completion_count + 1
}
