# Fits in earlier formats, brought to the current one as they are opened. No other file knows of them.

migrate_fit <- function(fit) {
  fit <- unclass(fit)
  if (fit$format_version == 1) fit <- from_format_1(fit)
  if (fit$format_version <= 2) fit <- from_format_2(fit)
  if (fit$format_version <= 3 && !is.null(fit$chains)) fit <- with_format_4_chains(fit)
  if (fit$format_version <= 4 && !is.null(fit$modes)) fit <- with_format_5_modes(fit)
  if (fit$format_version <= 5 && fit$method$name == "mcmc") fit$method <- format_6_sampler(fit$method)
  if (fit$format_version <= 6) fit <- from_format_6(fit)
  # Before format 8, the flexible family's prior may have set no limit on its bends.
  if (fit$format_version <= 7 && fit$family$name == "flexible") {
    fit$response$bend_reach <- fit$response$bend_reach %||% Inf
  }
  new_fit(fit, result_of(fit), fit$time)
}

# Format 1 kept the noise in `sigma` and `df`, padded the targets to the outputs' width, and had the terms' whole
# table. It lacks the response's variables.
from_format_1 <- function(fit) {
  sigma <- fit[["sigma"]]
  # A fit with a loss of its own had no noise.
  if (!has_density(fit)) sigma <- matrix(NA_real_, fit$network$outputs, 1)
  fit$family_parameters <- rbind(sigma^-2, fit[["df"]])
  if (!is.null(fit$chains)) {
    fit$chains$states <- lapply(fit$chains$states, function(state) {
      state$family_parameters <- c(state$noise_precisions, if (!is.null(fit[["df"]])) state$df)
      state[setdiff(names(state), c("noise_precisions", "df"))]
    })
  }
  fit$design$codes <- term_codes(fit$design$terms)
  attr(fit$design$terms, "factors") <- NULL
  columns <- seq_along(fit$response$means)
  fit$rows$observed$targets <- fit$rows$observed$targets[, columns, drop = FALSE]
  fit$scaling$targets <- lapply(fit$scaling$targets, `[`, columns)
  fit
}

# Format 2 had other names for much, knew of no rounding but to whole numbers, and had one block of donors.
from_format_2 <- function(fit) {
  fit <- renamed(fit, gaps = "imputer", doubts = "diagnostics")
  fit$design <- renamed(fit$design, keeps_gaps = "keeps_missing")
  fit$design$effect_sets <- if (has_groups(fit)) {
    lapply(names(fit$design$groupings), function(name) list(grouping = name, intercept = TRUE, correlated = TRUE))
  }
  fit$rows <- renamed(fit$rows, completions = "imputations")
  fit$response <- renamed(fit$response, firmness = "penalty")
  fit$rows$other_data <- fit$rows$other_data %||% response_as_data(fit)
  scale <- fit$response$scale
  if (!is.null(scale)) {
    scale[c("rounding", "continuous", "asymptote", "smooth")] <- list(
      replace(no_rounding, "step", scale$whole + 0), FALSE, scale$lower, FALSE
    )
    if (scale$whole && is.finite(scale$lower)) {
      scale$atoms <- atoms_of(scale$lower:min(scale$upper, scale$lower + 23), scale)
    }
    scale$whole <- NULL
    fit$response[c("scale", "bend_shape")] <- list(scale, 1)
  }
  imputer <- fit$imputer
  if (!is.null(imputer)) {
    shared <- names(imputer) %in% c("columns", "products", "scaling")
    block <- c(list(columns = seq_along(imputer$columns)), imputer[!shared])
    fit$imputer <- c(imputer[shared], list(blocks = if (length(block) > 1) list(block)))
  }
  if (is.null(fit$chains)) fit else with_format_3_chains(fit)
}

# Format 2 kept the intercepts apart, weights for a factor's indicators, and no statistics but each chain's acceptance.
with_format_3_chains <- function(fit) {
  blocks <- weight_contrasts(fit)
  for (rows in split(seq_along(blocks), as.numeric(blocks))) {
    root <- sqrt(length(rows) + 1)
    weights <- fit$parameters[rows, , drop = FALSE]
    fit$parameters[rows, ] <- sqrt(2) * sweep(weights, 2, colSums(weights) / (root + root^2))
  }
  fit$parameters <- rbind(fit$parameters, fit[["intercepts"]])
  fit$regressions <- matrix(0, 0, ncol(fit$parameters))
  chains <- fit$chains
  chains$warmup <- chains$warmup %||% rep(fit$method$warmup, fit$method$chains)
  chains$held <- chains$states[[1]][["held"]] %||% 0L
  chains$states <- lapply(chains$states, function(state) {
    renamed(state, completions = "imputations", intercept_corrections = "term_corrections")
  })
  chains$statistics <- lapply(rlang::set_names(move_statistics), function(name) rep(NA_real_, ncol(fit$parameters)))
  chains$statistics$acceptance <- rep(chains$acceptance, each = fit$method$draws)
  chains$acceptance <- NULL
  replace(fit, "chains", list(chains))
}

# Format 3 ran its chains for a fixed length, with one kind of move, and did not estimate their Monte Carlo error.
with_format_4_chains <- function(fit) {
  fit$method <- method_mcmc(fit$method$chains, fit$method$warmup, fit$method$draws, fit$method$steps)
  fit$chains$moves <- list(held = fit$chains$held, descent = 0L, rotated = FALSE, pace = 1)
  fit$chains$held <- NULL
  diagnostics <- fit$chains$diagnostics
  fit$chains$diagnostics <- list(
    table = diagnostics$table, error = 1 / sqrt(diagnostics$table$ess[1]),
    scale_error = diagnostics$disagreement[["noise"]] / sqrt(fit$method$chains)
  )
  fit
}

# Until format 5, the Laplace method was the textbook one. A fit that its diagnostics found to be underconfident, or to
# expect too many events, keeps that verdict.
with_format_5_modes <- function(fit) {
  fit$method <- method_laplace(fit$method$hessian, fit$method$modes, textbook = TRUE)
  fit$regressions <- fit$output_sds <- matrix(0, 0, ncol(fit$parameters))
  totals <- colSums(case_weights(fit$rows) * fit$rows$observed$targets)
  too_wide <- isTRUE(fit$diagnostics[1] > 0.05) || any(fit$excess_totals^2 > pmax(totals + 1, totals^2 / 16))
  fit$modes[c("noise_df", "spread_error")] <- list(Inf, if (too_wide) Inf else NA_real_)
  fit
}

# Until format 6, sampling stopped at an R-hat, of 1.015 by default, and its error was not a setting.
format_6_sampler <- function(method) {
  method[c("rhat", "error")] <- list(if (!identical(method$rhat, 1.015)) method$rhat, usual_error())
  method
}

# Until format 7, a move could hold some of the units still, and step sizes that were tuned for such moves suit no
# others. The Laplace method took the information about an ordinal gap's logarithm to be the rows in its class.
from_format_6 <- function(fit) {
  if (isTRUE(fit$chains$moves$held > 0)) {
    without_held_units <- function(state) state[!grepl("log_factor|corrections", names(state))]
    fit$chains$states <- lapply(fit$chains$states, without_held_units)
  }
  if (!is.null(fit$chains)) fit$chains$moves$held <- NULL
  if (!is.null(fit$modes) && fit$family$name == "ordinal" && length(fit$response$classes) > 2) {
    counts <- utils::head(colSums(case_weights(fit$rows) * fit$rows$observed$targets)[-1], -1)
    fit$response$parameter_errors <- list(gap = diag((counts + 1)^-0.5, length(counts)))
  }
  fit
}

renamed <- function(parts, ...) {
  new <- c(...)
  old <- names(parts) %in% names(new)
  if (any(old)) names(parts)[old] <- new[names(parts)[old]]
  parts
}

# Until format 6, a treatment's effect was a difference, and the propensities were among its outcome's inputs.
migrate_effect <- function(effect) {
  if (is.null(effect$comparison)) {
    effect[c("comparison", "propensities")] <- list("difference", effect$outcome$rows$data[[effect$score]])
  }
  effect
}
