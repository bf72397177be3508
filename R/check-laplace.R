# Whether a Laplace fit's Gaussians can stand for the posterior.

# What the Gaussian adds to the training rows' error, over what it would if that error were quadratic.
most_spread_ratio <- 1.5

# The rows that the effective parameters must leave over, if the noise is to be told from the signal.
least_spare_rows <- 5

too_few_rows <- function(fit) {
  rows <- sum(case_weights(fit$rows))
  used <- mean(fit$modes$effective_parameters) / mean_count(fit$network)
  # The textbook method takes the noise as known.
  if (learns_noise(fit) && rows - used < least_spare_rows * if (fit$method$textbook) 3 else 1) {
    paste(
      format(rows), "rows are too few for the Laplace approximation with", round(used, 1),
      "effective parameters, so its intervals may be badly wrong. Use method = \"mcmc\"."
    )
  }
}

misplaced_gaussian <- function(fit) {
  modes <- fit$modes
  if (isTRUE(mean(modes$spread_error) > (most_spread_ratio * mean(modes$effective_parameters) + 1) / 2)) {
    paste0(
      "The approximation gives much weight to networks that fit badly, so its predictions are underconfident.",
      " Use method = ", if (fit$method$textbook) "\"laplace\" at its defaults, or ", "\"mcmc\"."
    )
  }
}

# A network that bends to pass through each large value leaves no residual for the check of fit to see. It shows between
# the rows, where its mean is less sure than the response is to begin with.
follows_noise <- function(fit) {
  weights <- case_weights(fit$rows)
  used <- min(max(fit$modes$effective_parameters), parameter_count(fit$network))
  # With ten rows for each parameter, the residuals show the noise.
  if (!has_sigma(fit) || length(fit$network$hidden) == 0 || 10 * used < sum(weights)) {
    return(NULL)
  }
  request <- list(type = "link", interval = "none", level = 0.5, se = TRUE, cores = 1L)
  errors <- summarise_rows(fit, probe_rows(fit, 100), request)[, , 2, drop = FALSE]
  if (any(colMeans(errors^2) > weighted_moments(fit$rows$observed$targets, weights)$scale^2, na.rm = TRUE)) {
    paste(
      "The network follows single rows so closely that it may predict new ones worse than their mean would.",
      "Use method = \"mcmc\"."
    )
  }
}
