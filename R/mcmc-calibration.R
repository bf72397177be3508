# On many rows, each chain has errors of its own, which it takes for noise and which the mean of the chains is free of.
# So a new row's distribution can be too wide. It is checked and corrected on rows that the descent left out.

calibration_levels <- c(0.5, 0.8, 0.9, 0.95)
unevenness_choices <- c(0, 0.4, 0.8, 1.2)

# For each of the model's rows, whether the descent leaves it out. The exact moves that follow see them all.
withheld_rows <- function(model) {
  weights <- case_weights(model$rows)
  counted <- which(weights > 0)
  plain <- is_constant(weights[counted]) && !is_adjusted(model) && !has_latent_terms(model) &&
    is.null(model$response$censoring)
  count <- if (plain && is_rotated(model) && any(is_noise_precision(model))) min(length(counted) %/% 20, 2000) else 0
  seq_along(weights) %in% counted[with_fixed_stream(sample.int(length(counted), count))]
}

# The median `factor` on the draws' widths, and the SD of its logarithm, `unevenness`, which gives the errors heavier
# tails. Also the number of withheld `rows`, and the `coverage` of their 90% intervals then. NULL if there are none.
learn_calibration <- function(fit, cores) {
  withheld <- if (length(fit$chains$states[[1]]$descended_weights) > 0) withheld_rows(fit)
  if (!any(withheld)) {
    return(NULL)
  }
  descended <- lapply(fit$chains$states, function(state) {
    list(weights = state$descended_weights, family_parameters = state$descended_parameters)
  })
  # Each network stands for several draws, so that it meets several factors.
  draft <- draft_fit(fit, networks_of(fit, rep(descended, each = ceiling(20 / length(descended)))))
  rows <- slice_rows(fit$rows, withheld)
  as_calibration <- function(change) list(factor = exp(change[1]), unevenness = change[2])
  errors <- function(change) {
    calibrated <- draft
    calibrated$response$calibration <- as_calibration(change)
    shares <- covered_shares(calibrated, rows, calibration_levels, cores)
    colMeans(matrix(shares, ncol = length(calibration_levels))) - calibration_levels
  }
  # The mean square of the levels' errors, in standard errors.
  misfit <- function(change) sum(withheld) * mean(errors(change)^2 / calibration_levels / (1 - calibration_levels))
  # As in the James-Stein estimator, what may be chance is left as it is.
  trust <- max(0, 1 - 4 / misfit(c(0, 0)))
  change <- c(0, 0)
  if (trust > 0) {
    best <- lapply(unevenness_choices, function(unevenness) {
      stats::optimize(function(log_factor) misfit(c(log_factor, unevenness)), log(c(0.1, 2)), tol = 0.03)
    })
    chosen <- which.min(field_of(best, "objective"))
    change <- trust * c(best[[chosen]]$minimum, unevenness_choices[chosen])
  }
  coverage <- 0.9 + errors(change)[calibration_levels == 0.9]
  c(as_calibration(change), list(rows = sum(withheld), coverage = coverage))
}

# By over two points, and three standard errors besides.
is_miscalibrated <- function(calibration) {
  isTRUE(abs(calibration$coverage - 0.9) > 0.02 + 3 * sqrt(0.9 * 0.1 / calibration$rows))
}

calibration_sentence <- function(calibration) {
  if (!is.null(calibration)) {
    paste0(
      "Prediction intervals were checked on ", calibration$rows, " rows that warm-up left out",
      if (calibration$factor != 1) sprintf(", and rescaled by a median factor of %.2f", calibration$factor),
      ". The 90% intervals cover ", round(100 * calibration$coverage), "% of those rows."
    )
  }
}
