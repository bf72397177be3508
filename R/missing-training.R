# How each method trains on rows with missing inputs. Its `imputed_rows(fit, rows)` gives the rows that the core
# sees. These may have their inputs `filled`; otherwise a missing value gets its mean, and MCMC goes on from there.

# A row's copies each have missing values of their own. Past this many, they share them.
most_copies <- 20

# Each row, shared out between so many copies.
copied_rows <- function(rows, copies) {
  rows$weights <- rows$weights / copies
  slice_rows(rows, rep(seq_along(copies), copies))
}

separate_copies <- function(fit, rows) {
  copied_rows(rows, ifelse(has_missing(rows), pmin(pmax(round(rows$weights), 1), most_copies), 1))
}

# The sampler's `x`, and the imputations of what is `missing`. A factor's columns are missing together.
sampled_inputs <- function(fit, rows, x) {
  found <- input_imputations(fit, rows, x, 1L)
  cells <- found$cells
  contrast <- function(values) mix_levels(values, cells[, 1] + nrow(x) * as.numeric(contrast_blocks(fit)[cells[, 2]]))
  # The core finds a wide factor by its columns' values, which must therefore be a level's.
  is_level <- cells[, 2] %in% field_of(fit$imputer$factors, "columns")
  list(x = replace(x, cells, ifelse(is_level, found$values[, 1], rowMeans(found$values))), missing = list(
    rows = cells[, 1], columns = cells[, 2], values = contrast(found$values), changing = unique(cells[!is_level, 2]),
    trials = as.numeric(rows$observed$trials %||% rep(1, nrow(x))), units = fit$imputer$grouped$units %||% 0,
    shared = lapply(found$shared, function(part) {
      levels <- match(sort(unique(part$units)), fit$imputer$grouped$groupings[[part$grouping]]$units)
      list(
        units = replace(part$units, is.na(part$units), 0), values = contrast(part$values),
        intercepts = intercept_places(fit, part$grouping, levels)
      )
    })
  ))
}

# A mode cannot integrate over the missing values. So the Laplace method has several copies of such a row, each
# with an imputation that was drawn given its response: the fractional imputation of Kim (2011).
fractional_copies <- 3L

imputes <- function(fit) {
  !is.null(fit$imputer) && isTRUE(method_definition(fit$method)$imputes)
}

fractional_rows <- function(fit, rows) {
  copies <- ifelse(has_missing(rows), fractional_copies, 1)
  rows <- copied_rows(rows, copies)
  filled_rows(fit, rows, rows$imputations[cbind(seq_along(rows$weights), sequence(copies))])
}

# rows x imputations, from a short run of the sampler.
draw_imputations <- function(model, run) {
  if (!any(has_missing(model$rows))) {
    return(matrix(1, nrow(model$rows$frame), fractional_copies))
  }
  model$method <- method_mcmc(chains = fractional_copies, warmup = warmup_range[1], draws = 1)
  problem <- chain_problem(model)
  settings <- chain_settings(model, problem)
  chains <- run_tasks(core_sample, problem, settings, numbered_tasks(fractional_copies), run, "Imputing")
  likely_imputations(draft_fit(model, drawn_networks(model, chains)), model$rows, run$cores)
}

# rows x imputations: imputations that are drawn given the responses, each under one of the fit's networks.
likely_imputations <- function(fit, rows, cores) {
  networks <- rep_len(seq_len(ncol(fit$parameters)), fractional_copies)
  chosen <- over_blocks(fit, rows, function(mixture, block) {
    size <- nrow(block$frame)
    densities <- family_definition(fit$family)$log_density(mixture, block$observed)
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
