# On many rows, each chain has errors of its own, which it takes for noise and which the mean of the chains is free of.
# So a new row's distribution can be too wide. It is checked and corrected on rows that the descent left out.

calibration_levels <- c(0.5, 0.8, 0.9, 0.95)

# For each of the model's rows, whether the descent leaves it out. The exact moves that follow see them all.
withheld_rows <- function(model) {
  weights <- case_weights(model$rows)
  counted <- which(weights > 0)
  plain <- is_constant(weights[counted]) && !is_adjusted(model) && !has_latent_terms(model) &&
    is.null(model$response$censoring)
  count <- if (plain && is_rotated(model) && any(is_noise_precision(model))) min(length(counted) %/% 20, 2000) else 0
  seq_along(weights) %in% counted[with_fixed_stream(sample.int(length(counted), count))]
}

# The `factor` on the widths, the number of withheld `rows`, and the `coverage` of their 90% intervals then; or NULL.
learn_calibration <- function(fit, cores) {
  withheld <- if (length(fit$chains$states[[1]]$descended_weights) > 0) withheld_rows(fit)
  if (!any(withheld)) {
    return(NULL)
  }
  descended <- lapply(fit$chains$states, function(state) {
    list(weights = state$descended_weights, family_parameters = state$descended_parameters)
  })
  rows <- slice_rows(fit$rows, withheld)
  coverage <- function(factor) {
    draft <- draft_fit(fit, networks_of(fit, descended))
    draft$response$calibration <- list(factor = factor)
    colMeans(matrix(covered_shares(draft, rows, calibration_levels, cores), ncol = length(calibration_levels)))
  }
  # The mean square of the levels' errors, in standard errors.
  misfit <- function(log_factor) {
    errors <- coverage(exp(log_factor)) - calibration_levels
    sum(withheld) * mean(errors^2 / calibration_levels / (1 - calibration_levels))
  }
  # As in the James-Stein estimator, what may be chance is left as it is.
  trust <- max(0, 1 - 4 / misfit(0))
  factor <- if (trust > 0) exp(trust * stats::optimize(misfit, log(c(0.2, 2)), tol = 0.02)$minimum) else 1
  list(factor = factor, rows = sum(withheld), coverage = coverage(factor)[calibration_levels == 0.9])
}

# By over two points, and three standard errors besides.
is_miscalibrated <- function(calibration) {
  isTRUE(abs(calibration$coverage - 0.9) > 0.02 + 3 * sqrt(0.9 * 0.1 / calibration$rows))
}

calibration_sentence <- function(calibration) {
  if (!is.null(calibration)) {
    change <- round(100 * (calibration$factor - 1))
    paste0(
      "Prediction intervals were checked on ", calibration$rows, " rows that warm-up left out",
      if (change != 0) paste0(", and made ", abs(change), "% ", if (change < 0) "narrower" else "wider"),
      ". The 90% intervals cover ", round(100 * calibration$coverage), "% of those rows."
    )
  }
}
