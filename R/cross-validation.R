# Chooses the weight decay by k-fold cross-validation.

# The chosen `decay`, the curve `cv`, the `folds`, and the residuals' `held_out_sigma`.
cross_validate <- function(model, run) {
  if (!is.null(model$design$screen)) {
    refuse("{.arg screen} has seen every fold, so it cannot go with a cross-validated {.arg decay}. Give one.")
  }
  decays <- model$method$decay %||% default_decays(model)
  folds <- assign_folds(model, model$method$folds, model$seed)
  held_out <- unname(split(seq_along(folds), folds, drop = TRUE))
  tasks <- lapply(seq_along(held_out), function(index) {
    rows <- seq_along(folds)[-held_out[[index]]]
    list(index = index, rows = rows, scaling = learn_scaling(model, slice_rows(model$rows, rows)))
  })
  unscaled <- lapply(model$scaling, function(scaling) no_scaling(length(scaling$scale)))
  problem <- energy_problem(model, scaling = unscaled)
  # Fixed noise and its starting values belong to the standardised scale.
  problem$family_parameters <- energy_problem(model, slice_rows(model$rows, 1))$family_parameters
  settings <- c(search_settings(model, decays, 3e-4, 0L), stage = 1L)
  paths <- run_tasks(core_decay_paths, problem, settings, tasks, run, "Cross-validating")

  scores <- Map(function(path, task, rows) {
    score_path(model, path, task$scaling, slice_rows(model$rows, rows))
  }, paths, tasks, held_out)
  sizes <- vapply(held_out, function(rows) sum(model$rows$weights[rows]), 1)
  cv <- cv_curve(decays, do.call(rbind, lapply(scores, `[[`, "loss")), sizes)
  if (!any(is.finite(cv$loss))) {
    refuse(c("The energy overflowed at every decay.", i = overflow_advice))
  }
  chosen <- chosen_decays(cv)[[model$method$rule]]
  squares <- Reduce(`+`, lapply(scores, function(score) score$squares[, chosen]))
  list(decay = decays[chosen], cv = cv, folds = folds, held_out_sigma = sqrt(squares / sum(sizes)))
}

# More inputs give noise more to fit, so they can need a stronger decay.
default_decays <- function(fit) {
  strongest <- max(1.5, round(2 * log10(fit$network$inputs)) / 2)
  10^seq(strongest, -4, by = -0.5) / sum(case_weights(fit$rows))
}

# A fold for each training row. `folds` is their number, or ids for the rows before or after
# `subset` and `na.action`.
assign_folds <- function(fit, folds, seed) {
  size <- nrow(fit$rows$frame)
  if (length(folds) == 1) {
    strata <- if (has_classes(fit)) max.col(cbind(0.5, fit$rows$observed$targets), "first") else 0
    order <- withr::with_seed(
      seed, order(fit$rows$weights > 0, rep_len(strata, size), stats::runif(size)),
      .rng_kind = "Mersenne-Twister"
    )
    folds <- replace(integer(size), order, rep_len(seq_len(folds), size))
  } else if (length(folds) != size) {
    if (length(folds) != fit$design$source_rows) {
      refuse("{.arg folds} has {length(folds)} ids, but there are {fit$design$source_rows} rows.")
    }
    folds <- folds[fit$rows$index]
  }
  check_rows(is.na(folds), "folds", "must not be missing", row.names(fit$rows$frame))
  if (length(unique(folds[case_weights(fit$rows) > 0])) < 2) {
    refuse("Cross-validation needs rows in at least two {.arg folds}.")
  }
  folds
}

# For each decay, the held-out rows' summed `loss`, and each output's summed squared residuals.
score_path <- function(model, path, scaling, rows) {
  failed <- field_of(path, "status") == "failed"
  model$scaling <- scaling
  networks <- networks_of(model, path)
  networks$parameters[, failed] <- 0
  fit <- draft_fit(model, networks)
  mixture <- mixture_source(fit, 1L)(rows)
  residuals <- c(rows$observed$targets) - mixture$mean
  losses <- if (!has_density(fit)) {
    apply(residuals / rep(scaling$link$scale, each = nrow(residuals)), 3, core_losses, loss = fit$method$loss)
  } else if (uses_least_squares(fit)) {
    # Several outputs are weighed as in the energy, so that their units do not matter.
    scale <- if (ncol(residuals) > 1) rep(scaling$link$scale, each = nrow(residuals)) else 1
    sum_outputs((residuals / scale)^2)
  } else {
    -family_definition(fit$family)$log_density(mixture, rows$observed)
  }
  list(
    loss = replace(colSums(rows$weights * matrix(losses, nrow(residuals))), failed, NA),
    squares = colSums(rows$weights * residuals^2)
  )
}

# `totals` is folds x decays. The standard error is that of the folds' weighted mean.
cv_curve <- function(decays, totals, sizes) {
  means <- (totals / sizes)[sizes > 0, , drop = FALSE]
  shares <- sizes[sizes > 0] / sum(sizes)
  loss <- colSums(shares * means)
  variance <- colSums(shares * sweep(means, 2, loss)^2)
  data.frame(decay = decays, loss = loss, se = sqrt(variance / (length(shares) - 1)))
}

# Rows of the curve, whose decays fall.
chosen_decays <- function(cv) {
  best <- which.min(cv$loss)
  c(min = best, "1se" = which(cv$loss <= cv$loss[best] + cv$se[best])[1])
}

cv_problems <- function(fit) {
  cv <- fit$cv
  if (is.null(cv)) {
    return(NULL)
  }
  best <- which.min(cv$loss)
  edge <- c("largest", "smallest")[c(best == 1, best == nrow(cv) && cv$decay[best] > 0)]
  c(
    if (anyNA(cv$loss)) "Some decays failed numerically in a fold, and were passed over.",
    if (length(edge) > 0) {
      sprintf(
        "The best decay is the %s on the grid; go further, with method_map(decay = %.3g * 10^(%s)).",
        edge, cv$decay[best], if (best == 1) "-1:3" else "-3:1"
      )
    }
  )
}
