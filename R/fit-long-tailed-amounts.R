# Real amounts often have a far longer tail than the Tweedie family's. A network would then follow the largest few. So
# it is fitted by quasi-likelihood (Wedderburn 1974), and its total is set right afterwards (Wuethrich 2020).

# The pilot needs enough rows to have seen some of the largest amounts.
amount_pilot_rows <- 20000

# The response, with any `excess_dispersion`. A linear pilot cannot single out the largest amounts, but may miss the
# mean. So a small network has the last word, under the likelihood that the first has weakened.
with_excess_dispersion <- function(model, pilot) {
  for (hidden in c(0, pilot_units)) {
    model$response$excess_dispersion <- excess_dispersion(pilot(model, amount_pilot_rows, hidden))
    if (is.null(model$response$excess_dispersion)) break
  }
  model$response
}

# The mean square of Pearson's residuals, if it is surely above 1.
excess_dispersion <- function(fit) {
  definition <- family_definition(fit$family)
  parts <- over_blocks(fit, fit$rows, function(mixture, block) {
    means <- component_means(mixture, definition)
    squares <- (block$observed$targets - average_components(means))^2
    cbind(squares / average_components(definition$variance(mixture, means)), rowMeans(definition$kurtosis(mixture)))
  }, 1L, components = thinned_draws(fit, 20), crossed = FALSE)
  counted <- fit$rows$weights > 0
  means <- apply(parts[counted, , drop = FALSE], 2, stats::weighted.mean, fit$rows$weights[counted])
  if (isTRUE(means[1] > 1 + misfit_errors * sqrt((means[2] - 1) / sum(counted)))) means[1]
}

# Each row's power of the likelihood, or NULL. Cross-validation has already guarded a MAP fit.
quasi_power <- function(model) {
  excess <- model$response$excess_dispersion
  if (!is.null(excess) && has_uncertainty(model)) rep(1 / excess, length(model$rows$weights))
}

# The model, with its link shifted so that the `result` predicts the training rows' own total.
with_balanced_total <- function(model, result, cores) {
  if (is.null(model$response$excess_dispersion)) {
    return(model)
  }
  fit <- draft_fit(model, result)
  rows <- slice_rows(model$rows, model$rows$weights > 0)
  definition <- family_definition(fit$family)
  means <- over_blocks(fit, rows, function(mixture, block) posterior_mean(mixture, definition), cores)
  shift <- log(sum(rows$weights * rows$observed$targets) / sum(rows$weights * means))
  model$scaling$link$center <- model$scaling$link$center + shift
  model
}

describe_excess_dispersion <- function(fit) {
  excess <- fit$response$excess_dispersion
  if (!is.null(excess)) sprintf("%.1f times as dispersed as the family's; fitted by quasi-likelihood", excess)
}
