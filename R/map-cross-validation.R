# Chooses the weight decay by k-fold cross-validation.

# The chosen `decay`, the curve `cv`, the `folds`, and the residuals' `held_out_sigma`.
cross_validate <- function(model, run) {
  if (!is.null(model$design$screen)) {
    refuse("{.arg screen} has used every fold, so {.arg decay} cannot be cross-validated. Give a single value.")
  }
  decays <- model$method$decay %||% default_decays(model)
  if (nrow(model$rows$frame) > most_validated_rows) {
    return(cross_validate_sample(model, decays, run))
  }
  folds <- split_rows(model, model$method$folds, model$seed)
  held_out <- lapply(folds$held_out, held_out_weights, rows = model$rows)
  # The loss at one such row could choose the decay, so they always train.
  ordinary <- lapply(held_out, `*`, !isolated_rows(model))
  if (sum(vapply(ordinary, sum, 1) > 0) >= 2) held_out <- ordinary
  held_out <- Filter(function(weights) any(weights > 0), held_out)
  scores <- score_folds(model, held_out, decays, run)
  sizes <- vapply(held_out, sum, 1)
  cv <- cv_curve(decays, do.call(rbind, lapply(scores, `[[`, "loss")), sizes)
  if (!any(is.finite(cv$loss))) {
    refuse(c("The penalised loss overflowed at every decay.", i = overflow_advice))
  }
  chosen <- chosen_decays(cv)[[model$method$rule]]
  unit <- model$scaling$link$scale
  squares <- Reduce(`+`, lapply(scores, function(score) (score$unit / unit)^2 * score$squares[, chosen]))
  list(decay = decays[chosen], cv = cv, folds = folds$ids, held_out_sigma = unit * sqrt(squares / sum(sizes)))
}

# Beyond these, the folds are drawn from a sample, so that their time stops growing.
most_validated_rows <- 50000

# A decay times the rows is a prior's precision, whose best value changes little with their number.
cross_validate_sample <- function(model, decays, run) {
  weights <- case_weights(model$rows)
  size <- length(weights)
  drawn <- withr::with_seed(model$seed, order(weights == 0, stats::runif(size)), .rng_kind = "Mersenne-Twister")
  index <- sort(drawn[seq_len(most_validated_rows)])
  if (length(model$method$folds) > 1) model$method$folds <- assign_folds(model, model$method$folds, model$seed)[index]
  model$rows <- slice_rows(model$rows, index)
  model$method$decay <- decays * sum(weights) / sum(weights[index])
  choice <- cross_validate(model, run)
  choice$decay <- decays[match(choice$decay, choice$cv$decay)]
  choice$cv$decay <- decays
  choice$folds <- choice$folds[match(seq_len(size), index)]
  choice
}

# Each fold has a design of its own, so of a large one only a few are held at once.
score_folds <- function(model, held_out, decays, run) {
  settings <- c(search_settings(model, decays), stage = 1L)
  at_once <- max(run$cores, 2^24 %/% (nrow(model$rows$frame) * (length(model$design$columns) + 1)))
  show <- progress_shower(run, "Cross-validating")
  do.call(c, lapply(split(seq_along(held_out), (seq_along(held_out) - 1) %/% at_once), function(batch) {
    folds <- lapply(held_out[batch], fold_model, model, run$cores)
    tasks <- Map(function(index, fold) list(index = index, problem = energy_problem(fold)), batch, folds)
    show_part <- function(fraction) show((batch[1] - 1 + fraction * length(batch)) / length(held_out))
    paths <- dispatch_tasks("decay path", NULL, settings, tasks, run, show_part)
    Map(score_path, folds, paths, lapply(held_out[batch], reweighted_rows, rows = model$rows))
  }))
}

# The model without the rows' weights that are `held_out`, which tell it nothing of the scaling or the missing values.
fold_model <- function(held_out, model, cores) {
  model$rows <- reweighted_rows(model$rows, model$rows$weights - held_out)
  model$scaling <- learn_scaling(model, model$rows, (model$scaling$x$width %||% 0) > 0)
  learn_missing(model, cores)
}

# More inputs give noise more to fit, so they can need a stronger decay.
default_decays <- function(fit) {
  strongest <- max(1.5, round(2 * log10(fit$network$inputs)) / 2)
  10^seq(strongest, -4, by = -0.5) / sum(case_weights(fit$rows))
}

# For each decay, the held-out rows' summed `loss`, and each output's summed `squares` of residuals, in its `unit`.
score_path <- function(model, path, rows) {
  failed <- field_of(path, "status") == "failed"
  scaling <- model$scaling
  networks <- networks_of(model, path)
  networks$parameters[, failed] <- 0
  fit <- draft_fit(model, networks)
  mixture <- mixture_source(fit, 1L)(rows)
  # Only least squares and its relatives have one target for each output.
  residuals <- if (uses_least_squares(fit)) c(rows$observed$targets) - mixture$mean else 0 * mixture$mean
  standard <- residuals / rep(scaling$link$scale, each = nrow(residuals))
  losses <- if (!has_density(fit)) {
    problem <- energy_problem(fit, rows)
    apply(networks$parameters, 2, function(weights) core_gradient(problem, weights, FALSE)$error)
  } else if (uses_least_squares(fit)) {
    # Several outputs are weighed as in the energy, so that their units do not matter.
    colSums(rows$weights * sum_outputs((if (ncol(residuals) > 1) standard else residuals)^2))
  } else {
    -colSums(rows$weights * log_likelihoods(mixture, rows$observed, family_definition(fit$family)))
  }
  list(loss = replace(losses, failed, NA), squares = colSums(rows$weights * standard^2), unit = scaling$link$scale)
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
    if (anyNA(cv$loss)) "Some decays failed numerically in a fold, and were left out.",
    if (length(edge) > 0) {
      sprintf(
        "The best decay is the %s on the grid. Extend the grid with method_map(decay = %.3g * 10^(%s)).",
        edge, cv$decay[best], if (best == 1) "-1:3" else "-3:1"
      )
    }
  )
}
