# Fits in earlier formats, brought to the current one as they are opened.

migrate_fit <- function(fit) {
  fit <- unclass(fit)
  if (fit$format_version == 1) fit <- from_format_1(fit)
  new_fit(fit, result_of(fit), fit$time)
}

# Format 1 kept the noise in `sigma` and `df`, padded the targets to the outputs' width, and had the terms'
# whole table. It lacks the rows' `other_data`, which nothing requires.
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
